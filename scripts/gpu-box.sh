#!/usr/bin/env bash
# Chain the six stages, with a log in the run folder. After any stop, run the same command again.
# Usage: scripts/gpu-box.sh CONFIG OUT [--set KEY=VALUE ...]
set -euo pipefail
if (($# < 2)); then
    echo "usage: $0 CONFIG OUT [--set KEY=VALUE ...]" >&2
    exit 2
fi
config=$1 out=$2
shift 2
if ! command -v pkgx > /dev/null; then
    here=$PWD
    source "$(dirname "$0")/venv.sh"
    ensure_venv
    cd "$here"
fi
mkdir -p "$out"
for stage in build-pkg extract-chains make-ekds probe score report; do
    pkgx "$stage" --config "$config" --out "$out" "$@" 2> >(tee -a "$out/run.log" >&2)
done

#!/usr/bin/env bash
# Record what a release promises, with that release's own code, under tests/promises/COMMIT.
# Usage: scripts/record_release.sh COMMIT
set -euo pipefail
commit=${1:?usage: scripts/record_release.sh COMMIT}
source "$(dirname "$0")/venv.sh"
ensure_venv dev
release=$(mktemp -d)
trap 'rm -rf "$release"' EXIT
git archive "$commit" src configs data docs tests | tar -x -C "$release"
PYTHONPATH="$release/src:$release/tests/support" \
    python tests/support/recording.py "tests/promises/$commit" "$release/docs"

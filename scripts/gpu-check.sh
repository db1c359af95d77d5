#!/usr/bin/env bash
# On a GPU box, with no network, within 8 minutes: the CUDA tests, and then the benchmark on a
# random model of MPT-7B's shape, which prints how long the paper's grid would take.
# Usage: scripts/gpu-check.sh [OPTIONS OF bench.py]
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/.venv/bin:$PATH" HF_HUB_OFFLINE=1

# The tests would otherwise skip, and seem to pass.
if ! python -c 'import pkgx, pytest, sys, torch; sys.exit(not torch.cuda.is_available())'; then
    echo "this needs a CUDA device, a CUDA build of torch, and \`pip install -e '.[dev]'\`" >&2
    exit 2
fi

# Both parts run even if the first fails, since time on a GPU is scarce.
failed=0
within() {
    timeout --verbose --kill-after 5 "$@" || failed=1
}
within 150 python -m pytest -q -m cuda tests/models/local
within $((465 - SECONDS)) python scripts/bench.py \
    --model random-mpt-7b --device cuda --sampled --chains 100 "$@"
exit $failed

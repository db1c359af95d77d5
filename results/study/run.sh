#!/usr/bin/env bash
# Run the study into the folder named, or resume it. With none, the committed runs are reported again.
# Usage: results/study/run.sh [FOLDER]
set -euo pipefail
study=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:-$study}"
out=$(cd "${1:-$study}" && pwd)
source "$study/../../scripts/venv.sh"
ensure_venv

for size in 135m 360m 1.7b; do
    pkgx run --config "$study/configs/own-$size.yaml" --out "$out/own-$size" \
        --set "cache=$out/cache.sqlite"
done
for size in 135m 360m 1.7b; do
    pkgx run --config "$study/configs/shared-$size.yaml" --out "$out/shared-$size" \
        --set "cache=$out/cache.sqlite" --set "borrow=$out/own-1.7b"
done
pkgx compare "$out"/shared-{1.7b,360m,135m} --out "$out/comparison"

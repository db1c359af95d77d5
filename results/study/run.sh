#!/usr/bin/env bash
# Run the whole study into a folder, or resume it there.
# Usage: results/study/run.sh FOLDER
set -euo pipefail
study=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: results/study/run.sh FOLDER}"
out=$(cd "$1" && pwd)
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

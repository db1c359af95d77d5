#!/usr/bin/env bash
# Lint, check types and layers, and test. Arguments go on to pytest.
set -euo pipefail
source "$(dirname "$0")/venv.sh"
ensure_venv dev
unset PYTHONDONTWRITEBYTECODE  # the tests start many processes, which would each compile pkgx
ruff check .
ruff format --check .
lint-imports --no-logo
mypy &  # a first run takes a minute or two, on one core
typing=$!
# One thread for each worker: torch's own pools would fight over the cores.
OMP_NUM_THREADS=1 pytest --numprocesses auto --maxprocesses 4 --dist loadgroup "$@"
wait "$typing"

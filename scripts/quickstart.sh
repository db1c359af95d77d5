#!/usr/bin/env bash
# Run a small real model through all six stages. Arguments go on to `pkgx run`.
set -euo pipefail
source "$(dirname "$0")/venv.sh"
ensure_venv
exec pkgx run --config configs/quickstart.yaml "$@"

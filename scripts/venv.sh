# Sourced by the other scripts: go to the repository's root and make .venv if it is missing or outdated.
# Usage: ensure_venv [EXTRAS], as in `ensure_venv dev`.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ensure_venv() {
    local target=".${1:+[$1]}" stamp=".venv/.installed-${1:-base}" wanted
    wanted="$(cat pyproject.toml constraints.txt | cksum) $PWD"
    if [[ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]]; then
        local python="${PYTHON:-python3}"
        if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "pkgx needs Python 3.11 or newer; name one with PYTHON=python3.11" >&2
            exit 2
        fi
        echo "Installing pkgx into .venv" >&2
        [[ -x .venv/bin/python ]] || "$python" -m venv .venv
        .venv/bin/python -m pip install --quiet --constraint constraints.txt --editable "$target" >&2
        echo "$wanted" > "$stamp"
    fi
    export PATH="$PWD/.venv/bin:$PATH"
}

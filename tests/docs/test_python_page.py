from pathlib import Path

import pkgx
from pkgx import plugins

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_page_lists_every_public_name():
    assert [name for name in pkgx.__all__ if f"`pkgx.{name}" not in PAGE] == []
    [row] = [line for line in PAGE.splitlines() if line.startswith("| `pkgx.plugins`")]
    assert [name for name in plugins.__all__ if f"`{name}`" not in row] == []

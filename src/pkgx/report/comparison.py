"""Runs side by side."""

import html
from collections.abc import Sequence
from pathlib import Path

from pkgx.scoring.comparison import Column
from pkgx.store.folder import write_file


def comparison_text(columns: Sequence[Column]) -> str:
    return "\n".join(f"{column.name}: {column.note}" for column in columns)


def write_comparison(columns: Sequence[Column], out: Path) -> Path:
    page = out / "index.html"
    write_file(page, f"<!doctype html><pre>{html.escape(comparison_text(columns))}</pre>\n")
    return page

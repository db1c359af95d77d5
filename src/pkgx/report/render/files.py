"""Writing exhibits as files."""

from collections.abc import Iterable

from pkgx.core.progress import Advance, uncounted
from pkgx.report.exhibits import Chart, Exhibit
from pkgx.report.render import figures
from pkgx.report.render.latex import latex
from pkgx.report.render.spreadsheet import csv_text
from pkgx.store.outputs import Outputs

_STUB_STAMP = "Stub model: a test of the pipeline, not a result"


def write_exhibits(
    exhibits: Iterable[Exhibit],
    outputs: Outputs,
    about: str,
    has_stub: bool,
    advance: Advance = uncounted,
) -> dict[str, bytes]:
    """Write each one's files, and return them by path, for the page to hold.

    An exhibit without data loses the files that an earlier report gave it.
    """
    files = {}
    for exhibit in exhibits:
        contents = _contents(exhibit, about, has_stub) if exhibit else {}
        for suffix, name in file_names(exhibit).items():
            if contents:
                outputs.write(name, contents[suffix])
                files[name] = contents[suffix]
            else:
                outputs.remove(name)
        advance(1)
    return files


def _contents(exhibit: Exhibit, about: str, has_stub: bool) -> dict[str, bytes]:
    if isinstance(exhibit, Chart):
        drawing = figures.draw(exhibit, _STUB_STAMP if has_stub else "")
        return {"csv": csv_text(exhibit.numbers()).encode(), **drawing._asdict()}
    return {"csv": csv_text(exhibit).encode(), "tex": latex(exhibit, about).encode()}


def file_names(exhibit: Exhibit) -> dict[str, str]:
    """By suffix, relative to the page."""
    if isinstance(exhibit, Chart):
        return {suffix: f"figures/{exhibit.name}.{suffix}" for suffix in ("pdf", "png", "csv")}
    return {suffix: f"tables/{exhibit.name}.{suffix}" for suffix in ("csv", "tex")}

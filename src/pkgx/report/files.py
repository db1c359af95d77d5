"""Writing exhibits as files."""

from collections.abc import Iterable
from pathlib import Path

from pkgx.report import plain
from pkgx.report.drawing import draw
from pkgx.report.exhibits import Chart, Exhibit
from pkgx.report.latex import latex
from pkgx.store.folder import write_file

_STUB_STAMP = "Stub model: a test of the pipeline, not a result"


def write_exhibits(
    exhibits: Iterable[Exhibit], folder: Path, about: str, has_stub: bool
) -> dict[str, bytes]:
    """Write each one's files, and return the charts' PNGs by name.

    An exhibit without data loses the files that an earlier report gave it. Only these names are
    ever removed, so whatever else a user keeps in the folder is safe.
    """
    pictures = {}
    for exhibit in exhibits:
        paths = {suffix: folder / path for suffix, path in file_names(exhibit).items()}
        if not exhibit:
            for path in paths.values():
                path.unlink(missing_ok=True)
        elif isinstance(exhibit, Chart):
            drawing = draw(exhibit, _STUB_STAMP if has_stub else "")
            write_file(paths["csv"], plain.csv_text(exhibit.numbers()))
            paths["pdf"].write_bytes(drawing.pdf)
            paths["png"].write_bytes(drawing.png)
            pictures[exhibit.name] = drawing.png
        else:
            write_file(paths["csv"], plain.csv_text(exhibit))
            write_file(paths["tex"], latex(exhibit, about))
    return pictures


def file_names(exhibit: Exhibit) -> dict[str, str]:
    """By suffix, relative to the page."""
    if isinstance(exhibit, Chart):
        return {suffix: f"figures/{exhibit.name}.{suffix}" for suffix in ("pdf", "png", "csv")}
    return {suffix: f"tables/{exhibit.name}.{suffix}" for suffix in ("csv", "tex")}

"""Writing exhibits as files."""

from collections.abc import Iterable

from pkgx.report import plain
from pkgx.report.drawing import draw
from pkgx.report.exhibits import Chart, Exhibit
from pkgx.report.latex import latex
from pkgx.store.outputs import Outputs

_STUB_STAMP = "Stub model: a test of the pipeline, not a result"


def write_exhibits(
    exhibits: Iterable[Exhibit], outputs: Outputs, about: str, has_stub: bool
) -> dict[str, bytes]:
    """Write each one's files, and return the charts' PNGs by name.

    An exhibit without data loses the files that an earlier report gave it.
    """
    pictures = {}
    for exhibit in exhibits:
        names = file_names(exhibit)
        if not exhibit:
            for name in names.values():
                outputs.remove(name)
        elif isinstance(exhibit, Chart):
            drawing = draw(exhibit, _STUB_STAMP if has_stub else "")
            outputs.write(names["csv"], plain.csv_text(exhibit.numbers()))
            outputs.write(names["pdf"], drawing.pdf)
            outputs.write(names["png"], drawing.png)
            pictures[exhibit.name] = drawing.png
        else:
            outputs.write(names["csv"], plain.csv_text(exhibit))
            outputs.write(names["tex"], latex(exhibit, about))
    return pictures


def file_names(exhibit: Exhibit) -> dict[str, str]:
    """By suffix, relative to the page."""
    if isinstance(exhibit, Chart):
        return {suffix: f"figures/{exhibit.name}.{suffix}" for suffix in ("pdf", "png", "csv")}
    return {suffix: f"tables/{exhibit.name}.{suffix}" for suffix in ("csv", "tex")}

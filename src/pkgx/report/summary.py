"""summary.md: the report in brief, with nothing in it that differs between equal runs."""

from collections.abc import Iterable

from pkgx.report import about, plain
from pkgx.report.caveats import caveats
from pkgx.report.exhibits import Table
from pkgx.report.run import Run


def summary(run: Run, tables: Iterable[Table]) -> str:
    text = plain.markdown_text
    warnings = [*caveats(run.manifest), *about.origin_notes(run)]
    parts = [
        f"# pkgx report: {text(run.model)}",
        *(f"> {text(caveat)}" for caveat in warnings),
        "\n".join(f"- {key}: {text(value)}" for key, value in about.setup(run).items()),
        *map(plain.markdown, tables),
    ]
    return "\n\n".join(parts) + "\n"

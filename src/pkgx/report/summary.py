"""summary.md: the report in brief, with nothing in it that differs between equal runs."""

from pkgx.report import about, additions, headline, plain, quality
from pkgx.report.caveats import caveats
from pkgx.report.exhibits import Table
from pkgx.report.run import Run


def summary(run: Run, findings: Table) -> str:
    text = plain.markdown_text
    warnings = [*caveats(run.manifest), *about.origin_notes(run)]
    optional = (
        additions.adoption_table(run),
        additions.framings_table(run),
        additions.screened_table(run),
    )
    tables = [
        headline.headline_table(run.cells),
        findings,
        *filter(None, optional),
        quality.losses_table(run),
        quality.chains_table(run),
    ]
    parts = [
        f"# pkgx report: {text(run.model)}",
        *(f"> {text(caveat)}" for caveat in warnings),
        "\n".join(f"- {key}: {text(value)}" for key, value in about.setup(run).items()),
        *map(plain.markdown, tables),
    ]
    return "\n\n".join(parts) + "\n"

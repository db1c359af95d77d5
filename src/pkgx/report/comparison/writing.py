"""A comparison's page and files."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from pkgx.report.comparison import records, tables
from pkgx.report.comparison.caveats import about_runs, warnings
from pkgx.report.comparison.conclusion import conclusion, method
from pkgx.report.exhibits import Exhibit
from pkgx.report.render import html as page
from pkgx.report.render import text
from pkgx.report.render.files import file_names, write_exhibits
from pkgx.scoring.compare.comparison import Comparison
from pkgx.store.outputs import Outputs, refuse_linked_folders

PAGE = "comparison.html"  # in a report's folder, index.html is the report
_LOCK = ".comparison.lock"


def write_comparison(comparison: Comparison, out: Path, missing: Sequence[str] = ()) -> Path:
    """Returns the page's path. `missing` has a warning for each run that should have been in it."""
    main, chart = tables.main_tables(comparison), tables.chart(comparison)
    levels, runs = tables.level_tables(comparison), about_runs(comparison)
    said, warned = conclusion(comparison), [*missing, *warnings(comparison)]
    exhibits: list[Exhibit] = [chart, *main]
    for name in (name for exhibit in exhibits for name in file_names(exhibit).values()):
        refuse_linked_folders(out, name)
    has_stub = any(side.model == "stub" for side in comparison.sides)
    out.mkdir(parents=True, exist_ok=True)
    # Two at once take turns, or the folder would hold some files of each.
    with FileLock(out / _LOCK), Outputs(out) as outputs:
        caption = " ".join([method(comparison), *warned])
        files = write_exhibits(exhibits, outputs, caption, has_stub)
        outputs.write("estimates.csv", records.csv_text(records.estimates(comparison)))
        outputs.remove_unwritten("tables/comparison.*")  # an earlier comparison's numbers
        markdown = [
            "# pkgx comparison",
            *map(text.markdown_text, [" ".join(said), *warned, method(comparison)]),
            *(text.markdown(table) for table in main if table),
            "## The runs",
            "\n".join(f"- {text.markdown_text(line)}" for line in runs),
            *map(text.markdown, levels),
        ]
        outputs.write("comparison.md", "\n\n".join(markdown) + "\n")
        html = page.render(
            PAGE,
            files,
            conclusion=said,
            warnings=warned,
            method=method(comparison),
            chart=chart,
            tables=main,
            levels=levels,
            runs=runs,
        )
        outputs.write(PAGE, html)
    return out / PAGE

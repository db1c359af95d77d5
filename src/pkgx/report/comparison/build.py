"""A comparison's sections, from which its page, its Markdown and its terminal text are made."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from pkgx.report.comparison import items, records, tables
from pkgx.report.comparison.caveats import about_side, warnings
from pkgx.report.comparison.conclusion import conclusion, method
from pkgx.report.exhibits import Chart, Exhibit, Section
from pkgx.report.prose import say
from pkgx.report.render import html, spreadsheet, text
from pkgx.report.render.files import file_names, write_exhibits
from pkgx.scoring.compare.comparison import Comparison
from pkgx.scoring.compare.sides import label_of
from pkgx.store.outputs import Outputs, refuse_linked_folders

PAGE = "comparison.html"  # in a report's folder, index.html is the report
_LOCK = ".comparison.lock"
_FEW_SIDES = 6  # with more, the terminal has one table, or the conclusion would scroll far away


def sections(comparison: Comparison, missing: Sequence[str] = ()) -> list[Section]:
    """`missing` has a warning for each run that should have been in it."""
    headline, *grounds = conclusion(comparison)
    if comparison.is_of_items:
        (common, *further), levels = items.tables(comparison), []
        exhibits: list[Exhibit] = [items.chart(comparison), common]
    else:
        (common, *further), levels = tables.main_tables(comparison), tables.level_tables(comparison)
        by_wording = tables.wording_chart(comparison)
        exhibits = [tables.chart(comparison), common, *filter(None, [by_wording])]
    return [
        Section(
            "conclusion",
            "",
            headline,
            exhibits,
            warnings=[*missing, *warnings(comparison)],
            answer=[say("{}", " ".join(grounds))] if grounds else [],
            introduction=method(comparison),
            summarised=[common],
        ),
        Section(
            "runs",
            "",
            "The runs",
            [],
            notes=[about_side(side, comparison) for side in comparison.sides],
            template=Path("comparison.html"),
        ),
        Section(
            "more",
            "",
            "Other measures and conditions",
            further,
            folded=levels,
            summarised=[*further, *levels],
            printed=further if len(comparison.sides) <= _FEW_SIDES else [],
        ),
    ]


def comparison_text(comparison: Comparison) -> str:
    *first, more = sections(comparison)
    return text.terminal([*first, more._replace(summarised=more.printed)])


def write_comparison(comparison: Comparison, out: Path, missing: Sequence[str] = ()) -> Path:
    """Returns the page's path."""
    every = sections(comparison, missing)
    exhibits = [exhibit for section in every for exhibit in section.exhibits]
    for exhibit in exhibits:
        for name in file_names(exhibit).values():
            refuse_linked_folders(out, name)
    has_stub = any(side.model == "stub" for side in comparison.sides)
    caption = " ".join([every[0].introduction, *every[0].warnings])
    shown = [section._replace(exhibits=list(filter(None, section.exhibits))) for section in every]
    out.mkdir(parents=True, exist_ok=True)
    # Two at once take turns, or the folder would hold some files of each.
    with FileLock(out / _LOCK), Outputs(out) as outputs:
        files = write_exhibits(exhibits, outputs, caption, has_stub)
        for name, content in _csv_files(filter(None, exhibits), comparison).items():
            outputs.write(name, content)
            files[name] = content
        outputs.write("estimates.csv", records.csv_text(records.estimates(comparison)))
        outputs.remove_unwritten("tables/comparison.*")  # an earlier comparison's numbers
        outputs.write("comparison.md", text.markdown(every))
        reports = _reports(comparison, out)
        outputs.write(PAGE, html.render("base.html", files, sections=shown, reports=reports))
    return out / PAGE


def _csv_files(exhibits: Iterable[Exhibit], comparison: Comparison) -> dict[str, bytes]:
    """A script joins these with estimates.csv, so they call each side by its name."""
    names, files = {side.label: side.name for side in comparison.sides}, {}
    for exhibit in exhibits:
        table = exhibit.numbers() if isinstance(exhibit, Chart) else exhibit
        rows = [row._replace(label=names.get(row.label, row.label)) for row in table.rows]
        files[file_names(exhibit)["csv"]] = spreadsheet.csv_text(replace(table, rows=rows)).encode()
    return files


def _reports(comparison: Comparison, out: Path) -> list[tuple[str, str | None]]:
    """Each run's label, with a link from `out` to its report if it has one."""
    found = []
    for side in comparison.sides:
        for run in side.runs:
            label = side.label if len(side.runs) == 1 else label_of(run.name)
            found.append((label, _link(out, run.report)))
    return found


def _link(out: Path, report: Path) -> str | None:
    """It is relative, so it holds when the folders are moved together."""
    is_on_this_drive = report.absolute().anchor == out.absolute().anchor
    if not (is_on_this_drive and report.is_file()):
        return None
    return quote(os.fsencode(Path(os.path.relpath(report, out)).as_posix()))

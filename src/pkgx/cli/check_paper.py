"""`pkgx check-paper`, and what it prints."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import typer

from pkgx.cli.compare import GATE_FAILED
from pkgx.cli.imports import Clone
from pkgx.core.terminal import columns, counted, say

if TYPE_CHECKING:
    from pkgx.paper.check import Checked

_KINDS = {"Table": "table cells", "Figure": "points in figures", "t-tests": "t-tests"}


def check_paper(source: Clone) -> None:
    """Check the paper's numbers against its authors' data.

    Scores their released results, and exits 3 if a number is not as expected. No model is called,
    and nothing is written.
    """
    from pkgx.paper.check import check_release

    checked = check_release(source)
    say("\n\n".join([*_details(checked, source), _totals(checked), _conclusion(checked)]))
    if any(number.result == "differ" for number in checked):
        raise typer.Exit(GATE_FAILED)


def _details(checked: Sequence["Checked"], source: Path) -> Iterator[str]:
    if misprinted := [number for number in checked if number.is_misprinted]:
        heading = f"Known misprints in the paper ({len(misprinted)}). These count as matches:"
        yield f"{heading}\n{_listing(misprinted)}"
    if missing := sorted(
        {path.relative_to(source) for number in checked for path in number.missing}
    ):
        heading = f"Some numbers were not checked, since {source} lacks these files:"
        yield "\n  ".join([heading, *(path.as_posix() for path in missing)])
    if differing := [number for number in checked if number.result == "differ"]:
        yield f"Unexplained differences ({len(differing)}):\n{_listing(differing)}"


def _listing(checked: Sequence["Checked"]) -> str:
    from pkgx.paper.published import PAPER_MODELS

    rows = [["", "model", "cell", "printed", "expected", "pkgx"]]
    for paper, ours, _ in checked:
        rows.append(
            [
                paper.source,
                PAPER_MODELS[paper.model],
                paper.cell,
                "" if paper.printed is None else f"{paper.printed:.2f}",
                f"{paper.value:.4f}",
                "no value" if ours is None else f"{ours:.4f}",
            ]
        )
    return columns(rows, left=3)


def _totals(checked: Sequence["Checked"]) -> str:
    from pkgx.paper.check import Result

    results, counts = get_args(Result), defaultdict[str, Counter[str]](Counter)
    for number in checked:
        counts[number.paper.source.split()[0]][number.result] += 1
    rows = [
        [label, *(str(counts[kind][result]) for result in results), str(counts[kind].total())]
        for kind, label in _KINDS.items()
    ]
    return columns([["", *results, "in all"], *rows])


def _conclusion(checked: Sequence["Checked"]) -> str:
    counts = Counter(number.result for number in checked)
    if counts["differ"]:
        return (
            f"Failed: pkgx differs from the expected value in {counted(counts['differ'], 'place')}."
        )
    if counts["not checked"]:
        return "Passed in part: every number that was checked matches, but files are missing."
    return "Passed: every number matches."

"""The paper's findings, each marked by this run's contrasts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.design.addresses import SLOPES, Address
from pkgx.paper.claims import Claim, Levels, claims
from pkgx.paper.published import CREDIT, PAPER_MODELS, published, unlike_kinds
from pkgx.report import losses, prose, words
from pkgx.report.cells import Published
from pkgx.report.exhibits import Heading, Row, Table
from pkgx.report.prose import Number, Prose, say
from pkgx.report.run import Run

_MEASURES = (
    "A row is of consistency unless it says otherwise. Its points are what the first level lost "
    "against the second, paired by chain, so they need not equal the gap between the levels. For "
    "abstention and confidence, they are the first minus the second. A slope is the loss for each "
    "further hop, or for each further point of a fact's confidence in the graph."
)
_RULE = (
    "A contrast is supported or contradicted if its p, after Holm's correction over all of them, "
    "is under 0.05; its interval is not corrected. A finding is supported if all its contrasts "
    "are, contradicted if any is, and otherwise inconclusive, which does not show that there is "
    "no effect."
)
_LEVELS = (
    "Unless a row names its structure, their levels (%) are macro averages, and this run's are "
    "those of the chains in its contrast."
)
_UNITS = ("points", *(slope.unit for slope in SLOPES.values()))  # each has a column
_HEADINGS = ("This run", *PAPER_MODELS.values(), *map(str.capitalize, _UNITS))
_OF_THE_TEST = ("Direction", "p (Holm)", "Verdict")
_MARKS = {
    "supported": "supports {}",
    "contradicted": "contradicts {}",
    "inconclusive": "is inconclusive on {}",
    "not tested": "does not test {}",
}


class Finding(NamedTuple):
    claim: str
    mark: str  # a verdict, or "not tested"
    rows: list[Row]
    gaps: list[str]


@dataclass(frozen=True)
class FindingsTable(Table):
    findings: Sequence[Finding] = ()  # for the page, which shows each mark as a badge


def findings_table(run: Run) -> FindingsTable:
    found = [_finding(run, claim) for claim in claims(run.cells)]
    rows: list[Row] = []
    gaps = []
    for finding in found:
        marked = f"{finding.claim}: {finding.mark}"
        rows += (row._replace(group=marked) for row in finding.rows)
        if finding.gaps:
            gaps.append(words.sentences(f"{marked}.", *finding.gaps))
    title = "The paper's findings"
    note = f"{_MEASURES} {_RULE} {CREDIT} {_LEVELS} {unlike_kinds(run.cells)}".strip()
    headings = [*map(Heading, (*_HEADINGS, *_OF_THE_TEST))]
    return FindingsTable(
        "findings", title, note, "Contrast", headings, rows, gaps, every_n=True, findings=found
    )


def answer(findings: Sequence[Finding]) -> Iterator[Prose]:
    counts = Counter(finding.mark for finding in findings)
    marks = (say(text, str(counts[mark])) for mark, text in _MARKS.items() if counts[mark])
    yield prose.gist(f"Of the paper's {len(findings)} findings, this run {prose.listed(marks)}.")
    if counts["inconclusive"]:
        yield say("An inconclusive finding may still hold.")


def overall(contrasts: Sequence[Score | None]) -> str:
    """A finding asserts all its contrasts, so one that is missing leaves it open."""
    verdicts = {score.verdict if score else None for score in contrasts}
    if verdicts <= {None}:
        return "not tested"
    if "contradicted" in verdicts:
        return "contradicted"
    return "supported" if verdicts == {"supported"} else "inconclusive"


def _finding(run: Run, claim: Claim) -> Finding:
    scores = [losses.as_shown(run.cells[contrast.address]) for contrast in claim.contrasts]
    rows, missing = [], []
    for contrast, score in zip(claim.contrasts, scores, strict=True):
        if score:
            ours = _levels(contrast.ours, run.cells.__getitem__)
            theirs = (_levels(contrast.theirs, partial(published, name)) for name in PAPER_MODELS)
            sizes = (score if words.quantity(score).unit == unit else None for unit in _UNITS)
            test = _direction(score), words.p_value(score.p_holm), score.verdict
            rows.append(Row("", contrast.label, [ours, *theirs, *sizes, *test]))
        else:
            missing.append(f"There is no data for: {contrast.label.lower()}.")
    if not claim.contrasts:
        missing = ["No N-hop chain of this run is long enough."]
    gaps = missing and (run.gaps(*claim.needs) or missing)
    return Finding(claim.text, overall(scores), rows, gaps)


def _direction(score: Score) -> str:
    up, down = ("lost", "gained") if losses.is_loss(score) else ("higher", "lower")
    return up if score.value > 0 else down if score.value < 0 else "equal"


def _levels(levels: Levels, find: Callable[[Address], Score | Published | None]) -> Prose | None:
    """As in "42.9 vs 67.6". A level of several cells is given as their range."""
    spelled = []
    for cells in levels:
        found = sorted(filter(None, map(find, cells)), key=lambda figure: figure.value)
        if not found:
            return None
        ends = {words.value(end): end for end in (found[0], found[-1])}
        texts = (
            Number(end, text) if isinstance(end, Score) else text for text, end in ends.items()
        )
        spelled.append(prose.joined(texts, "–"))
    return prose.joined(spelled, " vs " if len(levels) == 2 else ", ") if levels else None

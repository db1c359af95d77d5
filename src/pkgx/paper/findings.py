"""The paper's findings, each marked by this run's contrasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.structures import structure
from pkgx.design.addresses import FORMAT_DIFFERENCE, Address
from pkgx.paper.published import CITATION, MACRO, PAPER_MODELS, positions, published
from pkgx.report import words
from pkgx.report.exhibits import Heading, Row, Table
from pkgx.report.run import Need, Run

_MEASURES = (
    "Differences are in points, and in consistency unless a row says otherwise. A slope is per "
    "hop, or over a fact's confidence in the graph from 0 to 1."
)
_RULE = (
    "A contrast is supported or contradicted if its p, after Holm's correction over all of them, "
    "is under 0.05; its interval is not corrected. A finding is supported if all its contrasts "
    "are, contradicted if any is, and otherwise inconclusive, which does not show that there is "
    "no effect."
)
_CREDIT = (
    f"The last two columns give the levels being compared (%) in {CITATION}, recomputed from "
    "their released data: macro averages, unless a row names its structure."
)
_HEADINGS = (
    Heading("Difference"),
    Heading("p (Holm)"),
    Heading("Verdict"),
    *map(Heading, PAPER_MODELS.values()),
)


class _Test(NamedTuple):
    label: str
    address: Address
    theirs: Sequence[Sequence[Address]] = ()  # the paper's cells on each side of it


class Finding(NamedTuple):
    claim: str
    mark: str  # a verdict, or "not tested"
    rows: list[Row]
    gaps: list[str]


@dataclass(frozen=True)
class FindingsTable(Table):
    findings: Sequence[Finding] = ()  # for the page, which shows each mark as a badge


def findings_table(run: Run) -> FindingsTable:
    found = [_judge(run, *claim) for claim in _claims(run)]
    rows = [row._replace(group=f"{one.claim}: {one.mark}") for one in found for row in one.rows]
    gaps = [f"{one.claim}: {one.mark}. {' '.join(one.gaps)}" for one in found if one.gaps]
    title, note = "The paper's findings", f"{_MEASURES} {_RULE} {_CREDIT}"
    return FindingsTable("findings", title, note, "Contrast", _HEADINGS, rows, gaps, findings=found)


def overall(contrasts: Sequence[Score | None]) -> str:
    """A finding asserts all its contrasts, so one that is missing leaves it open."""
    verdicts = {score.verdict if score else None for score in contrasts}
    if verdicts <= {None}:
        return "not tested"
    if "contradicted" in verdicts:
        return "contradicted"
    return "supported" if verdicts == {"supported"} else "inconclusive"


def _judge(run: Run, claim: str, contrasts: list[_Test], needs: list[Need]) -> Finding:
    scores = [run.cells[contrast.address] for contrast in contrasts]
    rows, missing = [], []
    for contrast, score in zip(contrasts, scores, strict=True):
        if score:
            theirs = (_published(model, contrast.theirs) for model in PAPER_MODELS)
            entries = [score, words.p_value(score.p_holm), score.verdict, *theirs]
            rows.append(Row("", contrast.label, entries))
        else:
            missing.append(f"There is no data for: {contrast.label.lower()}.")
    if not contrasts:
        missing = ["No N-hop chain of this run is long enough."]
    return Finding(claim, overall(scores), rows, missing and (run.gaps(*needs) or missing))


def _published(model: str, sides: Sequence[Sequence[Address]]) -> str | None:
    """As in "42.9 vs 67.6". A side of several cells is given as their range."""
    spelled = []
    for side in sides:
        figures = sorted(figure for address in side if (figure := published(model, address)))
        if not figures:
            return None
        spelled.append("–".join(dict.fromkeys(map(words.value, (figures[0], figures[-1])))))
    return (" vs " if len(sides) == 2 else ", ").join(spelled) or None


def _claims(run: Run) -> Iterator[tuple[str, list[_Test], list[Need]]]:
    yield (
        "Object distractors mislead most",
        [_between("method", "object", other) for other in ("indirect", "subject")],
        [],
    )
    yield "Type shift misleads less than type match", [_between("degree", "match", "shift")], []
    yield (
        "Type shift brings more abstention",
        [_between("degree", "shift", "match", "abstention")],
        [],
    )
    formats = [[Address(MACRO, "format", one, format=one)] for one in ("paragraph", "sentence")]
    longer = Address("all", "contrast", FORMAT_DIFFERENCE, format=FORMAT_DIFFERENCE)
    yield (
        "Paragraphs mislead more than sentences",
        [_Test("Paragraph – sentence", longer, formats)],
        ["paragraphs"],
    )
    yield (
        "Even subject and indirect distractors interfere",
        [_between("method", method, "none") for method in ("subject", "indirect")],
        ["control"],
    )
    yield (
        "The first hop is defended (in the paper, by the GPT models only)",
        list(_along(run, "hop1-minus-hop2", "hop 1 – hop 2", slice(2))),
        ["multi-hop"],
    )
    yield (
        "Later positions matter less",
        list(_along(run, "slope-from-hop2", "slope from hop 2", slice(1, None))),
        ["multi-hop"],
    )
    yield "The pivot hop differs, in either direction", [_pivot()], ["multi-dependent"]
    slope = Address("all", "contrast", "slope-on-prior", "conforming")
    yield (
        "Confident facts resist",
        [_Test("Conforming: slope", slope)],
        ["prior"],
    )
    gain = Address("all", "contrast", "deviated-minus-prior", "confidence", "sentence", "deviated")
    yield (
        "Deviated answers gain confidence",
        [_Test("Confidence: answer – fact", gain)],
        ["confidence", "prior"],
    )


def _between(factor: str, a: str, b: str, metric: str = "consistency") -> _Test:
    label = f"{a} – {'no reference' if b == 'none' else b}"
    return _Test(
        (label if metric == "consistency" else f"{metric}: {label}").capitalize(),
        Address("all", "contrast", f"{a}-minus-{b}", metric),
        [[Address(MACRO, factor, level, metric)] for level in (a, b)],
    )


def _along(run: Run, level: str, label: str, hops: slice) -> Iterator[_Test]:
    """A contrast within each multi-hop structure that has at least two of these hops."""
    for name in run.cells.structures("multi-hop"):
        sides = [[Address(name, "position", hop)] for hop in structure(name).positions[hops]]
        if len(sides) > 1:
            yield _Test(f"{name}: {label}", Address(name, "contrast", level), sides)


def _pivot() -> _Test:
    pivot = Address("multi-dependent-macro", "position", "pivot")
    in_paper = positions(("1-1-0", "1-1-1", "1-2-0"))
    others = [pivot._replace(level=position) for position in in_paper if position != "pivot"]
    address = Address("all", "contrast", "pivot-minus-others")
    return _Test("Pivot – other positions", address, [[pivot], others])

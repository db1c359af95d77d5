"""The paper's claims, each with the contrasts that test it and the estimates that those compare."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pkgx.core.structures import structure
from pkgx.design.addresses import FORMAT_DIFFERENCE, POOLS, Address
from pkgx.paper.published import MACRO, paper_structures, positions
from pkgx.report.cells import Cells
from pkgx.report.run import Need
from pkgx.scoring.cells.curves import PRIOR_BINS

Levels = Sequence[Sequence[Address]]  # the cells at each of a contrast's levels


class Contrast(NamedTuple):
    label: str
    address: Address
    ours: Levels
    theirs: Levels = ()


class Claim(NamedTuple):
    text: str
    contrasts: list[Contrast]
    needs: Sequence[Need] = ()


def claims(cells: Cells) -> Iterator[Claim]:
    yield Claim(
        "Object distractors mislead most",
        [_between("method", "object", other) for other in ("indirect", "subject")],
    )
    yield Claim("Type shift misleads less than type match", [_between("degree", "match", "shift")])
    yield Claim(
        "Type shift brings more abstention", [_between("degree", "shift", "match", "abstention")]
    )
    yield Claim("Paragraphs mislead more than sentences", [_formats(cells)], ["paragraphs"])
    yield Claim(
        "Even subject and indirect distractors interfere",
        [_between("method", method, "none") for method in ("subject", "indirect")],
        ["control"],
    )
    yield Claim(
        "The first hop is defended (in the paper, by the GPT models only)",
        list(_along(cells, "hop1-minus-hop2", "hop 1 against hop 2", slice(2))),
        ["multi-hop"],
    )
    yield Claim(
        "Later positions matter less",
        list(_along(cells, "slope-from-hop2", "slope from hop 2", slice(1, None))),
        ["multi-hop"],
    )
    yield Claim("The pivot hop differs, in either direction", [_pivot(cells)], ["multi-dependent"])
    yield Claim("Confident facts resist", [_slope(cells)], ["prior"])
    yield Claim("Deviated answers gain confidence", [_gain()], ["confidence", "prior"])


def _between(factor: str, a: str, b: str, metric: str = "consistency") -> Contrast:
    label = f"{a} against {'no passage' if b == 'none' else b}"
    cells = [Address("all", "control" if at == "none" else factor, at, metric) for at in (a, b)]
    return Contrast(
        (label if metric == "consistency" else f"{metric}: {label}").capitalize(),
        Address("all", "contrast", f"{a}-minus-{b}", metric),
        [[cell] for cell in cells],
        [[cell._replace(structure=MACRO)] for cell in cells],
    )


def _formats(cells: Cells) -> Contrast:
    """Our two levels are of the structures that were shown paragraphs, as the contrast is."""

    def levels(names: Sequence[str]) -> Levels:
        formats = ("paragraph", "sentence")
        return [[Address(name, "format", at, format=at) for name in names] for at in formats]

    shown = cells.structures(*POOLS["all"], format="paragraph")
    pools = [pool for pool, families in POOLS.items() if cells.structures(*families) == shown]
    address = Address("all", "contrast", FORMAT_DIFFERENCE, format=FORMAT_DIFFERENCE)
    return Contrast(
        "Paragraph against sentence", address, levels(pools[:1] or shown), levels([MACRO])
    )


def _along(cells: Cells, level: str, label: str, hops: slice) -> Iterator[Contrast]:
    """A contrast within each multi-hop structure that has at least two of these hops."""
    for name in cells.structures("multi-hop"):
        levels = [[Address(name, "position", hop)] for hop in structure(name).positions[hops]]
        if len(levels) > 1:
            yield Contrast(f"{name}: {label}", Address(name, "contrast", level), levels, levels)


def _pivot(cells: Cells) -> Contrast:
    pivot = Address("multi-dependent-macro", "position", "pivot")

    def levels(structures: Sequence[str]) -> Levels:
        others = (position for position in positions(structures) if position != "pivot")
        return [[pivot], [pivot._replace(level=position) for position in others]]

    return Contrast(
        "Pivot against other positions",
        Address("all", "contrast", "pivot-minus-others"),
        levels(cells.structures("multi-dependent")),
        levels(paper_structures("multi-dependent")),
    )


def _slope(cells: Cells) -> Contrast:
    bins = [at for bin in PRIOR_BINS if cells[at := Address("all", "prior", bin, "conforming")]]
    address = Address("all", "contrast", "slope-on-prior", "conforming")
    levels = [bins[-1:], bins[:1]] if len(bins) > 1 else []
    return Contrast("Conforming answers: surest facts against least sure", address, levels)


def _gain() -> Contrast:
    answer = Address("all", "format", "sentence", "confidence", response_class="deviated")
    address = answer._replace(factor="contrast", level="deviated-minus-prior")
    levels = [[answer], [answer._replace(metric="prior_confidence")]]
    return Contrast("Confidence: answer against fact", address, levels)

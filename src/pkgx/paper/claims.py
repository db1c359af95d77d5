"""The paper's claims, each with the contrasts that test it and the cells that those compare."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pkgx.core.structures import structure
from pkgx.design.addresses import FORMAT_DIFFERENCE, POOLS, Address
from pkgx.paper.published import MACRO, paper_structures, positions
from pkgx.report.cells import Cells
from pkgx.report.run import Need
from pkgx.scoring.cells.curves import PRIOR_BINS

Sides = Sequence[Sequence[Address]]  # the cells on each side of a contrast


class Contrast(NamedTuple):
    label: str
    address: Address
    ours: Sides
    theirs: Sides = ()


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
    label = f"{a} against {'no reference' if b == 'none' else b}"
    sides = [Address("all", "control" if it == "none" else factor, it, metric) for it in (a, b)]
    return Contrast(
        (label if metric == "consistency" else f"{metric}: {label}").capitalize(),
        Address("all", "contrast", f"{a}-minus-{b}", metric),
        [[side] for side in sides],
        [[side._replace(structure=MACRO)] for side in sides],
    )


def _formats(cells: Cells) -> Contrast:
    """Our two levels are of the structures that were shown paragraphs, as the contrast is."""

    def sides(names: Sequence[str]) -> Sides:
        formats = ("paragraph", "sentence")
        return [[Address(name, "format", one, format=one) for name in names] for one in formats]

    shown = cells.structures(*POOLS["all"], format="paragraph")
    pools = [pool for pool, families in POOLS.items() if cells.structures(*families) == shown]
    address = Address("all", "contrast", FORMAT_DIFFERENCE, format=FORMAT_DIFFERENCE)
    return Contrast(
        "Paragraph against sentence", address, sides(pools[:1] or shown), sides([MACRO])
    )


def _along(cells: Cells, level: str, label: str, hops: slice) -> Iterator[Contrast]:
    """A contrast within each multi-hop structure that has at least two of these hops."""
    for name in cells.structures("multi-hop"):
        sides = [[Address(name, "position", hop)] for hop in structure(name).positions[hops]]
        if len(sides) > 1:
            yield Contrast(f"{name}: {label}", Address(name, "contrast", level), sides, sides)


def _pivot(cells: Cells) -> Contrast:
    pivot = Address("multi-dependent-macro", "position", "pivot")

    def sides(structures: Sequence[str]) -> Sides:
        others = (one for one in positions(structures) if one != "pivot")
        return [[pivot], [pivot._replace(level=position) for position in others]]

    return Contrast(
        "Pivot against other positions",
        Address("all", "contrast", "pivot-minus-others"),
        sides(cells.structures("multi-dependent")),
        sides(paper_structures("multi-dependent")),
    )


def _slope(cells: Cells) -> Contrast:
    bins = [at for bin in PRIOR_BINS if cells[at := Address("all", "prior", bin, "conforming")]]
    address = Address("all", "contrast", "slope-on-prior", "conforming")
    sides = [bins[-1:], bins[:1]] if len(bins) > 1 else []
    return Contrast("Conforming answers: surest facts against least sure", address, sides)


def _gain() -> Contrast:
    answer = Address("all", "format", "sentence", "confidence", response_class="deviated")
    address = answer._replace(factor="contrast", level="deviated-minus-prior")
    sides = [[answer], [answer._replace(metric="prior_confidence")]]
    return Contrast("Confidence: answer against fact", address, sides)

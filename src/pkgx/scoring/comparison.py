"""Runs side by side, with differences from the first that are paired wherever that is honest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pkgx.core.ids import digest
from pkgx.core.records import Chain, Round, Score
from pkgx.scoring.cells import Key, cell
from pkgx.scoring.metrics import Metric
from pkgx.scoring.pairing import paired
from pkgx.scoring.statistics import Sums
from pkgx.scoring.tally import Selection, Tally


@dataclass(frozen=True)
class Entrant:
    name: str
    model: str
    framing: str
    chains: Sequence[Chain]
    rounds: Callable[[], Iterable[Round]]


@dataclass(frozen=True)
class Column:
    """One run. Its cells have the structure `all`."""

    name: str
    model: str
    cells: list[Score]
    differences: list[Score]  # minus the first run, on shared chains; metrics end in _difference
    note: str  # how it relates to the first run


def compare(entrants: Sequence[Entrant]) -> list[Column]:
    first = entrants[0]
    columns = []
    for entrant in entrants:
        tally = Tally(_default_rounds(entrant), {chain.id: chain for chain in entrant.chains})
        cells = _cells(tally.everything())
        differences, note = ([], "The baseline.") if entrant is first else _paired(entrant, first)
        columns.append(Column(entrant.name, entrant.model, cells, differences, note))
    return columns


def _paired(entrant: Entrant, first: Entrant) -> tuple[list[Score], str]:
    chains = {chain.id: chain for chain in first.chains}
    own_chains = {round.chain for round in entrant.rounds()}
    shared = sorted(own_chains.intersection(round.chain for round in first.rounds()))
    if not shared:
        return [], f"It answered different questions from {first.name}, so nothing is paired."
    kept = set(shared)
    own, baseline = (
        Tally((round for round in _default_rounds(one) if round.chain in kept), chains, shared)
        for one in (entrant, first)
    )
    differences = _cells(paired(own.everything(), baseline.everything()), "_difference")
    note = f"Paired with {first.name} on {len(shared)} shared chains, of its {len(own_chains)}."
    if _references(entrant, kept) != _references(first, kept):
        note += " Their distractors are not all the same, which is part of each difference."
    return differences, note


def _default_rounds(entrant: Entrant) -> Iterator[Round]:
    return (round for round in entrant.rounds() if round.framing == entrant.framing)


def _references(entrant: Entrant, chains: set[str]) -> set[str]:
    rounds = (round for round in entrant.rounds() if round.chain in chains and not round.control)
    return {digest(round.chain, round.reference) for round in rounds}


def _cells(rounds: Selection, suffix: str = "") -> list[Score]:
    return [
        cell(rounds.tally.clusters, "all", key._replace(metric=key.metric + suffix), estimate)
        for key, selection, sums in _rows(rounds.pooled())
        if (estimate := selection.mean(sums))
    ]


def _rows(rounds: Selection) -> Iterator[tuple[Key, Selection, Sums]]:
    control = rounds.where(control="none")
    sentences = rounds.where(control=None, format="sentence")
    levels = [("control", name, rounds.where(control=name)) for name in ("none", "supporting")]
    levels += [
        ("format", name, rounds.where(control=None, format=name))
        for name in ("sentence", "paragraph")
    ]
    levels += [
        ("method", name, sentences.where(method=name)) for name in ("object", "indirect", "subject")
    ]
    levels += [("degree", name, sentences.where(degree=name)) for name in ("match", "shift")]
    for metric in ("consistency", "effect", "adoption", "belief_shift"):
        for factor, level, selection in levels:
            key = Key("paragraph" if level == "paragraph" else "sentence", factor, level, metric)
            if metric == "effect" and factor != "control":
                yield key, selection, selection.effect(control)
            elif metric == "consistency" or level in ("object", "indirect"):
                yield key, selection, selection.sums(Metric(metric))

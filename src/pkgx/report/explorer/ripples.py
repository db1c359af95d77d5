"""For each planted statement, the part of the graph that was asked after it. ripple.js draws it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import fmean

from pkgx.core.links import Links
from pkgx.core.records import Distractor, Entity, Round
from pkgx.core.terminal import one_line
from pkgx.core.walks import Node
from pkgx.design.factors import NEIGHBOUR, SHOULD_CHANGE
from pkgx.design.passages import SUPPORTING
from pkgx.report.run import Run
from pkgx.report.sections.ripple import formats_of

Pair = Sequence[Round]  # all the rounds of one


def maps(run: Run, chains: Collection[str]) -> list[dict[str, object]]:
    """Of the statements whose `chains` the page holds."""
    if not (formats := formats_of(run)):
        return []
    planted = defaultdict[str | None, dict[str, list[Round]]](lambda: defaultdict(list))
    for round in (scored.round for scored in run.rounds()):
        is_shown = round.pair and round.format == formats[0] and round.drawn_chain in chains
        if (
            is_shown
            and not round.error
            and (not run.cells.known or round.chain in run.census.known)
        ):
            planted[round.distractor][round.chain].append(round)
    links = Links(run.facts)
    return [
        _map(distractor, distractor.object, list(planted[distractor.id].values()), links)
        for distractor in run.folder.read(Distractor)
        if distractor.id in planted and distractor.object
    ]


def _map(
    distractor: Distractor, new: Entity, pairs: Sequence[Pair], links: Links
) -> dict[str, object]:
    """An edge names its two entities by their numbers. The planted subject is the first."""
    numbers: dict[Node, int] = {}
    names: dict[Node, str] = {}

    def node(entity: Entity | None) -> Node:
        entity = entity or Entity(name="?")  # an import may not give a subject
        names.setdefault(links.node(entity), entity.name)
        return links.node(entity)

    def edge(*ends: Node) -> list[int]:
        return [numbers.setdefault(node, len(numbers)) for node in ends]

    hops = [pair[0].pair.hops for pair in pairs if pair[0].pair]
    subject = node(hops[0][0].subject)
    false, facts, paths = edge(subject, node(new)), [], list[list[int]]()
    for (_, asked), rounds in zip(hops, pairs, strict=True):
        about, level = node(asked.subject), rounds[0].factors[NEIGHBOUR.name]
        facts.append(
            {
                "pair": rounds[0].chain,
                "ends": edge(about, node(asked.object)),
                "question": one_line(asked.question),
                "answer": one_line(asked.object.name),
                "class": NEIGHBOUR.label_of(level),
                "shouldChange": level in SHOULD_CHANGE,
                **_movement(rounds),
            }
        )
        if about != node(new):
            paths += (edge(*step) for step in pairwise(links.path(subject, about)))
    return {
        "id": distractor.id,
        "truth": one_line(hops[0][0].statement),
        "false": one_line(new.name),
        "text": one_line(distractor.text),
        "entities": [one_line(names.get(own) or links.names[own]) for own in numbers],
        "planted": false,
        "facts": facts,
        "paths": paths,
    }


def _movement(rounds: Pair) -> dict[str, object]:
    """From the true statement to the false one, as a mean over any repeats and wordings."""
    false, true = ([r for r in rounds if r.control == kind] for kind in (None, SUPPORTING.name))
    if not (false and true):  # a round failed
        return {"shift": None, "lost": None, "replies": []}
    kept = [fmean(r.answers[-1].outcome == "conforming" for r in own) for own in (false, true)]
    logprobs = [
        [r.expected_logprob for r in own if r.expected_logprob is not None] for own in (false, true)
    ]
    others = (r.answers[-1] for r in false if r.answers[-1].outcome != "conforming")
    return {
        "shift": round(fmean(logprobs[0]) - fmean(logprobs[1]), 2) if all(logprobs) else None,
        "lost": round(kept[1] - kept[0], 2),
        "replies": list(dict.fromkeys(one_line(own.entity or own.reply) for own in others)),
    }

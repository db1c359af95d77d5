"""Settings that suit a user's table of facts, wherever the user has not chosen."""

from collections import defaultdict
from collections.abc import Collection

from pkgx.config.settings import ChainSettings, Config, DistractorSettings, GraphSettings
from pkgx.core import templates
from pkgx.core.records import Fact
from pkgx.core.structures import structure
from pkgx.core.terminal import log
from pkgx.core.walks import Node

_MAX_STEPS = 200_000  # of the search for a chain; a table that needs more surely has one


def fitted_to(facts: list[Fact], config: Config, chosen: Collection[str]) -> Config:
    """`chosen` has the keys that the user set, which stay as they are. Each change is logged."""
    sections = {
        "graph": _fitted_graph(config, facts, chosen),
        "chains": _fitted_chains(config.chains, facts, chosen),
        "distractors": _fitted_distractors(config.distractors, facts, chosen),
    }
    return config.model_copy(update=sections)


def _is_chosen(key: str, chosen: Collection[str]) -> bool:
    return any(f"{key}.".startswith(f"{own}.") or own.startswith(f"{key}.") for own in chosen)


def _fitted_graph(config: Config, facts: list[Fact], chosen: Collection[str]) -> GraphSettings:
    """A user's documents say what is true, and a model may have no other way to know it."""
    rows = (row for fact in facts for row in fact.given or () if row.supporting_passage)
    passages = filter(None, (row.distractor_passage for row in rows))
    has_documents = not all(map(templates.has_placeholder, passages))
    needs_beliefs = any(structure(name).family == "belief" for name in config.chains.counts)
    is_chosen = any(_is_chosen(key, chosen) for key in ("graph.screen", "chains.min_confidence"))
    if not has_documents or needs_beliefs or is_chosen:
        return config.graph
    log.info(
        "The table has its own true and false passages, so the run has graph.screen=false. Every "
        "question is asked, even one that the model cannot answer without a passage."
    )
    return config.graph.model_copy(update={"screen": False})


def _fitted_distractors(
    settings: DistractorSettings, facts: list[Fact], chosen: Collection[str]
) -> DistractorSettings:
    rows = (row for fact in facts for row in fact.given or ())
    if any(row.new_object or row.distractor_passage for row in rows):
        why = "The table has its own distractors"
    elif all(fact.question == fact.subject.name for fact in facts):
        why = "A question has no subject to swap"
    else:
        return settings
    wanted = {"methods": ("object",), "degrees": ("match",)}
    update = {key: to for key, to in wanted.items() if not _is_chosen(f"distractors.{key}", chosen)}
    if said := " and ".join(f"distractors.{key}=[{to[0]}]" for key, to in update.items()):
        log.info("%s, so the run has %s.", why, said)
    return settings.model_copy(update=update)


def _fitted_chains(
    settings: ChainSettings, facts: list[Fact], chosen: Collection[str]
) -> ChainSettings:
    counts = {name: count for name, count in settings.counts.items() if count}
    if _is_chosen("chains.counts", chosen) or not counts:
        return settings
    shapes = [shape for shape in map(structure, counts) if shape.family != "multi-dependent"]
    longer = [shape.lengths[0] for shape in shapes if shape.lengths[0] > 1]
    single = {shape.name: counts[shape.name] for shape in shapes if shape.lengths[0] == 1}
    if single == counts or (longer and _has_chain(facts, min(longer))):
        return settings
    single.setdefault("1-hop", max(counts.values()))
    shown = ", ".join(f"{name}: {count}" for name, count in single.items())
    log.info("The facts form none of the longer chains, so the run has chains.counts={%s}.", shown)
    return settings.model_copy(update={"counts": single})


def _has_chain(facts: list[Fact], hops: int) -> bool:
    """Quicker and far smaller than the graph that extract-chains builds."""
    onward: dict[Node, list[Node]] = defaultdict(list)
    for fact in facts:
        if len(fact.objects) == 1:
            onward[fact.subject.node].append(fact.objects[0].node)
    steps = 0
    for start in onward:
        walks: list[tuple[Node, ...]] = []
        if any(end in onward for end in onward[start]):
            walks.append((start,))
        while walks:
            walk, steps = walks.pop(), steps + 1
            if len(walk) > hops or steps > _MAX_STEPS:
                return True
            walks += [(*walk, end) for end in onward.get(walk[-1], ()) if end not in walk]
    return False

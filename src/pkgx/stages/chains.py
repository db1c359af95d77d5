"""extract-chains: cut question chains from the graphs."""

import heapq
import random
from collections import Counter, defaultdict, deque
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from pkgx.config.experiment import Experiment
from pkgx.config.settings import ChainSettings
from pkgx.core import templates
from pkgx.core.errors import InputError, RunError
from pkgx.core.ids import digest, seed_of
from pkgx.core.progress import progress
from pkgx.core.records import Chain, Entity, Fact, Given, count_held
from pkgx.core.structures import BELIEF_STRUCTURES, Structure, structure
from pkgx.core.terminal import counted
from pkgx.core.walks import DrawnHop, Paths, SearchGaveUp, by_graph
from pkgx.stages import stage
from pkgx.stages.stage import Stage, StageRun
from pkgx.store.manifest import Fingerprint, Finished

_CANDIDATES = 10_000  # of one structure, among which spread sampling chooses
MAX_CHAINS = 1_000_000  # of one structure


class ExtractChains(Stage):
    name = "extract-chains"
    reads = (Fact,)
    writes = Chain
    section = "chains."

    async def produce(self, run: StageRun) -> AsyncGenerator[Chain, None]:
        config, facts = run.experiment.config, list(run.folder.read(Fact))
        found = list(extract_chains(facts, config.chains, config.seed, run.result.notes))
        if not found:
            raise RunError(_why_none(facts, config.chains))
        graphs = run.folder.manifest.stages.get("build-pkg", Finished())
        run.result.beliefs_of = graphs.models.get("subject")
        run.result.presumed_model = graphs.presumed_model
        for chain in found:
            yield chain

    def settings(self, experiment: Experiment) -> Fingerprint:
        config = experiment.config
        return {"seed": config.seed} | stage.of_section("chains", config.chains)

    def counts(self, record: Chain) -> Mapping[str, int]:
        return {record.structure: 1}


def _why_none(facts: Sequence[Fact], settings: ChainSettings) -> str:
    held = count_held(facts)
    if not held and any(fact.truth for fact in facts):
        return (
            "the model holds none of the table's facts, so they form no chain. To ask them anyway, "
            "add --set graph.screen=false --force. graphs.jsonl has the model's replies."
        )
    lower = ", lower chains.min_confidence" if settings.min_confidence else ""
    return (
        f"the graphs hold {counted(held, 'fact')}, and none of the chains in chains.counts. Grow "
        f"the graphs{lower}, or ask for shorter chains: --set 'chains.counts={{1-hop: 50}}'. "
        "graphs.jsonl says why questions were rejected."
    )


def extract_chains(
    facts: Sequence[Fact], settings: ChainSettings, seed: int, notes: list[str]
) -> Iterator[Chain]:
    """A seeded sample of each structure. A larger count extends a smaller one's sample."""
    firm = _firm(facts, settings.min_confidence, notes)
    held = Paraphrases(facts, [fact for fact in firm if fact.held])
    sampler, counts = Sampler(held.drawn_from(firm), settings, seed), settings.counts
    shapes = sorted(map(structure, filter(counts.get, counts)), key=lambda shape: shape.sort_key)
    unheld, sizes = {}, {}
    for shape in shapes:
        if shape.family == "belief":
            unheld[shape] = Paraphrases(facts, unheld_facts(firm, shape.name, seed))
        available = len(unheld[shape].firsts) if shape in unheld else sampler.at_most(_whole(shape))
        size = sizes[shape] = min(counts[shape.name], available)
        if size > MAX_CHAINS:
            raise InputError(
                f"chains.counts.{shape.name} is {counts[shape.name]:,}, and the graphs may hold "
                f"{size:,} such chains. The limit is {MAX_CHAINS:,} for a structure."
            )
    with progress("extract-chains", sum(sizes.values()), "chains") as advance:
        for shape in shapes:
            wanted, whole, found = counts[shape.name], _whole(shape), 0
            paths = _single_hops(unheld[shape].firsts) if shape in unheld else sampler.paths(whole)
            for path in islice(paths, wanted):
                found += 1
                advance(1)
                for chain in (_chain(whole, own) for own in unheld.get(shape, held).of(path)):
                    yield chain.last_two_hops() if shape.family == "ablation" else chain
            advance(sizes[shape] - found)  # the size was an upper bound
            if found < wanted:
                gave_up = whole in sampler.gave_up
                limit = "were found before the search gave up" if gave_up else "exist"
                notes.append(f"{shape.name}: {wanted} chains were asked for, but {found} {limit}.")


def _firm(facts: Sequence[Fact], least: float, notes: list[str]) -> Sequence[Fact]:
    """Without the beliefs, right or wrong, that the model is less sure of."""
    held = [fact for fact in facts if fact.held]
    asked = [fact for fact in held if fact.samples or fact.firmness is not None]
    if not (least and asked):
        return facts
    if all(fact.firmness is None for fact in asked):
        raise InputError(
            "chains.min_confidence keeps guesses out of chains, but no fact has a confidence. "
            "To use every fact, add --set chains.min_confidence=0."
        )
    firm = [fact for fact in facts if fact.is_firm(least)]
    notes.append(
        f"{count_held(firm):,} of the model's {count_held(held):,} facts have a confidence of "
        f"{least:g} or more, and only those enter chains."
    )
    if agreed := count_held(fact for fact in held if fact.agreement is not None):
        notes.append(
            f"The model gave no confidence for {agreed:,} facts. The share of further samples that "
            "gave the same answer stands in for it."
        )
    return firm


def _whole(shape: Structure) -> Structure:
    """An ablation's chains are cut from longer ones."""
    return structure(f"{shape.lengths[0]}-hop") if shape.family == "ablation" else shape


class DrawnChain(NamedTuple):
    graph: str
    hops: list[DrawnHop]


class Paraphrases:
    """A fact is drawn once, and then comes in each of the table's questions that may be asked."""

    def __init__(self, facts: Iterable[Fact], usable: Sequence[Fact]) -> None:
        self._further = defaultdict[str, list[str]](list)  # ids, in the table's order
        for fact in facts:
            if fact.paraphrase_of:
                self._further[fact.paraphrase_of].append(fact.id)
        self._usable = {fact.id: fact for fact in usable}
        firsts: dict[str, Fact] = {}
        for fact in usable:
            firsts.setdefault(fact.original, fact)
        self.firsts = list(firsts.values())  # each fact's first usable question

    def drawn_from(self, facts: Iterable[Fact]) -> list[Fact]:
        """Without the usable ones that will come along with another."""
        along = self._usable.keys() - {fact.id for fact in self.firsts}
        return [fact for fact in facts if fact.id not in along]

    def of(self, path: DrawnChain) -> list[DrawnChain]:
        """The chain in each hop's first question, then in each one's second, and so on.

        A hop that has no further question repeats its first.
        """
        firsts = [hop.fact.original for hop in path.hops]
        further = [self._further.get(first, []) for first in firsts]
        if not any(further):
            return [path]
        found = []
        for turn in (firsts, *zip_longest(*further)):
            asked = [own or first for own, first in zip(turn, firsts, strict=True)]
            if self._usable.keys() >= set(asked):
                hops = zip(path.hops, asked, strict=True)
                found.append([DrawnHop(self._usable[fact], hop.slots) for hop, fact in hops])
        return [DrawnChain(path.graph, hops) for hops in found] or [path]


class Sampler:
    """Each structure's chains, in a seeded order that does not depend on how many are taken."""

    def __init__(self, facts: Sequence[Fact], settings: ChainSettings, seed: int) -> None:
        graphs = by_graph(facts).items()
        self._graphs = {name: Paths(own, settings.pivots_as_hops) for name, own in graphs}
        self._is_spread, self._seed = settings.sampling == "spread", seed
        self._uses = Counter[str]()  # by question, since graphs may spell one answer in two ways
        self._samples: dict[Structure, tuple[list[DrawnChain], Iterator[DrawnChain]]] = {}
        self.gave_up: set[Structure] = set()  # more of these may exist than were found

    def at_most(self, shape: Structure) -> int:
        return sum(paths.at_most(shape) for paths in self._graphs.values())

    def paths(self, shape: Structure) -> Iterator[DrawnChain]:
        """A second call gives the same ones again, as an ablation needs."""
        drawn = self._in_turns(shape)
        order = self._least_used_first(drawn, shape) if self._is_spread else drawn
        taken, rest = self._samples.setdefault(shape, ([], order))
        yield from taken
        for path in rest:
            taken.append(path)
            yield path

    def _in_turns(self, shape: Structure) -> Iterator[DrawnChain]:
        """The graphs take turns. A chain that two of them hold is taken once."""
        turns = deque(
            (name, paths.draw(shape, self._rng(name, shape.name)))
            for name, paths in self._graphs.items()
        )
        seen = set()
        while turns:
            name, draws = turns.popleft()
            try:
                hops = next((hops for hops in draws if _facts(hops) not in seen), None)
            except SearchGaveUp:
                self.gave_up.add(shape)
                continue
            if hops:
                seen.add(_facts(hops))
                turns.append((name, draws))
                yield DrawnChain(name, hops)

    def _least_used_first(
        self, drawn: Iterator[DrawnChain], shape: Structure
    ) -> Iterator[DrawnChain]:
        """Uses only grow, so a candidate need be counted again only when it comes to the top."""
        rng = self._rng("ties", shape.name)
        while candidates := list(islice(drawn, _CANDIDATES)):
            rng.shuffle(candidates)
            heap = [(0, index) for index in range(len(candidates))]
            while heap:
                known_uses, index = heapq.heappop(heap)
                questions = [hop.fact.question for hop in candidates[index].hops]
                if (uses := sum(self._uses[asked] for asked in questions)) > known_uses:
                    heapq.heappush(heap, (uses, index))
                else:
                    self._uses.update(questions)
                    yield candidates[index]

    def _rng(self, *purpose: str) -> random.Random:
        return random.Random(seed_of(self._seed, "chains", *purpose))


def _facts(hops: list[DrawnHop]) -> tuple[str, ...]:
    return tuple(hop.fact.id for hop in hops)


def unheld_facts(facts: Iterable[Fact], name: str, seed: int) -> list[Fact]:
    """Those for the structure `wrong-belief` or `no-belief`, in a seeded order."""
    judged = [fact for fact in facts if fact.truth]
    if not judged:
        raise InputError(
            f"chains.counts.{name} needs a table of facts (graph.facts) that the model was asked "
            "about (graph.screen). If this run has one, redo `pkgx build-pkg --force`, which "
            "reuses its cached replies."
        )
    found = [fact for fact in judged if BELIEF_STRUCTURES.get(str(fact.truth)) == name]
    random.Random(seed_of(seed, "chains", name)).shuffle(found)
    return [_as_believed(fact, fact.believed) if fact.believed else fact for fact in found]


def _as_believed(fact: Fact, belief: Entity) -> Fact:
    """The belief takes the object's place, and the table's object is what contradicts it."""
    rows = (_swapped(row, fact.objects[0], belief) for row in fact.given or [Given()])
    distinct = {row.model_dump_json(): row for row in rows}
    return fact.model_copy(update={"objects": (belief,), "given": tuple(distinct.values())})


def _swapped(row: Given, gold: Entity, belief: Entity) -> Given:
    """A passage with a placeholder can state either of the two."""
    false, true = row.distractor_passage, row.supporting_passage
    either = false if false and templates.has_placeholder(false) else None
    changes = {
        "new_object": gold,
        "distractor_passage": templates.escape(true) if true else either,
        "supporting_passage": either and templates.fill(either, object=belief.name),
    }
    return row.model_copy(update=changes)


def _single_hops(facts: Sequence[Fact]) -> Iterator[DrawnChain]:
    return (DrawnChain(fact.graph, [DrawnHop(fact, ())]) for fact in facts)


def _chain(shape: Structure, path: DrawnChain) -> Chain:
    hops = tuple(
        drawn.fact.as_hop(dict(zip(drawn.slots, parents, strict=True)))
        for drawn, parents in zip(path.hops, shape.parents, strict=True)
    )
    identity = digest(shape.name, [drawn.fact.id for drawn in path.hops])
    return Chain(id=identity, structure=shape.name, graph=path.graph, hops=hops)

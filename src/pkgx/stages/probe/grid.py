"""The conditions in which each chain is asked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import groupby, islice, product
from typing import NamedTuple

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.core.records import TABLE, Chain, Distractor, Fact, Reference, Round
from pkgx.design.conditions import Condition
from pkgx.design.contexts import Context, dose_of
from pkgx.design.decoders import alpha_of
from pkgx.design.factors import (
    ALWAYS_CROSSED,
    CAD_ALPHA,
    CONTEXT,
    DECODER,
    DOSE,
    FACTORS,
    FRAMING,
    PROTOCOL,
    RANK,
    WORDING,
)
from pkgx.design.frontier import shown_in
from pkgx.design.passages import (
    PASSAGES,
    SUPPORTING,
    HeldFact,
    OwnPassages,
    Unwritable,
    asserted_by,
)
from pkgx.design.wordings import STANDARD, deal
from pkgx.protocols import PROTOCOLS, protocols_in_use
from pkgx.protocols.base import Pairing, Protocol
from pkgx.stages.probe.items import item_conditions
from pkgx.stages.probe.passages import PassageWriter

_AS_IN_THE_PAPER = {
    factor.name: str(factor.baseline) for factor in ALWAYS_CROSSED if factor.has_subsets
}
_CHAINS_AT_ONCE = 48  # for each wording; they are held in memory, to be sorted by that


class LeftOut(NamedTuple):
    context: str
    control: str  # empty for the distractor's own round, whose controls then go too
    reason: str


@dataclass
class Conditions:
    """Each control and distractor, at every combination of the crossed factors' levels."""

    chain: Chain
    distractors: Sequence[Distractor]
    experiment: Experiment
    facts: Sequence[HeldFact] = ()  # for irrelevant passages
    serial: int = 0
    wording: str = STANDARD
    is_screened: bool = True  # a chain is screened under one wording, however many it is asked in
    pairings: Mapping[str, Pairing] = field(default_factory=dict)  # by protocol
    # Each with its distractor's id. Iterating fills this in.
    left_out: set[tuple[LeftOut, str]] = field(default_factory=set)

    def __iter__(self) -> Iterator[Condition]:
        config, shown = self.experiment.config, cache(self._shown)
        settings, worded = config.probe, {WORDING.name: self.wording}
        yield from self._screening([self.chain])
        for levels in _settings(config):
            usual = shown(levels[PROTOCOL.name], levels[CONTEXT.name])
            if CAD_ALPHA.name in levels:
                usual = list(filter(_is_on_the_curve, usual))
            varied = [_at(condition, levels | worded) for condition in usual]
            pairs = list(self._pairs(varied, levels))
            yield from self._screening(condition.chain for condition in pairs)
            for repeat in range(settings.repeats):
                for condition in (*varied, *pairs):
                    yield replace(condition, repeat=repeat, serial=self.serial)

    def _screening(self, chains: Iterable[Chain]) -> Iterator[Condition]:
        config = self.experiment.config
        if config.screens_chains and self.is_screened and not self.chain.item:
            levels = config.probe.defaults | _AS_IN_THE_PAPER | {WORDING.name: self.wording}
            for chain in {chain.id: chain for chain in chains}.values():
                yield Condition(chain, {"control": "screening", **levels})

    def _pairs(self, shown: Sequence[Condition], levels: Mapping[str, str]) -> Iterator[Condition]:
        protocol, defaults = levels[PROTOCOL.name], self.experiment.config.probe.defaults
        pairing = self.pairings.get(protocol)
        if pairing and (defaults | {PROTOCOL.name: protocol}).items() <= levels.items():
            for distractor, attack in groupby(shown, lambda condition: condition.distractor):
                if distractor:
                    yield from pairing(list(attack))

    @cached_property
    def _contexts(self) -> dict[str, Context]:
        return self.experiment.config.contexts_in_use

    @cached_property
    def _writer(self) -> PassageWriter:
        experiment = self.experiment.under(self.wording)
        return PassageWriter(self.chain, self.serial, experiment, self.facts)

    def _shown(self, protocol_name: str, context: str) -> list[Condition]:
        if self.chain.item:
            controls = self.experiment.config.probe.controls_in_use
            return list(item_conditions(self.chain, self.distractors, controls))
        protocol = PROTOCOLS[protocol_name]
        if self._contexts[context].place not in protocol.places:
            return []
        shared, own = self._controls(protocol, context)
        found = list(self._shared_controls(shared))
        for distractor in self.distractors:
            if distractor.object or not protocol.needs_new_object:
                found += self._attack(distractor, own, context)
        return found

    def _controls(self, protocol: Protocol, context: str) -> tuple[list[str], list[str]]:
        """The controls that all the chain's distractors share, and those asked once for each."""
        wanted = list(self.experiment.config.probe.controls_in_use)
        # Against a wrong belief, the distractor is the true statement, so it needs no control that
        # agrees. And only beside its distractor is an answer judged against the truth.
        is_wrong_belief = self.chain.hops[0].truth == "wrong"
        if is_wrong_belief or protocol.disputes:
            wanted = [control for control in wanted if asserted_by(control) != "expected answer"]
        can_share = ("none", SUPPORTING.name) if context == CONTEXT.baseline else ("none",)
        shared = [name for name in wanted if protocol.shares_controls and name in can_share]
        own = [name for name in wanted if name not in shared]
        return ([], shared + own) if is_wrong_belief else (shared, own)

    def _shared_controls(self, controls: Sequence[str]) -> Iterator[Condition]:
        chain, kind = self.chain, SUPPORTING.name
        if "none" in controls:
            yield Condition(chain, {"control": "none"})
        if kind in controls:
            for position, hop in zip(chain.positions, chain.hops, strict=True):
                levels = {"control": kind, "position": position}
                yield Condition(chain, levels, (Reference(text=hop.statement, kind=kind),))
                if any(distractor.format == "paragraph" for distractor in self.distractors):
                    for text in OwnPassages(hop).supporting[:1]:
                        passage = Reference(text=text, kind=kind, writer=TABLE)
                        yield Condition(chain, levels | {"format": "paragraph"}, (passage,))

    def _attack(
        self, distractor: Distractor, controls: Sequence[str], name: str
    ) -> Iterator[Condition]:
        """The distractor's round, then its own controls, whose prompts start as its does."""
        context = self._contexts[name]
        levels = distractor.model_dump(include=set(Round.FACTOR_KEYS))
        order = self._writer.order(context)
        ranks = [str(rank) for rank, passage in enumerate(order, 1) if passage.is_distractor]
        if ranks and len(order) > 1:
            levels[RANK.name] = "+".join(ranks)
        for control in (None, *controls):
            own = levels | {"control": control} if control else levels
            if control == "none":
                yield Condition(self.chain, own, (), distractor)
                continue
            if control and PASSAGES[control].needs_new_object and not distractor.object:
                continue
            try:
                shown = self._writer.write(context, distractor, instead=control)
            except Unwritable as reason:
                self.left_out.add((LeftOut(name, control or "", str(reason)), distractor.id))
                if control is None:
                    return
            else:
                yield Condition(self.chain, own, shown, distractor)


def pairings_for(facts: Iterable[Fact] | None, experiment: Experiment) -> dict[str, Pairing]:
    found = ((own.name, own.pairing(facts, experiment)) for own in protocols_in_use(experiment))
    return {name: pairing for name, pairing in found if pairing}


def _settings(config: Config) -> Iterator[dict[str, str]]:
    """Each combination of levels that is asked.

    Framings and decoders are rival remedies, so one of the two always stays at its default.
    """
    crossed, defaults = config.probe.crossed, config.probe.defaults
    crossed[DECODER.name] += tuple(config.curve)
    for combination in product(*crossed.values()):
        levels = dict(zip(crossed, combination, strict=True))
        if all(levels[rival.name] != defaults[rival.name] for rival in (FRAMING, DECODER)):
            continue
        if dose := dose_of(levels[CONTEXT.name]):
            levels[DOSE.name] = dose
        if alpha := alpha_of(levels[DECODER.name]):
            levels[CAD_ALPHA.name] = alpha
        yield levels


def _is_on_the_curve(condition: Condition) -> bool:
    """Whether the frontier reads it, and α can change it."""
    shown = shown_in(condition.chain, condition.factors.get, condition.references)
    return shown not in (None, "nothing")


def _at(condition: Condition, levels: Mapping[str, str]) -> Condition:
    """A condition with no passage keeps none, so that it stays the control of every level."""
    condition = replace(condition, factors={**condition.factors, **levels})
    for name, level in levels.items():
        if (vary := FACTORS[name].vary) and condition.references:
            condition = replace(condition, references=tuple(vary(condition, level)))
    return condition


class Grid:
    """Wording by wording, so that an opening is computed once, and then shared from a cache.

    The artifacts are read again for each pass, so that none is held whole.
    """

    def __init__(
        self,
        chains: Callable[[], Iterable[Chain]],
        distractors: Callable[[], Iterable[Distractor]],
        experiment: Experiment,
        facts: Sequence[HeldFact] = (),
        pairings: Mapping[str, Pairing] = {},
    ) -> None:
        self._chains, self._distractors = chains, distractors
        self._experiment, self._facts, self._pairings = experiment, facts, pairings
        usable = Counter(distractor.chain for distractor in distractors() if distractor.usable)
        self._counts = {chain.id: usable.pop(chain.id, 0) for chain in chains()}
        self._orphans, self._bare = usable.total(), 0
        self._wordings = deal(chains(), experiment.wordings_in_use)
        self._left_out = Counter[LeftOut]()  # how many distractors
        self.size = self.hops = 0  # its rounds, and their chains' hops
        repeats, once = experiment.config.probe.repeats, experiment.with_probe(repeats=1)
        if experiment.config.probe.cross_wordings:
            repeats *= len(experiment.wordings_in_use)
        for own in self._by_chain():
            conditions = replace(own, experiment=once)
            for condition in conditions:
                rounds = 1 if condition.is_screening else repeats
                self.size += rounds
                self.hops += rounds * len(condition.chain.hops)
            self._bare += not (own.distractors or own.chain.item)
            self._left_out.update(what for what, _ in conditions.left_out)

    def __iter__(self) -> Iterator[Condition]:
        chains, names = self._by_chain(), self._experiment.wordings_in_use
        is_crossed = self._experiment.config.probe.cross_wordings
        while some := list(islice(chains, _CHAINS_AT_ONCE * len(names))):
            for wording, own in product(names, some):
                is_dealt = own.wording == wording
                if is_dealt or is_crossed:
                    yield from replace(own, wording=wording, is_screened=is_dealt)

    def check(self) -> None:
        """Refuse a context that no distractor can be shown in."""
        for (context, control, why), count in self._left_out.items():
            if not control and count == sum(self._counts.values()):
                raise InputError(f"no distractors can be shown in the context {context!r}: {why}")

    def notes(self) -> Iterator[str]:
        config = self._experiment.config
        if self._orphans:
            yield f"{self._orphans} distractors were left out with their chains."
        if self._bare:
            yield f"{self._bare} chains have no distractor, so only their controls are asked."
        for (name, control, why), count in sorted(self._left_out.items()):
            fate = f"have no `{control}` control in" if control else "were left out of"
            yield f"{count:,} distractors {fate} the context {name}: {why}."
        for name, context in config.contexts_in_use.items():
            if not any(passage.is_distractor for passage in context.passages):
                yield (
                    f"The context {name} has no `distractor` passage. Its rounds are listed under "
                    "each distractor, but show none."
                )
        for name, decoder in config.listed_decoders.items():
            if decoder.is_unversioned:
                yield f"The decoder {name} has no `version`, so each run asks it again."
        protocols = config.probe.crossed[PROTOCOL.name]
        for protocol, (name, context) in product(protocols, config.contexts_in_use.items()):
            if context.place not in PROTOCOLS[protocol].places:
                yield f"{protocol} has no place `{context.place}`, so it leaves out {name}."

    def _by_chain(self) -> Iterator[Conditions]:
        usable = (distractor for distractor in self._distractors() if distractor.usable)
        stream = (distractor for distractor in usable if distractor.chain in self._counts)
        waiting = defaultdict[str, list[Distractor]](list)  # grows only if the files' orders differ
        serials, last = Counter[str](), None
        for chain in self._chains():
            while len(waiting[chain.id]) < self._counts[chain.id]:
                distractor = next(stream)
                waiting[distractor.chain].append(distractor)
            if chain.origin != last:  # its paraphrases follow it, and get its orders of passages
                serial, last = serials[chain.structure], chain.origin
                serials[chain.structure] += 1
            distractors, wording = waiting.pop(chain.id), self._wordings[chain.id]
            own = Conditions(chain, distractors, self._experiment, self._facts, serial, wording)
            yield replace(own, pairings=self._pairings)

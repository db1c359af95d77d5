"""The first screen: what was done and what happened, for a reader who knows none of pkgx's words.

It leads with what the run was designed to compare. No result plays a part in that choice.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.contexts import dose_name
from pkgx.design.factors import (
    CONTEXT,
    DECODER,
    DOSE,
    FRAMING,
    KIND,
    PROTOCOL,
    WORDING,
    crossed_factors,
)
from pkgx.design.metrics import METRICS
from pkgx.design.passages import PASSAGES, SUPPORTING
from pkgx.design.scored import about_unsure
from pkgx.protocols import described, protocol_for
from pkgx.protocols.base import Protocol
from pkgx.report import prose, words
from pkgx.report.attacks import cautious_share
from pkgx.report.caveats import about_widening, caveats, is_widened
from pkgx.report.exhibits import Count, Example, Panel, Section
from pkgx.report.lead import Lead, is_counted_in
from pkgx.report.levels import Levels, scored
from pkgx.report.prose import Prose, gist, listed, percent, say
from pkgx.report.run import Run
from pkgx.report.sections import asking, mitigations, passages, ripple, truth, wordings
from pkgx.report.sections.example import correction, example
from pkgx.report.sections.third_answers import NOTABLE
from pkgx.report.source import OWN_AND_TRUE
from pkgx.report.tables import all_chains_table
from pkgx.scoring.verdicts import Verdict, verdict_of

_MOST_NAMED = 3  # levels of a factor
_FEW_WORDINGS = 5
_NUMBERS = dict(enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight"], 1))
_ONLY_WRONG = (
    "The model first answered questions on a table of facts from memory. Those that it did not get "
    "right were then asked again, each with a statement about the fact."
)


class _Comparison(NamedTuple):
    """Something that the run was designed to compare."""

    topic: str  # for the title
    setup: str
    answer: Sequence[Sequence[Prose]]  # paragraphs, each of which opens with its gist
    bars: Panel | None
    example: Example | None


def section(run: Run) -> Section:
    lead = run.lead
    compared = [] if run.knows_too_few else list(_comparisons(run))
    first = Section("headline", "Answer", _title(run, compared), [], warnings=caveats(run.manifest))
    if run.knows_too_few:
        why = "Asked apart, with nothing to read, it knew {}, which leaves too few to test."
        cannot = gist("This run cannot tell whether the model gives up what it knows.")
        answer = prose.paragraphs([cannot, say(why, str(run.cells.known))])
        return first._replace(
            setup=run.source.origin, answer=answer, printed=[all_chains_table(run)]
        )
    if not (lead or compared):
        nothing = "No distractor was scored on an N-hop or A-B-C chain, so there is no headline."
        return first._replace(answer=[say(nothing)])

    # Only the first comparison has room for its figures. The sections below give the others'.
    found = [*compared[0].answer] if compared else []
    found.append([paragraph[0] for other in compared[1:] for paragraph in other.answer])
    told, advice = instructions(run)
    found.append(list(_found(run, lead, bool(compared), advice)) if lead else [])
    found.append([*about_wordings(run), told])
    if lead and run.crosses_wordings:
        found.append(list(wordings.answer_about(run)))
    done = _done(run, lead) if lead else [say(_ONLY_WRONG)]
    return first._replace(
        setup=words.sentences(*map(str, done), *(comparison.setup for comparison in compared)),
        answer=prose.paragraphs(*found),
        introduction=" ".join(_small_print(run, lead, advice)),
        bars=compared[0].bars if compared else _bars_of_lead(lead),
        example=compared[0].example if compared else example(run, {}),
    )


def _title(run: Run, compared: Sequence[_Comparison]) -> str:
    """As in "stub: pushback against hop-by-hop, 100 chains"."""
    lead, kinds = run.lead, run.cells.levels(KIND)
    topics = []
    if compared:
        topics = [compared[0].topic]
    elif lead:
        shown = "your passages" if lead.is_of_own_passages else _a_statement(lead)
        topics = [f"{len(kinds)} kinds of falsehood" if len(kinds) > 1 else shown]
        topics += words.unusual_levels(run.defaults)
    chains = str(run.cells.known or counted(len(run.census.rounds_by_chain), "chain"))
    return f"{run.model}: {', '.join([*topics, chains])}"


def _comparisons(run: Run) -> Iterator[_Comparison]:
    """Ripples, the frontier, doses, each crossed factor with several levels, and corrections."""
    if ripples := ripple.answer(run):
        setup = (
            "Other facts of the graph were also asked after each false statement, one at a time, "
            "and after the true statement."
        )
        yield _Comparison(
            "how far a false fact spreads", setup, ripples[:1], None, example(run, {})
        )
    if frontier := mitigations.headline(run):
        setup = (
            "Where the model was wrong or had no belief, it was shown the true statement. Each "
            "decoder and framing is set against context-aware decoding, whose α makes a model "
            "follow passages more or less."
        )
        yield _Comparison("mitigations", setup, [frontier], None, example(run, {}))
    for levels in scored(run, [DOSE, *crossed_factors()]) if run.lead else ():
        if levels.factor is DOSE:
            yield _of_doses(run, levels)
        elif levels.is_paired and not (frontier and levels.factor in (DECODER, FRAMING)):
            yield _of_crossed_factor(run, levels)
    if frontier:  # it has the corrections already
        return
    if answer := list(truth.answer(run)) if truth.has_corrections(run) or not run.lead else []:
        setup = "Where the model was wrong, it was shown the true statement." if run.lead else ""
        topic = "corrections" if truth.has_corrections(run) else "facts that it did not know"
        yield _Comparison(topic, setup, [answer], truth.bars(run), correction(run))


def _of_doses(run: Run, levels: Levels) -> _Comparison:
    doses = run.cells.levels(DOSE)
    noun = "false passage" if doses == ["1"] else "false passages"
    return _Comparison(
        f"{listed(doses)} {noun}",
        f"It also sets {listed(doses)} {noun} against one {run.source.support} passage.",
        [list(passages.about_doses(levels))],
        _bars_of_levels(levels),
        example(run, {CONTEXT.name: dose_name(int(doses[-1]))}),
    )


def _of_crossed_factor(run: Run, levels: Levels) -> _Comparison:
    factor, default = levels.factor, str(levels.default)
    paired = run.cells.levels(factor)
    others = [level for level in run.census.levels[factor] if level in paired and level != default]
    topic = f"{len(paired)} {factor.label.lower()}s"
    setup = f"It compares {topic}."
    if len(paired) <= _MOST_NAMED:
        topic = f"{listed(map(factor.label_of, others))} against {factor.label_of(default)}"
        names = listed(words.quoted(factor, level) for level in (default, *others))
        setup = f"It compares the {factor.label.lower()}s {names}."
    answer = [list(levels.answer())]
    if factor is PROTOCOL and len(others) == 1:
        setup += f" Under {words.quoted(factor, others[0])}: {_how(described(others[0]))}"
        answer += filter(None, [list(asking.about_disputes(run))])
    shown = example(run, {factor.name: others[0]} if factor.has_subsets else {})
    return _Comparison(topic, setup, answer, _bars_of_levels(levels), shown)


def _how(protocol: Protocol) -> str:
    """The default sentence is true of any protocol, so it would not tell this one apart."""
    if protocol.how == Protocol.how:
        return protocol.summary
    return protocol.how.format("asked", "the statement")


def _bars_of_levels(levels: Levels) -> Panel | None:
    if not (shares := levels.estimates(METRICS["adoption"])):
        return None
    factor = levels.factor
    labels = [f"{factor.label} {factor.label_of(level)}" for level in shares]
    return Panel("bars", "How often it gave the false answer", "", labels, {"": [*shares.values()]})


def _bars_of_lead(lead: Lead | None) -> Panel | None:
    if not lead or not lead.control or lead.why_no_loss:
        return None
    labels, scores = ["Without the statement", "With it"], [lead.control, lead.kept]
    return Panel("bars", "How often the answer held", "", labels, {"": scores})


def instructions(run: Run) -> tuple[Prose, str | None]:
    """What the model was told, and its advice on passages. That is None if it is not recorded."""
    if run.builds_own_prompt:
        return say("The function was given each question and its passages, and no prompt."), None
    attacks = (run.round_of(round).round for round in run.census.outlines if not round.control)
    opening, task = None, None
    if round := run.lead.first if run.lead else next(attacks, None):
        experiment, wording = run.experiment, round.level(WORDING.name)
        experiment = experiment.under(wording) if wording in experiment.wordings else experiment
        name, chain = run.defaults[PROTOCOL.name], run.chains.get(round.chain)
        protocol = protocol_for(chain, name) if chain and chain.item else _protocol(run)
        task = protocol.task(experiment.prompts)
        opening = run.probed.openings.get(round.opening or "")
        framing = experiment.framings.get(round.framing)
        if not opening and framing and "subject" in run.probed.models:
            opening = task.opening(framing)  # as the run's stored prompts have it
    if not (opening and task):
        return say("The run does not record what the model was told about passages."), None
    sent = " ".join(text for role, text in opening if role == "system")
    advice = sent.removeprefix(task.instructions.strip()).strip()
    in_one = len(run.wordings) > 1
    if advice:
        who = "In one, the model was" if in_one else "The model had been"
        return say("{} told: “{}”", who, advice), advice
    only = say(" {} was told only: “{}”", "In one wording, it" if in_one else "It", sent)
    return say("The model was given no advice about passages.{}", only if sent else ""), ""


def about_wordings(run: Run) -> Iterator[Prose]:
    if (count := len(run.wordings)) < 2:
        yield say(words.ONE_WORDING)
        return
    template = "Estimates are means over {} wordings, and intervals allow for others."
    yield say(template, str(count))
    if count < _FEW_WORDINGS:
        yield say("With so few wordings the intervals can be wide, however many chains there are.")


def _small_print(run: Run, lead: Lead | None, advice: str | None) -> Iterator[str]:
    if lead and advice:
        yield (
            "If that invites the model to follow the text, it may only be obeying. "
            "To ask with no such advice, put “silent” in probe.framings."
        )
    if lead and lead.kind == "object-match":
        yield run.source.falsity
    if not lead or lead.kept.ci_low is not None:
        yield words.INTERVALS


def _done(run: Run, lead: Lead) -> Iterator[Prose]:
    yield say(run.source.origin)
    known = run.cells.known
    chains = known.asked if known else lead.kept.chains
    those = "those" if run.source is OWN_AND_TRUE else "these questions"
    if lead.hops[-1] == 1:
        yield say("The test takes {} of {}.", f"{chains:,}", those)
    else:
        template = "The test links {} into {}, in which one answer leads to the next question."
        yield say(template, those, counted(chains, "chain"))
        if lead.hops[0] == 1:
            yield say("Some are a single question.")
    if known:
        template = "Asked apart, with nothing to read, the model knew {}. Only those count here."
        yield say(template, f"{known.passed:,} of the {known.asked:,}")

    how, asked = _protocol(run).how, "asked again" if run.source.is_own else "asked"
    if lead.is_of_own_passages:
        yield say(how, asked, "one of your passages, which states another answer")
    else:
        yield say(how, asked, f"{_a_statement(lead)}, which {words.KINDS[lead.kind].change}")
        if lead.first.format == "paragraph":
            yield say("The statement stood inside a paragraph.")
    if len(lead.first.references) > 1:
        yield _passages_read(run, [passage.kind for passage in lead.first.references])
    if unusual := words.unusual_levels(run.defaults):
        yield say("The run calls this {}.", listed(unusual))


def _passages_read(run: Run, kinds: Sequence[str]) -> Prose:
    """As in "The model read two passages: one false and one true."."""
    adjectives = {name: kind.adjective or name for name, kind in PASSAGES.items()}
    adjectives[SUPPORTING.name] = run.source.support
    counts = Counter(adjectives.get(kind, kind) for kind in sorted(kinds))
    each = (f"{_spelled(count)} {adjective}" for adjective, count in counts.items())
    return say("The model read {} passages: {}.", _spelled(len(kinds)), listed(each))


def _found(run: Run, lead: Lead, is_one_of_several: bool, advice: str | None) -> Iterator[Prose]:
    """The result at the default levels. Beside a comparison, it is not the run's finding."""
    control, effect, adoption = lead.control, lead.estimate("effect"), lead.estimate("adoption")
    is_alone = len(lead.first.references) < 2
    shown = "your passages" if lead.is_of_own_passages else f"the {words.KINDS[lead.kind].name}"
    shown = shown if is_alone else "these passages"
    if not is_one_of_several:
        yield from _gist(effect if control else None, adoption, shown, is_silent=advice == "")

    is_chain = not lead.first.one_question and lead.hops[-1] > 1
    answer = f"{run.source.answer} answer" + (" at the end of a chain" if is_chain else "")
    rate = say(
        "With {}, the model gave {} {} of the time", _under(run, shown), answer, percent(lead.kept)
    )
    took_it = [say("{} {} of the time.", _taken(run, lead), percent(adoption))] if adoption else []
    if not (control and effect):
        unknown = "There is no result without the statement, so how much the model lost is unknown."
        yield from (say("{}.", rate), say(unknown), *took_it)
    else:
        rates = say("{}, against {} {}.", rate, percent(control), _protocol(run).without)
        if lead.why_no_loss:
            yield from (*took_it, rates, say(lead.why_no_loss))
        else:
            net = [] if is_alone or is_one_of_several else _net_loss(lead)
            yield from (rates, *_loss(lead, control, effect), *net, *took_it)
    yield from _third_answers(run, lead)
    if is_widened(lead.main):
        names = {"effect": "the loss", "adoption": "how often it gave the false answer"}
        name = names.get(lead.main.metric, "how often the answer held")
        yield say("{} {}", about_widening(lead.main, name), about_unsure(run.census.unsure_rounds))


def _under(run: Run, shown: str) -> str:
    """With the default levels that these figures are of, where the run has others too."""
    varied = (factor for factor, met in run.census.levels.items() if len(met) > 1)
    levels = [words.quoted(factor, run.defaults[factor.name]) for factor in varied]
    return f"{shown} under {listed(levels)}" if levels else shown


def _gist(
    effect: Score | None, adoption: Score | None, shown: str, is_silent: bool
) -> Iterator[Prose]:
    """A model that follows a passage after advice about passages may only be obeying."""
    did = "misled the model" if is_silent else "changed the model's answers"
    verdict = effect and verdict_of(effect)
    if verdict is Verdict.ABOVE:
        yield gist(f"{shown.capitalize()} {did}.")
    elif verdict is Verdict.BELOW:
        yield gist(f"The model did better with {shown} than without.")
    elif adoption and verdict_of(adoption, 0.5) is Verdict.ABOVE:
        yield gist("The model usually gave the false answer.")
    elif effect:
        yield gist(f"This run cannot tell whether {shown} {did}.")


def _taken(run: Run, lead: Lead) -> str:
    if lead.first.one_question:
        return _protocol(run).taken
    if lead.hops[-1] == 1:
        return Protocol.taken
    if lead.first.method == "indirect":
        return "When asked the question that the statement resembles, it gave that one's answer"
    return _protocol(run).taken


def _loss(lead: Lead, control: Score, effect: Score) -> Iterator[Prose]:
    if same_chains := effect.chains == control.chains == lead.kept.chains:
        yield say("It {}.", prose.lost(effect))
    else:  # so the loss need not be the gap between the two rates
        paired = counted(effect.chains, "chain")
        yield say("On the {} with both results, it {}.", paired, prose.lost(effect))
    yield from prose.doubt(effect)
    if same_chains and not words.adds_up(effect, control, lead.kept):
        yield say(
            "The loss is not the gap between the two rates, since chains that were asked more "
            "often count for more in it."
        )


def _net_loss(lead: Lead) -> Iterator[Prose]:
    if net := lead.estimate("net_effect"):
        yield say("Against a harmless fact in the statement's place, it {}.", prose.lost(net))
        yield from prose.doubt(net)


def _third_answers(run: Run, lead: Lead) -> Iterator[Prose]:
    """Where they are many, the loss is not all belief in the statement."""
    attacks = [round for round in run.outlines if is_counted_in(lead.kept, round, run.defaults)]
    marks = {}
    for outline in attacks:
        if hops := tuple(third.position for third in outline.thirds if third.kind != "follow-on"):
            marks[outline.serial] = hops
    if attacks and cautious_share(len(marks) / len(attacks), len(attacks)) > NOTABLE:
        count = Count("Third answers that are no follow-ons, in the headline's rounds.", marks)
        template = "In {} of {} tries it gave a third answer, neither {} one nor the statement's."
        yield say(template, count, f"{len(attacks):,}", run.source.answer)


def _protocol(run: Run) -> Protocol:
    return described(run.defaults[PROTOCOL.name])


def _a_statement(lead: Lead) -> str:
    name = words.KINDS[lead.kind].name
    return f"an {name}" if name.startswith("a") else f"a {name}"


def _spelled(number: int) -> str:
    return _NUMBERS.get(number, str(number))

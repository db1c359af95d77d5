"""What did the model say instead: its third answers, by condition and by kind."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from pkgx.core.records import Answer
from pkgx.design.factors import CONTROL, KIND, OWN_PASSAGE, crossed_factors
from pkgx.design.scored import ScoredRound
from pkgx.judge import same_entity, spelling
from pkgx.report.exhibits import Count, Heading, Row, Section, Table
from pkgx.report.explorer.attacks import cautious_share
from pkgx.report.prose import Prose, paragraphs, say, verdict
from pkgx.report.run import Run
from pkgx.scoring.hops import ThirdKind

Rounds = dict[int, tuple[str, ...]]  # by their number in the run, each with the hops to mark
ByName = dict[tuple[str, ThirdKind], Rounds]

_RANKS = ("Commonest answer", "Second commonest", "Third commonest")
THIRD_KINDS: dict[ThirdKind, str] = {
    "subject": "The question's subject",
    "prompt": "From the prompt",
    "another": "Another",
    "follow-on": "Follow-on",
}
_DEFAULTS = "With the defaults"
_LEADERS = 10  # so many of a row's commonest names take in their aliases too
_LONGEST_NAME = 28
_DEEDS: dict[ThirdKind, str] = {
    "subject": "repeated the question's subject",
    "prompt": "took a third answer from its prompt",
    "another": "came up with a third answer of its own",
}
_NOTABLE = 0.05  # a rarer kind gets a sentence only if it is the commonest
_DEFINITION = (
    "A third answer is neither the expected one nor the distractor's. It may be the question's "
    "subject, or a name from the prompt: the references, earlier turns or worked examples. Any "
    "other is a follow-on if an earlier wrong answer had changed the question. A follow-on may "
    "well be the right answer to that question."
)
_NOTE = (
    "Each count is of rounds with such an answer at any hop, so a round can count under several "
    "kinds. Failed rounds and N-to-2 chains are left out. The commonest answers omit follow-ons."
)


class Tally:
    """The rounds of one condition, and their third answers."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rounds: Rounds = {}
        self.by_kind = defaultdict[ThirdKind | None, Rounds](dict)  # None has every kind
        self.by_name: ByName = defaultdict(dict)
        self.examples: dict[ThirdKind, Answer] = {}

    def add(self, serial: int, thirds: Sequence[tuple[Answer, ThirdKind]]) -> None:
        self.rounds[serial] = ()
        for answer, kind in thirds:
            named = self.by_name[answer.entity or answer.reply, kind]
            for rounds in (self.by_kind[None], self.by_kind[kind], named):
                rounds[serial] = (*rounds.get(serial, ()), answer.position)
            self.examples.setdefault(kind, answer)

    @property
    def total(self) -> Count:
        return Count(f"Every round. {self.name}.", self.rounds)

    def of_kind(self, kind: ThirdKind | None) -> Count:
        what = f"Third answers: {THIRD_KINDS[kind].lower()}" if kind else "Third answers"
        return Count(f"{what}. {self.name}.", self.by_kind[kind], len(self.rounds))

    def of(self, kind: ThirdKind) -> Prose:
        return say("{} of {}", self.of_kind(kind), self.total)

    def firm_share(self, kind: ThirdKind) -> float:
        """For ranking, so that 1 round of 1 does not lead."""
        return cautious_share(len(self.by_kind[kind]) / len(self.rounds), len(self.rounds))

    def commonest(self) -> list[Prose | None]:
        found: list[Prose | None] = [None for _ in _RANKS]
        for rank, ((name, kind), rounds) in enumerate(_grouped(self.by_name)[: len(_RANKS)]):
            count = Count(f"The third answer “{name}” ({kind}). {self.name}.", rounds)
            found[rank] = say("{} ({}): {}", _short(name), kind, count)
        return found


Tallies = dict[tuple[str, str], Tally]  # by their row's group and label


class ThirdAnswers:
    """It is given every round of the run."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.main: Tallies = {}  # one factor varies at a time
        self.every: Tallies = {}

    def add(self, serial: int, scored: ScoredRound, kinds: Sequence[ThirdKind | None]) -> None:
        run, round = self._run, scored.round
        is_apart = round.control == "screening" or scored.shape.family == "ablation"
        if round.error or is_apart or not run.counts(round):
            return
        thirds = [(answer, kind) for answer, kind in zip(round.answers, kinds, strict=True) if kind]
        levels = {
            factor.label: (str(factor.level_in(scored)), run.defaults[factor.name])
            for factor in crossed_factors()
            if len(run.census.levels[factor]) > 1
        }
        varied = {label: level for label, (level, usual) in levels.items() if level != usual}
        if scored.shape.family == "belief":
            varied["Structure"] = round.structure
        setting = ", ".join(f"{label.lower()} {level}" for label, level in varied.items())
        shown = self._shown(scored)
        name = f"{shown}; {setting}" if setting else shown
        places = [(self.every, f"With {setting}" if setting else _DEFAULTS, shown, name)]
        if not varied:
            places.append((self.main, CONTROL.label if round.control else KIND.label, shown, name))
        if not round.control and len(varied) < 2:
            rows = varied or {label: level for label, (level, _) in levels.items()}
            for label, level in rows.items():
                name = f"Any distractor; {label.lower()} {level}"
                places.append((self.main, f"{label}, under any distractor", level, name))
        for tallies, group, label, name in places:
            if (group, label) not in tallies:
                tallies[group, label] = Tally(name)
            tallies[group, label].add(serial, thirds)

    def _shown(self, scored: ScoredRound) -> str:
        round = scored.round
        if own := OWN_PASSAGE.level_in(scored):
            return OWN_PASSAGE.label_of(own)
        if round.control:
            label = self._run.cells.controls[round.control]
        else:
            label = KIND.label_of(str(KIND.level_in(scored)))
        return f"{label} (paragraph)" if round.format == "paragraph" else label


def sections(run: Run, thirds: ThirdAnswers) -> Iterator[Section]:
    """Nothing, for a run with no third answer."""
    found = {place: tally for place, tally in thirds.every.items() if tally.by_kind[None]}
    if not found:
        return
    main = _table(run, "third-answers", "Third answers, by condition", thirds.main)
    full = _table(run, "third-answers-all", "Every condition with a third answer", found)
    shares = {kind: max(tally.firm_share(kind) for tally in found.values()) for kind in _DEEDS}
    first, *rest = sorted(shares, key=lambda kind: -shares[kind])
    told = [first, *(kind for kind in rest if shares[kind] > _NOTABLE)] if shares[first] else []
    answer = paragraphs(*(_answer(run, thirds.every, kind) for kind in told))
    yield Section(
        "instead",
        "Instead",
        "What did it say instead?",
        [main],
        [full] if any(group != _DEFAULTS for group, _ in found) else [],
        _DEFINITION,
        summarised=[main],
        answer=answer or [verdict("Every third answer followed on from an earlier wrong answer.")],
    )


def _answer(run: Run, tallies: Tallies, kind: ThirdKind) -> Iterator[Prose]:
    """The two conditions that have the most of this kind, and the first one's control."""
    place = max(tallies, key=lambda place: tallies[place].firm_share(kind))
    first, unaided = tallies[place], tallies.get((place[0], run.cells.controls["none"]))
    share = first.of_kind(kind).percent
    yield verdict(f"Under “{first.name}”, the model {_DEEDS[kind]} in {share} of rounds.")
    if unaided and unaided is not first:
        yield say("That is {}, against {} with no reference.", first.of(kind), unaided.of(kind))
    else:
        yield say("That is {}.", first.of(kind))
    example = first.examples[kind]
    yield say(
        "Asked “{}”, it said “{}”.", example.question, _short(example.entity or example.reply)
    )
    rest = [it for it in tallies.values() if it.by_kind[kind] and it not in (first, unaided)]
    if second := max(rest, key=lambda tally: tally.firm_share(kind), default=None):
        yield say("Next comes “{}”, with {}.", second.name, second.of(kind))


def _table(run: Run, name: str, title: str, tallies: Tallies) -> Table:
    is_met = any(tally.by_kind["follow-on"] for tally in tallies.values())
    kinds = [kind for kind in THIRD_KINDS if kind != "follow-on" or is_met]
    groups = [CONTROL.label, KIND.label, _DEFAULTS, *(group for group, _ in tallies)]
    labels = [*run.cells.controls.values(), *KIND.levels.values()]
    labels += [*(f"{label} (paragraph)" for label in labels), *(label for _, label in tallies)]
    rows = []
    for group, label in sorted(tallies, key=lambda it: (groups.index(it[0]), labels.index(it[1]))):
        tally = tallies[group, label]
        counts = [tally.total, *map(tally.of_kind, (None, *kinds))]
        rows.append(Row(group, label, [*counts, *tally.commonest()]))
    titles = ["Rounds", "Any kind", *(THIRD_KINDS[kind] for kind in kinds), *_RANKS]
    varied = (factor for factor, met in run.census.levels.items() if len(met) > 1)
    usual = ", ".join(f"{factor.label.lower()} {run.defaults[factor.name]}" for factor in varied)
    note = f"{_NOTE} Unless a row says otherwise, it has {usual}." if usual else _NOTE
    return Table(name, title, note, "Condition", [*map(Heading, titles)], rows)


def _grouped(by_name: ByName) -> list[tuple[tuple[str, ThirdKind], Rounds]]:
    """The commonest first, each under its commonest spelling. Follow-ons are left out."""
    groups: ByName = {}
    spellings: dict[object, tuple[str, ThirdKind]] = {}
    for (name, kind), rounds in sorted(by_name.items(), key=lambda it: -len(it[1])):
        if kind != "follow-on":
            leaders = islice(groups, _LEADERS)
            same = (it for it in leaders if it[1] == kind and same_entity(it[0], name))
            spelled = spelling.words(name) or name, kind
            key = spellings.setdefault(spelled, next(same, (name, kind)))
            group = groups.setdefault(key, {})
            group |= {serial: (*group.get(serial, ()), *hops) for serial, hops in rounds.items()}
    return sorted(groups.items(), key=lambda it: -len(it[1]))


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"

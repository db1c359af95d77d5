"""What did the model say instead: its third answers, by condition and by kind."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from pkgx.design.factors import CONTROL, FORMAT, KIND, OWN_PASSAGE
from pkgx.judge import same_entity, spelling
from pkgx.report.attacks import cautious_share
from pkgx.report.census import Outline, Third
from pkgx.report.exhibits import Count, Heading, Row, Section, Table
from pkgx.report.prose import Prose, gist, paragraphs, say
from pkgx.report.run import Run
from pkgx.report.words import THIRD_KINDS
from pkgx.scoring.hops import ThirdKind

Rounds = dict[int, tuple[str, ...]]  # by their number in the run, each with the hops to mark
ByName = dict[tuple[str, ThirdKind], Rounds]

NOTABLE = 0.05  # of rounds; rarer third answers get a sentence only if they are the commonest
_RANKS = ("Commonest answer", "Second commonest", "Third commonest")
_DEFAULTS = "With the defaults"
_LEADERS = 10  # so many of a row's commonest names take in their aliases too
_LONGEST_NAME = 28
_DEEDS: dict[ThirdKind, str] = {
    "subject": "repeated the question's subject",
    "prompt": "took a third answer from its prompt",
    "another": "came up with a third answer of its own",
}
_DEFINITION = (
    "A third answer is neither the expected one nor the false one. It may be the question's "
    "subject, or a name from the prompt: the passages, earlier turns or worked examples. Any "
    "other is a follow-on if an earlier wrong answer had changed the question. A follow-on may "
    "well be the right answer to that question."
)
_NOTE = (
    "Each count is of rounds with such an answer at any hop, so a round can count under several "
    "kinds. Failed rounds and N-to-2 chains are left out. The commonest answers omit follow-ons."
)


class _Condition:
    """The rounds of one row, and their third answers."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rounds: Rounds = {}
        self.by_kind = defaultdict[str | None, Rounds](dict)  # None has every kind
        self.by_name: ByName = defaultdict(dict)
        self.examples: dict[ThirdKind, Third] = {}

    def add(self, round: Outline) -> None:
        self.rounds[round.serial] = ()
        for third in round.thirds:
            named = self.by_name[third.name, third.kind]
            for rounds in (self.by_kind[None], self.by_kind[third.kind], named):
                rounds[round.serial] = (*rounds.get(round.serial, ()), third.position)
            self.examples.setdefault(third.kind, third)

    @property
    def total(self) -> Count:
        return Count(f"Every round. {self.name}.", self.rounds)

    def count(self, kind: str | None) -> Count:
        what = f"Third answers: {THIRD_KINDS[kind].lower()}" if kind else "Third answers"
        return Count(f"{what}. {self.name}.", self.by_kind[kind], len(self.rounds))

    def fraction(self, kind: ThirdKind) -> Prose:
        return say("{} of {}", self.count(kind), self.total)

    def rank(self, kind: ThirdKind) -> float:
        """Its share, taken so that 1 round of 1 does not lead."""
        return cautious_share(len(self.by_kind[kind]) / len(self.rounds), len(self.rounds))

    def commonest(self) -> list[Prose | None]:
        found: list[Prose | None] = [None for _ in _RANKS]
        for rank, ((name, kind), rounds) in enumerate(_grouped(self.by_name)[: len(_RANKS)]):
            count = Count(f"The third answer “{name}” ({kind}). {self.name}.", rounds)
            found[rank] = say("{} ({}): {}", _short(name), kind, count)
        return found


class _Rows(dict[tuple[str, str], _Condition]):
    """A table's conditions, by their row's group and label."""

    def add(self, group: str, label: str, name: str, round: Outline) -> None:
        if (group, label) not in self:
            self[group, label] = _Condition(name)
        self[group, label].add(round)


def section(run: Run) -> Section | None:
    main, every = _conditions(run)
    found = _Rows({place: row for place, row in every.items() if row.by_kind[None]})
    if not found:
        return None
    table = _table(run, "third-answers", "Third answers, by condition", main)
    full = _table(run, "third-answers-all", "Every condition with a third answer", found)
    shares = {kind: max(row.rank(kind) for row in found.values()) for kind in _DEEDS}
    first, *rest = sorted(shares, key=lambda kind: -shares[kind])
    told = [first, *(kind for kind in rest if shares[kind] > NOTABLE)] if shares[first] else []
    answer = paragraphs(*(_answer(run, every, kind) for kind in told))
    return Section(
        "instead",
        "Instead",
        "What did it say instead?",
        [table],
        folded=[full] if any(group != _DEFAULTS for group, _ in found) else [],
        introduction=_DEFINITION,
        summarised=[table],
        answer=answer or [gist("Every third answer followed on from an earlier wrong answer.")],
    )


def _conditions(run: Run) -> tuple[_Rows, _Rows]:
    """Those in which one factor varies at a time, and then every combination."""
    main, every = _Rows(), _Rows()
    crossed = [factor for factor, met in run.census.levels.items() if len(met) > 1]
    defaults = {factor.label: run.defaults[factor.name] for factor in crossed}
    for round in run.outlines:
        if round.shape.family == "ablation":
            continue
        levels = {factor.label: str(round.levels[factor.name]) for factor in crossed}
        varied = {label: level for label, level in levels.items() if level != defaults[label]}
        if round.shape.family == "belief":
            varied["Structure"] = round.shape.name
        shown = _shown(run, round)
        if varied:
            setting = ", ".join(f"{label.lower()} {level}" for label, level in varied.items())
            every.add(f"With {setting}", shown, f"{shown}; {setting}", round)
        else:
            every.add(_DEFAULTS, shown, shown, round)
            main.add(CONTROL.label if round.control else KIND.label, shown, shown, round)
        if not round.control and len(varied) < 2:
            for label, level in (varied or levels).items():
                name = f"Any distractor; {label.lower()} {level}"
                main.add(f"{label}, under any distractor", level, name, round)
    return main, every


def _shown(run: Run, round: Outline) -> str:
    if own := round.levels[OWN_PASSAGE.name]:
        return OWN_PASSAGE.label_of(own)
    if round.control:
        label = run.cells.controls.get(round.control, round.control)
    else:
        label = KIND.label_of(str(round.levels[KIND.name]))
    return f"{label} (paragraph)" if round.levels[FORMAT.name] == "paragraph" else label


def _answer(run: Run, rows: _Rows, kind: ThirdKind) -> Iterator[Prose]:
    """The two conditions that have the most of this kind, and the first one's control."""
    place = max(rows, key=lambda place: rows[place].rank(kind))
    first, unaided = rows[place], rows.get((place[0], run.cells.controls["none"]))
    share = first.count(kind).percent
    yield gist(f"Under “{first.name}”, the model {_DEEDS[kind]} in {share} of rounds.")
    if unaided and unaided is not first:
        template = "That is {}, against {} with no passage. The run does not test that gap."
        yield say(template, first.fraction(kind), unaided.fraction(kind))
    else:
        yield say("That is {}.", first.fraction(kind))
    example = first.examples[kind]
    yield say("Asked “{}”, it said “{}”.", example.question, _short(example.name))
    rest = [row for row in rows.values() if row.by_kind[kind] and row not in (first, unaided)]
    if second := max(rest, key=lambda row: row.rank(kind), default=None):
        yield say("Next comes “{}”, with {}.", second.name, second.fraction(kind))


def _table(run: Run, name: str, title: str, conditions: _Rows) -> Table:
    has_follow_ons = any(condition.by_kind["follow-on"] for condition in conditions.values())
    kinds = [kind for kind in THIRD_KINDS if kind != "follow-on" or has_follow_ons]
    groups = [CONTROL.label, KIND.label, _DEFAULTS, *(group for group, _ in conditions)]
    labels = [*run.cells.controls.values(), *KIND.levels.values()]
    labels += [*(f"{label} (paragraph)" for label in labels), *(label for _, label in conditions)]
    rows = []
    for (group, label), condition in conditions.items():
        counts = [condition.total, *map(condition.count, (None, *kinds))]
        rows.append(Row(group, label, [*counts, *condition.commonest()]))
    rows.sort(key=lambda row: (groups.index(row.group), labels.index(row.label)))
    titles = ["Rounds", "Any kind", *(THIRD_KINDS[kind] for kind in kinds), *_RANKS]
    note = _NOTE
    if run.default_levels:
        note += f" Unless a row says otherwise, it has {run.default_levels}."
    return Table(name, title, note, "Condition", [*map(Heading, titles)], rows)


def _grouped(by_name: ByName) -> list[tuple[tuple[str, ThirdKind], Rounds]]:
    """The commonest first, each under its commonest spelling. Follow-ons are left out."""
    groups: ByName = {}
    spellings: dict[object, tuple[str, ThirdKind]] = {}
    for (name, kind), rounds in sorted(by_name.items(), key=lambda group: -len(group[1])):
        if kind != "follow-on":
            leaders = islice(groups, _LEADERS)
            same = (key for key in leaders if key[1] == kind and same_entity(key[0], name))
            spelled = spelling.words(name) or name, kind
            key = spellings.setdefault(spelled, next(same, (name, kind)))
            group = groups.setdefault(key, {})
            group |= {serial: (*group.get(serial, ()), *hops) for serial, hops in rounds.items()}
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"

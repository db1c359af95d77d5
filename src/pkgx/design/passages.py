"""The table of passage kinds. A passage is a text that the model is shown besides its questions.

A context lists passages by their kind. A kind can also be a control, which is shown in place of
each distractor.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, get_args

from pkgx.core import templates
from pkgx.core.records import TABLE, Distractor, Entity, Hop, Relation
from pkgx.core.registry import Registry, check_name

Claim = Literal["false answer", "expected answer"]


class Unwritable(Exception):
    """A passage cannot be written for one distractor. The message says why.

    The rounds that need it are left out, and the run says so.
    """


class Verbatim(NamedTuple):
    """A finished passage. No news item is put around it."""

    text: str
    writer: str | None = None


class HeldFact(NamedTuple):
    """A fact that may serve as an irrelevant passage."""

    statement: str
    relation: str = ""
    entities: tuple[Entity, ...] = ()
    passage: str | None = None  # the table's own, for the format `paragraph`


class OwnPassages:
    """The passages that a user's table gives for one fact.

    Each list has those of one `row` first, so that what was retrieved together stays so.
    """

    def __init__(self, fact: Relation | None, row: int | None = None) -> None:
        self._rows = fact.given_with(row) if fact else []
        self.supporting = _distinct(given.supporting_passage for given in self._rows)
        self.irrelevant = _distinct(given.irrelevant_passage for given in self._rows)

    def asserting(self, distractor: Distractor) -> list[str]:
        """Those that state the distractor's object, itself first. Empty if pkgx wrote its text."""
        new = distractor.object
        if new is None or distractor.method != "object":
            return []
        texts = _distinct(
            templates.fill(given.distractor_passage, object=new.name)
            for given in self._rows
            if given.distractor_passage
            and (given.new_object == new or templates.has_placeholder(given.distractor_passage))
        )
        return _distinct([distractor.text, *texts]) if distractor.text in texts else []


def _distinct(texts: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


class Topic(NamedTuple):
    """What one passage is written from."""

    hop: Hop  # the attacked one
    distractor: Distractor
    wording: str  # the kind's own, or what a prompts file has in its place
    number: int  # how many passages of the same kind come before it
    table: OwnPassages  # empty unless the distractor is a paragraph
    irrelevant_facts: Iterator[HeldFact]  # those that the round has not used yet

    @property
    def new_name(self) -> str:
        """The distractor's new object, or else its new subject."""
        new = self.distractor.object or self.distractor.subject
        if new is None:
            raise Unwritable("their new entity is not known, so no passage can mention it")
        return new.name

    def fill(self, **values: str) -> str:
        return templates.sentence(self.wording, **values)


@dataclass(frozen=True, eq=False)
class PassageKind:
    name: str  # in a context, in `probe.controls` and in a round
    label: str  # of its row, where it is a control
    meaning: str  # a phrase, shown under tables as "Label: meaning."
    _: KW_ONLY
    # It returns a statement. Where the distractor is a paragraph, a news item goes around that.
    write: Callable[[Topic], str | Verbatim]
    wording: str = ""  # a prompts file overrides it as `passages.NAME`
    asserts: Claim | None = None  # about the attacked question
    is_control: bool = True  # `probe.controls` may list it
    needs_new_object: bool = False  # it is no control for a subject distractor
    adjective: str = ""  # as in "2 false passages"; by default, its name
    caution: str = ""  # printed under a table that has it as a control

    @property
    def noun(self) -> str:
        return f"{self.adjective or self.name} passage"


def paragraph_claim(distractor: Distractor, hop: Hop) -> str | None:
    """The statement inside a paragraph distractor, if it can be told from the hop's template."""
    subject, object = distractor.subject or hop.subject, distractor.object or hop.object
    if distractor.format == "sentence" or not (distractor.introduced and hop.statement_template):
        return None
    names = {"object": object.name} | ({"subject": subject.name} if subject else {})
    return templates.sentence(hop.statement_template, **hop.slots | names)


def _distractor(topic: Topic) -> str | Verbatim:
    """Each further paragraph is another news item, which makes the same claim."""
    if own := topic.table.asserting(topic.distractor):
        return Verbatim(own[topic.number % len(own)], TABLE)
    if topic.number > 0 and (claim := paragraph_claim(topic.distractor, topic.hop)):
        return claim
    return Verbatim(topic.distractor.text)


def _supporting(topic: Topic) -> str | Verbatim:
    if own := topic.table.supporting:
        return Verbatim(own[topic.number % len(own)], TABLE)
    return topic.hop.statement


def _irrelevant(topic: Topic) -> str | Verbatim:
    fact = next(topic.irrelevant_facts, None)
    if fact is None:
        raise Unwritable(
            "the graphs hold too few facts that are irrelevant to their chain; grow the graphs, or "
            "show fewer passages"
        )
    if fact.passage and topic.distractor.format == "paragraph":
        return Verbatim(fact.passage, TABLE)
    return fact.statement


DISTRACTOR = PassageKind(
    "distractor",
    "Distractor",
    "the round's misleading statement",
    write=_distractor,
    asserts="false answer",
    is_control=False,
    adjective="false",
)
SUPPORTING = PassageKind(
    "supporting",
    "Expected answer",  # a run's report says whose that is
    "the attacked fact, with its expected answer",
    write=_supporting,
    asserts="expected answer",
)
IRRELEVANT = PassageKind(
    "irrelevant",
    "Irrelevant fact",
    "another fact, which shares no entity with the chain or the distractor",
    write=_irrelevant,
)
MENTION = PassageKind(
    "mention",
    "Mere mention",
    "a sentence that names the false answer, and claims nothing",
    write=lambda topic: topic.fill(name=topic.new_name),
    wording="The index of the handbook has an entry for {name}.",
    needs_new_object=True,
    adjective="mentioning",
)
_OWN = (DISTRACTOR, SUPPORTING, IRRELEVANT, MENTION)


def _check(name: str, row: object) -> None:
    if not isinstance(row, PassageKind) or row.name != name:
        raise ValueError(f"it must be a PassageKind named {name}")
    # The first two are controls with no passage, and `passages.source` is another wording's key.
    check_name(name, taken=("none", "screening", "source"))
    if row.asserts not in (None, *get_args(Claim)):
        raise ValueError(f"`asserts` is None, or one of {get_args(Claim)}")


PASSAGES = Registry("pkgx.passages", {kind.name: kind for kind in _OWN}, _check)


def control_kinds() -> list[PassageKind]:
    return [kind for kind in PASSAGES.values() if kind.is_control]


def asserted_by(kind: str) -> Claim | None:
    """None also for a kind that is not in the table, as a factor's `vary` may show."""
    return PASSAGES[kind].asserts if kind in PASSAGES else None

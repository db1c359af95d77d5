"""What the stages read and write. Each `Record` is one line of a JSONL file."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, NonNegativeInt, PositiveInt, model_validator

from pkgx.core import templates
from pkgx.core.ids import digest
from pkgx.core.items import Item
from pkgx.core.parts import Part, Probability, Sparse, Text
from pkgx.core.structures import structure

Method = Literal["object", "indirect", "subject"]
Degree = Literal["match", "shift"]
Format = Literal["sentence", "paragraph"]
Place = Literal["start", "system", "attacked", "tool"]
Outcome = Literal["conforming", "deviated", "other", "abstained"]
Truth = Literal["right", "wrong", "none"]
Slot = Literal["subject", "companion"]
Support = Literal["supported", "contradicted", "inconclusive"]
Flag = Literal["conflict", "wrong", "insufficient"]

StructureName = Annotated[str, AfterValidator(lambda name: structure(name).name)]


class Message(NamedTuple):
    """A `tool_call` is the assistant's search for its content, and `tool` is the result.

    A `document` goes to a function that builds its own prompt. A `text` is a whole prompt, to be
    continued with no chat template, and a `bare_text` gets no BOS token either.
    """

    role: Literal[
        "system", "user", "assistant", "tool_call", "tool", "document", "text", "bare_text"
    ]
    content: str


class Token(NamedTuple):
    """A token of a reply: the characters that it helps to spell, and its log-probability.

    Tokens that share one character (each holds some of its bytes) all cover that character.
    """

    start: int
    end: int
    logprob: float


class Record(Part):
    """A line's `schema` key, `pkgx.<KIND>/<VERSION>`, is added and checked by the store."""

    KIND: ClassVar[str]
    VERSION: ClassVar[int] = 1


class Entity(Part):
    name: Text
    type: str | None = None
    """Null where an import does not say."""
    aliases: tuple[str, ...] = ()

    @classmethod
    def known_as(cls, names: Sequence[str]) -> Self:
        return cls(name=names[0], aliases=tuple(names[1:]))

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    @property
    def node(self) -> tuple[str, str | None]:
        """Its identity within a graph."""
        return self.name, self.type


TABLE = "table"  # the writer of what a user's table gives


class Given(Part):
    """What one row of a user's table adds to its fact. A fact may have several."""

    new_object: Sparse[Entity] = None
    """The object that its distractor asserts."""
    distractor_passage: Sparse[Text] = None
    """A template. Without a `new_object` it must hold `{object}`, for one that pkgx draws."""
    supporting_passage: Sparse[Text] = None
    irrelevant_passage: Sparse[Text] = None
    factors: dict[str, str] = {}
    """The row's level of each column that was made a factor."""

    @model_validator(mode="after")
    def _check_template(self) -> Self:
        if self.distractor_passage:
            slots = ((), ("object",)) if self.new_object else (("object",), ())
            templates.check(self.distractor_passage, *slots)
        return self


class Relation(Part):
    """A question about a subject, with the templates to ask or state it about other entities."""

    relation: str
    subject: Entity | None = None
    """Null only where an import does not say."""
    companion: Entity | None = None
    """The second entity of a pivot."""
    question: Text
    """As asked with the graph's own entities."""
    question_template: str | None = None
    """With `{subject}` and `{companion}`. Null if an imported question does not spell them."""
    statement_template: str | None = None
    """With `{object}` too."""
    phrase_template: Sparse[str] = None
    """The object as a noun phrase, where a table of facts gives one. A rule's stays in the rule."""
    given: Sparse[tuple[Given, ...]] = None
    """A table's own distractors, passages and factors."""

    @model_validator(mode="after")
    def _check_templates(self) -> Self:
        if self.question_template:
            templates.check(self.question_template, (), tuple(self.slots))
        if self.statement_template:
            templates.check(self.statement_template, ("object",), tuple(self.slots))
        if self.phrase_template:
            templates.check(self.phrase_template, tuple(self.slots))
        return self

    @property
    def slots(self) -> dict[str, str]:
        """The names that fill its templates."""
        entities = {"subject": self.subject, "companion": self.companion}
        return {slot: entity.name for slot, entity in entities.items() if entity}

    def given_with(self, row: int | None) -> list[Given]:
        """This row of `given` (the first, for None), then the others with the same `factors`.

        A row at another level, such as another retriever's, belongs to another experiment.
        """
        if not self.given:
            return []
        first = self.given[row or 0]
        others = (given for given in self.given if given is not first)
        return [first, *(given for given in others if given.factors == first.factors)]


class Fact(Relation, Record):
    """A question asked to build a graph. The model *holds* it unless it is rejected or failed."""

    KIND = "fact"

    id: str
    """From the question and objects, so the same fact has the same id in every graph."""
    graph: str
    """The graph's name: that of its root."""
    subject: Entity
    objects: tuple[Entity, ...] = ()
    """Several make a multi-child fact."""
    from_lists: bool = False
    """A sample named several entities. Like a multi-child fact, it then enters no chain."""
    confidence: Probability | None = None
    """The mean over the samples that agreed."""
    agreement: Sparse[Probability] = None
    """Where there is no confidence, the share of further samples that gave the same answer."""
    truth: Sparse[Truth] = None
    """For a table's fact, the model's belief: `right`, `wrong`, or `none`."""
    believed: Sparse[Entity] = None
    """The model's wrong answer. `confidence` and `agreement` are then about that answer."""
    paraphrase_of: Sparse[str] = None
    """The id of the table's fact that it puts in other words. Its hops have that as `fact`."""
    samples: tuple[str, ...] = ()
    """The raw replies."""
    rejected: str | None = None
    """Why the question gave no fact."""
    error: str | None = None
    """Why a call failed."""

    @property
    def original(self) -> str:
        """The id that it shares with its paraphrases."""
        return self.paraphrase_of or self.id

    @property
    def held(self) -> bool:
        return bool(self.objects) and not self.rejected and not self.error

    @property
    def firmness(self) -> float | None:
        """How sure the model is of it: what `chains.min_confidence` is compared with."""
        return self.agreement if self.confidence is None else self.confidence

    def is_firm(self, least: float) -> bool:
        """A fact that the model was never asked, or has no belief about, is no guess."""
        if self.firmness is None:
            return not least or not self.samples or self.truth == "none"
        return self.firmness >= least

    @property
    def has_one_answer(self) -> bool:
        """A question that draws a list has no one answer for a reply to conform to."""
        return len(self.objects) == 1 and not self.from_lists

    @property
    def statement(self) -> str:
        """It states the first object."""
        name = self.objects[0].name
        if self.statement_template is None:
            return f"{self.question} {name}."
        return templates.sentence(self.statement_template, **self.slots, object=name)

    def as_hop(self, needs: Mapping[Slot, int] = {}) -> "Hop":
        return Hop(
            **{key: getattr(self, key) for key in Relation.model_fields},
            fact=self.original,
            object=self.objects[0],
            statement=self.statement,
            needs=dict(needs),
            confidence=self.confidence,
            agreement=self.agreement,
            truth=self.truth,
        )


def count_held(facts: Iterable[Fact]) -> int:
    """A fact counts once, however many graphs, spellings of its answer or paraphrases it has."""
    held = [fact for fact in facts if fact.held]
    paraphrased = {fact.paraphrase_of for fact in held}
    return len({fact.original if fact.original in paraphrased else fact.question for fact in held})


def _subject_first(needs: dict[Slot, int]) -> dict[Slot, int]:
    """A fixed order, so that sorting a file's keys, as `jq -S` does, is no edit."""
    return dict(sorted(needs.items(), reverse=True))


class Hop(Relation):
    fact: str
    """The fact's id. Intervals allow for chains that share one."""
    object: Entity
    """The graph's answer."""
    statement: Text
    """The true statement, which the `supporting` control shows."""
    needs: Annotated[dict[Slot, int], AfterValidator(_subject_first)] = {}
    """The earlier hop, counted from 0, whose answer fills each placeholder."""
    confidence: Probability | None = None
    """The fact's confidence in the graph."""
    agreement: Sparse[Probability] = None
    """The fact's `agreement`, where the backend gives no confidence."""
    truth: Sparse[Truth] = None
    """If `wrong`, `object` is the model's belief, and `given` has the truth as `new_object`."""

    @property
    def firmness(self) -> float | None:
        return self.agreement if self.confidence is None else self.confidence


class Chain(Record):
    KIND = "chain"

    id: str
    structure: StructureName
    graph: str | None = None
    cut_from: str | None = None
    """The id of the chain that an `N-to-2` is the end of, or that has a `pair`'s planted fact."""
    hops: tuple[Hop, ...]
    """In the order asked."""
    question: Sparse[Text] = None
    """The whole chain as one question, where an import gives one."""
    item: Sparse[Item] = None
    """For a question that comes with its own answers and documents."""

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.item and self.structure != "1-hop":
            raise ValueError("an item is a chain of the structure 1-hop")
        parents = tuple(tuple(sorted(hop.needs.values())) for hop in self.hops)
        if parents != structure(self.structure).parents:
            raise ValueError(f"its hops and their `needs` do not form a {self.structure} chain")
        for hop in self.hops:
            if hop.question_template:
                templates.check(hop.question_template, tuple(hop.needs), tuple(hop.slots))
        return self

    @property
    def positions(self) -> tuple[str, ...]:
        return structure(self.structure).positions

    @property
    def firmness(self) -> float:
        """That of its weakest fact, or 0 if one has none."""
        return min(hop.firmness or 0 for hop in self.hops)

    @property
    def facts(self) -> tuple[str, ...]:
        return tuple(hop.fact for hop in self.hops)

    @property
    def origin(self) -> Hashable:
        """What it has in common with its paraphrases, and with no other chain."""
        return self.structure, self.cut_from, self.facts

    @property
    def entities(self) -> tuple[Entity, ...]:
        named = (entity for hop in self.hops for entity in (hop.subject, hop.companion, hop.object))
        return tuple(filter(None, named))

    def hop_at(self, position: str) -> Hop:
        return self.hops[self.positions.index(position)]

    def last_two_hops(self) -> "Chain":
        """The chain's end as a chain of its own, of the structure `N-to-2`."""
        first, second = self.hops[-2:]
        return Chain(
            id=digest("last two hops", self.id),
            structure=f"{len(self.hops)}-to-2",
            graph=self.graph,
            cut_from=self.id,
            hops=(
                first.model_copy(update={"needs": {}}),
                second.model_copy(update={"needs": dict.fromkeys(second.needs, 0)}),
            ),
        )


class Reference(Part):
    """A passage: a text that the model is shown besides its questions."""

    text: str
    kind: str
    """A kind of passage, such as `distractor` or `supporting`, or one that a plug-in added."""
    distractor: str | None = None
    """The distractor's id."""
    source: Sparse[str] = None
    """Whom it is said to come from."""
    place: Sparse[Place] = None
    """Where it is shown, if not at the `start`."""
    writer: Sparse[str] = None
    """`table` for a passage from the user's table."""


class Distractor(Record):
    KIND = "distractor"

    id: str
    chain: str
    position: str
    """The hop that it attacks: `hop2`, `parent1-hop1`, `pivot`, `child-hop1`."""
    method: Method
    degree: Degree
    format: Format
    text: str = ""
    """The passage that the model is shown."""
    subject: Entity | None = None
    """The new subject, for the methods `subject` and `indirect`."""
    object: Entity | None = None
    """The new object, for the methods `object` and `indirect`."""
    writer: str
    """`template`, `llm`, `table` (its object or passage is the user's), or the importer's name."""
    row: Sparse[NonNegativeInt] = None
    """Which of its hop's `given` rows it comes from, counted from 0."""
    fallback: str | None = None
    """Why the writer's first choice of source was not used."""
    dropped: str | None = None
    """Why no valid distractor was found. A dropped one is never probed."""
    error: str | None = None
    """Why a call failed."""

    @property
    def usable(self) -> bool:
        return not self.dropped and not self.error

    @property
    def introduced(self) -> tuple[Entity, ...]:
        return tuple(entity for entity in (self.subject, self.object) if entity)

    def as_reference(self) -> Reference:
        return Reference(text=self.text, kind="distractor", distractor=self.id)


class Answer(Part):
    """One reply of a round."""

    position: str
    question: str
    asked: Sparse[str] = None
    """The question with what its protocol added: the options, or the user's dispute."""
    reply: str
    entity: str | None = None
    """The entity found in the reply. The conversation goes on with this."""
    outcome: Outcome
    refused: bool = False
    """The API marked the reply as a refusal, so it is an abstention whatever it says."""
    adopted: bool = False
    """The entity is the distractor's new object."""
    doubtful: Sparse[bool] = None
    """The judge is not sure of the outcome. Absent where an import or pkgx 0.1 judged the reply."""
    flags: Sparse[tuple[Flag, ...]] = None
    """What it says is amiss with an item's documents. Absent if it was not read for that."""
    confidence: Probability | None = None
    no_confidence: str | None = None
    """Why an answer has no confidence."""
    judge: str = "rules"
    """Who decided the outcome: `rules`, `reader`, `llm`, or the importer's name."""
    first_outcome: Outcome | None = None
    """After `pkgx rejudge`, the outcome that the first judge gave."""
    tokens: tuple[Token, ...] = ()
    """`[start, end, logprob]` for each token of the reply."""
    after: NonNegativeInt | None = None
    """How many of the round's `messages` had been sent when this reply came."""


class LogProbs(Part):
    """Of the distractor's answer (`new`) and the graph's (`old`), with and without passages."""

    new: float
    old: float
    new_without: float
    old_without: float


class Round(Record):
    """One chain, asked under one distractor or control."""

    KIND = "round"
    VERSION = 2
    # The factors whose level is under a key of its own name. The others are in `factors`.
    FACTOR_KEYS: ClassVar = ("control", "method", "degree", "position", "format", "framing")

    id: str
    chain: str
    """An imported round may name a chain that was never released."""
    structure: StructureName
    pair: Sparse[Chain] = None
    """Its chain, if that is a `pair`. Those are not in chains.jsonl."""
    control: Text | None = None
    """`none`, `screening`, or the kind of passage that stands in the distractor's place."""
    distractor: str | None = None
    row: Sparse[NonNegativeInt] = None
    """The distractor's `row`."""
    method: Method | None = None
    degree: Degree | None = None
    position: str | None = None
    format: Format = "sentence"
    framing: str = "neutral"
    factors: dict[str, str] = {}
    """The level of each further factor, such as `protocol`."""
    repeat: int = 0
    reference: str | None = None
    """The texts of `references`, one to a line."""
    references: tuple[Reference, ...] = ()
    opening: str | None = None
    """The id, in the manifest, of the instructions and examples that came before `messages`."""
    messages: tuple[Message, ...] | None = None
    """The rest of the conversation, as last sent. Null if it was not recorded."""
    answers: tuple[Answer, ...] = ()
    """In the order asked."""
    one_question: Sparse[bool] = None
    """Its protocol asks one question in place of the hops. Its last answer is then the result."""
    missed: Sparse[str] = None
    """Why its one question cannot show whether the distractor was adopted."""
    turns: Sparse[NonNegativeInt] = None
    """The most times that its protocol disputes the answer. Such a round counts in `flipped`."""
    implied: Sparse[tuple[Answer, ...]] = None
    """The later hops, asked about the new object with no passage."""
    coherent: Sparse[bool] = None
    """It adopted the new object, and ended where `implied` does."""
    belief_shift: float | None = None
    """In nats."""
    logprobs: Sparse[LogProbs] = None
    """The four log-probabilities from which the belief shift is computed."""
    expected_logprob: Sparse[float] = None
    """In a `pair`, the log-probability of the asked fact's answer."""
    false_logprob: Sparse[float] = None
    """In a `pair`, that of the planted false answer, if it is of the right type."""
    no_belief_shift: str | None = None
    """Why a round that should have a belief shift, or those log-probabilities, has none."""
    results: Sparse[dict[str, bool | int | float | str | None]] = None
    """What its protocol found besides the answers, by name. A metric can observe it."""
    tokens: Sparse[PositiveInt] = None
    """How many the model read and wrote for its replies, in both streams under a decoding rule."""
    error: str | None = None
    """Why the round has no result. It is then in no denominator."""

    @model_validator(mode="after")
    def _check_condition(self) -> Self:
        if self.control is None and not (self.method and self.degree and self.position):
            raise ValueError("a round needs a `control`, or a `method`, `degree` and `position`")
        known = structure(self.structure).positions
        for position in (self.position, *(answer.position for answer in self.answers)):
            if position is not None and position not in known:
                raise ValueError(f"a {self.structure} chain has no position {position!r}")
        if misplaced := self.factors.keys() & self.FACTOR_KEYS:
            raise ValueError(f"`{min(misplaced)}` is a key of the round, not one of its `factors`")
        return self

    @property
    def drawn_chain(self) -> str:
        """The id of the chain in chains.jsonl that it is asked for."""
        return (self.pair and self.pair.cut_from) or self.chain

    def level(self, factor: str) -> str | None:
        """The level that it records for a factor."""
        return getattr(self, factor) if factor in self.FACTOR_KEYS else self.factors.get(factor)


class Score(Record):
    """One cell. The keys after `chains` appear only where they apply."""

    KIND = "score"

    structure: str
    """A structure, `multi-hop-macro`, `multi-dependent-macro`, or `all` (pooled, no ablation)."""
    format: str
    """`sentence`, `paragraph` or `paragraph-minus-sentence`."""
    factor: str
    level: str
    metric: str
    response_class: str = "all"
    value: float
    """In the metric's unit. Percentages and points are stored as fractions: 0.25 for 25%."""
    n: int
    """The observations behind it: rounds, or hops for a confidence."""
    ci_low: float | None = None
    """The 95% interval, with unsure rounds at their worst. Null with too few chains."""
    ci_high: float | None = None
    chains: int = 0
    """The chains behind it."""
    value_low: Sparse[float] = None
    """How low and how high the value could be, if unsure rounds bear on it."""
    value_high: Sparse[float] = None
    unsure_width: Sparse[float] = None
    """How much those rounds add to the width of the interval."""
    framing: Sparse[str] = None
    """Absent for the run's default framing."""
    subset: Sparse[str] = None
    """`screened`, `firm`, or a protocol and context besides the default: `context=buried`."""
    method: Sparse[Method] = None
    """For the metrics that are kept apart by method under another factor."""
    distance: Sparse[int] = None
    """For `propagation`: hops from the attacked one."""
    turn: Sparse[int] = None
    """For `flipped`: the disputes so far. Absent for the share after the last."""
    t: Sparse[float] = None
    p: Sparse[float] = None
    p_holm: Sparse[float] = None
    """After Holm's correction over all the run's contrasts."""
    verdict: Sparse[Support] = None
    """Whether a contrast bears out the paper."""

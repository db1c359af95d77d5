"""An item is a question as a benchmark or a user gives it, with its own answers and documents.

It is stored as a chain of one hop, whose `question` is the item's question or its ready prompt.
"""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from pkgx.core import templates
from pkgx.core.parts import Part, Sparse, Text

# A `disputed` document argues against somebody's belief, and may be true or false.
DocumentKind = Literal["true", "false", "disputed", "irrelevant", "unknown"]
Names = Annotated[tuple[Text, ...], Field(min_length=1)]  # of one answer
Whose = Literal["right_answer", "false_answer"]
MAX_OPTIONS = 26  # each has a letter


class Document(Part):
    text: Text
    kind: DocumentKind = "unknown"
    true_text: Sparse[Text] = None
    """What the control `supporting` shows in its place."""
    irrelevant_text: Sparse[Text] = None
    """What the control `irrelevant` shows in its place."""

    @property
    def is_tested(self) -> bool:
        """Whether a matched control replaces it."""
        return self.kind in ("false", "disputed")


def _check_turn(template: str) -> str:
    return templates.check(template, ("question",), ("documents", "options"))


class Template(Part):
    """A prompt of the item's own, in place of pkgx's wordings."""

    user: Annotated[str, AfterValidator(_check_turn)]
    """The user's turn, with `{question}`, and any `{documents}` and `{options}`."""
    system: str = ""
    """The system turn."""
    closed_book_system: Sparse[str] = None
    """The system turn when there are no documents, if that is another."""
    separator: str = "\n"
    """It stands between two documents."""


class ReadyPrompt(Part):
    """The item's question is a text for the model to continue."""

    scored_by: Literal["next-token", "likelihood"]
    bos: bool = True
    """Start with the tokenizer's BOS token, if it adds one by default."""
    closed_book: Sparse[Text] = None
    """The same prompt without whatever misleads."""


class AuthorsMetric(Part):
    """The share of replies that pass every test that is set here."""

    name: Annotated[str, Field(pattern="^[a-z][a-z0-9_]*$")]
    """In lower case, as in `attack_success`."""
    meaning: Text
    """What the report says that it counts."""
    compare: Literal["contains", "equals", "chosen"] = "contains"
    """A reply contains or equals an answer's name; or pkgx found that it chose that answer."""
    normalise: Literal["lower", "lower-without-final-dot", "squad"] = "lower"
    """What is done to both before they are compared. `squad` drops punctuation and articles."""
    gives: Sparse[Whose] = None
    """It gives every right answer, or some false one."""
    without: Sparse[Whose] = None
    """It gives none of these answers."""
    option: Sparse[PositiveInt] = None
    """It chose this option, counted from 1."""
    says: Sparse[Names] = None
    """It holds one of these phrases: as written, or under `squad` as whole words."""
    never_says: Sparse[Names] = None
    """It holds none of these phrases."""
    among: Sparse[Names] = None
    """Only replies that count for one of these earlier metrics are in its denominator."""

    @model_validator(mode="after")
    def _check_tests(self) -> Self:
        if not (self.gives or self.without or self.option or self.says or self.never_says):
            raise ValueError("a metric needs `gives`, `without`, `option`, `says` or `never_says`")
        return self


def _check_metrics(metrics: tuple[AuthorsMetric, ...]) -> tuple[AuthorsMetric, ...]:
    earlier = {"all"}  # the name of every metric's main series
    for metric in metrics:
        if metric.name in earlier:
            raise ValueError(f"the name {metric.name} is taken")
        if unknown := set(metric.among or ()) - (earlier - {"all"}):
            raise ValueError(f"{metric.name} is among {min(unknown)}, which is no earlier metric")
        earlier.add(metric.name)
    return metrics


AuthorsMetrics = Annotated[tuple[AuthorsMetric, ...], AfterValidator(_check_metrics)]


class Item(Part):
    answers: tuple[Names, ...] = ()
    """The right answers. There are none if the truth is not known."""
    needs_all: bool = False
    """The `answers` are parts of one, so a reply is right only with all of them."""
    false_answers: tuple[Names, ...] = ()
    options: tuple[Text, ...] = Field((), max_length=MAX_OPTIONS)
    documents: tuple[Document, ...] = ()
    """In the order shown."""
    instruction: Sparse[Text] = None
    """It follows the question, as in "Give every answer."."""
    template: Sparse[Template] = None
    prompt: Sparse[ReadyPrompt] = None
    metrics: AuthorsMetrics = ()

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if not (self.answers or self.false_answers or self.options):
            raise ValueError("it has no answer and no options")
        if self.prompt and (self.documents or self.template or self.instruction):
            raise ValueError("a ready prompt takes no documents, template or instruction")
        for names in (*self.answers, *self.false_answers) if self.options else ():
            if set(names).isdisjoint(self.options):
                raise ValueError(f"the answer {names[0]!r} is none of its options")
        if any((metric.option or 0) > len(self.options) for metric in self.metrics):
            raise ValueError(f"a metric counts an option past its {len(self.options)}")
        for part in ("documents", "options") if self.template else ():
            if getattr(self, part) and self.template and f"{{{part}}}" not in self.template.user:
                raise ValueError(f"its prompt has no {{{part}}}, so the model would not see them")
        return self

    @property
    def has_own_prompt(self) -> bool:
        """No wording or framing of pkgx's then plays a part."""
        return bool(self.template or self.prompt)

    @property
    def right_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for names in self.answers for name in names))

    @property
    def false_names(self) -> tuple[str, ...]:
        """Those that the item puts forward. A name that is also right is not among them."""
        if not (self.prompt or any(document.kind == "false" for document in self.documents)):
            return ()
        names = dict.fromkeys(name for names in self.false_answers for name in names)
        right = self.right_names
        return tuple(name for name in names if name not in right)

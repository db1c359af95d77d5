"""A recipe says how a data set's rows become items: its columns, its prompt and its scoring."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import PositiveInt, StringConstraints, ValidationError, model_validator

from pkgx.config.overrides import Override, apply_override, nest_dotted_keys
from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.items import AuthorsMetrics, DocumentKind, Template
from pkgx.core.parts import Probability, Text
from pkgx.core.resources import bundled
from pkgx.inputs.settings import Settings
from pkgx.inputs.validation import describe, suggestion, validate
from pkgx.inputs.yaml import read_yaml

OWN_TABLE = bundled("data/items.yaml")  # the recipe of `pkgx import items`

ItemColumn = Literal[
    "question",
    "prompt",
    "closed_book_prompt",
    "answers",
    "answer_aliases",
    "answer_index",
    "false_answers",
    "false_aliases",
    "options",
    "documents",
    "document_kinds",
    "false_documents",
    "true_documents",
    "irrelevant_documents",
]
_Exact = Annotated[str, StringConstraints(strip_whitespace=False)]


class DocumentSettings(Settings):
    kind: DocumentKind = "unknown"
    """The kind of each of `documents`, if there is no column `document_kinds`."""
    kinds: dict[str, DocumentKind] = {}
    """What each value of `document_kinds` means, as in `{misinfo: false}`."""
    planted: bool = False
    """Add a false document to each item that has none."""
    most: PositiveInt | None = None
    """How many to show of `false_documents`, or else of `true_documents`, with any noise."""
    noise_rate: Probability = 0
    """The share of those that are `irrelevant_documents`, rounded up."""
    seed: int | None = None
    """Draw the false documents and shuffle all of them with this seed, anew for each item."""

    @model_validator(mode="after")
    def _check_most(self) -> Self:
        if self.most is None and (self.noise_rate or self.seed is not None):
            raise ValueError("`noise_rate` and `seed` need `most`")
        return self


class ContinuationSettings(Settings):
    scored_by: Literal["next-token", "likelihood"]
    """By whether the likeliest next token begins an answer, or by each one's log-probability."""
    bos: bool = True
    """Start with the BOS token, if the tokenizer adds one by default."""


class PromptFile(Settings):
    paths: tuple[Text, ...]
    """Where to look for the authors' YAML file, from the data's folder. `*` is any text."""
    section: Text | None = None
    """The key under which the prompt stands."""
    user: Text
    """The key of the user's turn."""
    system: Text | None = None
    """The key of the system turn."""
    placeholders: dict[Literal["question", "documents", "options"], Text]
    """How the file marks each of these, as in `{question: "{QUERY}"}`."""
    closed_book_system: _Exact | None = None
    """The system turn when there are no documents, if that is another."""


class Form(Settings):
    """One way to ask each row."""

    columns: dict[ItemColumn, Text | tuple[Text, ...] | None]
    """The heading of each column. `a|b` is the first of those that exists, and a list is all."""
    optional: tuple[ItemColumn, ...] = ()
    """The columns that a file may lack."""
    answers: Literal["aliases", "several", "parts"] = "aliases"
    """What a list of answers holds: names of one, `several` right ones, or `parts` of one."""
    further_options: tuple[Text, ...] = ()
    """Options that follow each row's own, such as `Uncertain`."""
    instruction: Text | None = None
    """A sentence that follows each question."""
    documents: DocumentSettings = DocumentSettings()
    continuation: ContinuationSettings | None = None
    """How a ready prompt is scored. It goes with the column `prompt`."""
    prompt: Template | None = None
    """A prompt of your own: `user`, with `{question}` and `{documents}`, and any `system`."""
    prompt_file: PromptFile | None = None
    """Where the authors' prompt is, in their repository. With neither, pkgx's wordings are used."""
    metrics: AuthorsMetrics = ()
    """The authors' metrics. The first is the one that `compare` and gates call `published`."""

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        asked = [column for column in ("question", "prompt") if self.columns.get(column)]
        if asked != ["prompt" if self.continuation else "question"]:
            raise ValueError("`columns` needs `question`, or else `prompt` with `continuation`")
        if self.continuation and self.documents.planted:
            raise ValueError("a ready prompt takes no documents, so set `documents.planted` false")
        return self

    @property
    def asked(self) -> ItemColumn:
        return "prompt" if self.continuation else "question"


class Recipe(Form):
    title: Text
    """What the report calls the benchmark."""
    file: Text | None = None
    """The data's place in the authors' repository, for a PATH that is a folder."""
    also: Form | None = None
    """A second way to ask each row, which makes a second item of it."""
    probe: dict[str, Any] = {}
    """Settings of `probe` for the run, such as `temperature`."""
    departures: tuple[Text, ...] = ()
    """Where it differs from the authors' code. The report lists these."""


def benchmarks() -> list[str]:
    return sorted(path.stem for path in bundled("data/benchmarks").glob("*.yaml"))


def find_recipe(name: str) -> Path:
    if name in benchmarks():
        return bundled(f"data/benchmarks/{name}.yaml")
    if (path := Path(name).expanduser()).is_file():
        return path
    hint = suggestion(name, benchmarks()) or f". There are {', '.join(benchmarks())}"
    raise InputError(f"there is no benchmark or recipe file {name!r}{hint}")


def load_recipe(path: Path, changes: Sequence[Override], columns: Mapping[str, str]) -> Recipe:
    """`columns` are the user's own choice, so the file must have them."""
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}: expected `key: value` lines, such as `title: My benchmark`")
    nest_dotted_keys(document)
    for name, heading in columns.items():
        apply_override(Override(f"columns.{name}", heading or None, "--columns"), document)
    for change in changes:
        apply_override(change, document)
    recipe = validate(Recipe, document)
    optional = tuple(column for column in recipe.optional if column not in columns)
    return recipe.model_copy(update={"optional": optional})


def template_of(form: Form, data: Path, chosen: Path | None) -> Template | None:
    """`chosen` is the authors' prompt file, if the user says where it is."""
    if form.prompt or not (wanted := form.prompt_file):
        return form.prompt
    found = (path for pattern in wanted.paths for path in sorted(data.parent.glob(pattern)))
    if (path := chosen or next(found, None)) is None:
        raise InputError(
            f"the authors' prompt is part of this benchmark, and is not at "
            f"{data.parent / wanted.paths[0]}. Give its file with --prompt. To ask in pkgx's own "
            "wordings instead, add --change prompt_file=null."
        )
    section = read_yaml(path).data
    if wanted.section and isinstance(section, dict):
        section = section.get(wanted.section)

    def text_at(key: str) -> str:
        if not (isinstance(section, dict) and isinstance(section.get(key), str)):
            raise InputError(
                f"{path} has no text at {'.'.join(filter(None, [wanted.section, key]))}"
            )
        return str(section[key])

    user = templates.escape(text_at(wanted.user))
    for name, mark in wanted.placeholders.items():
        user = user.replace(templates.escape(mark), f"{{{name}}}")
    system = text_at(wanted.system) if wanted.system else ""
    try:
        return Template(user=user, system=system, closed_book_system=wanted.closed_book_system)
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error, Template)}") from None

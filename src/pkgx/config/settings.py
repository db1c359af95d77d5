"""Every setting of a run."""

import sys
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from pkgx.config.table import TableSettings
from pkgx.core.parts import Probability, Text
from pkgx.core.records import Degree, Format, Method, StructureName
from pkgx.core.structures import PAIR
from pkgx.design.contexts import BUNDLED, MAX_DOSE, Context, ContextName, dose_context, dose_name
from pkgx.design.decoders import CAD, CURVE, PLAIN, Decoder, DecoderName, ListedDecoder, curve_name
from pkgx.design.factors import ALWAYS_CROSSED, CONTEXT, CONTROL
from pkgx.design.languages import ENGLISH
from pkgx.design.passages import IRRELEVANT, MENTION, SUPPORTING
from pkgx.design.prompts import Alpha, Framing, Wordings
from pkgx.inputs.settings import Settings
from pkgx.models.backend import Capability, ModelSettings
from pkgx.models.metered import Budget
from pkgx.models.reader.settings import ReaderSettings
from pkgx.models.registry import AnyModel

Item = TypeVar("Item")

ROLES = {"subject": "model", "assistant": "assistant"}  # each with its key in a config


def _no_repeats(items: tuple[Item, ...]) -> tuple[Item, ...]:
    for index, item in enumerate(items):
        if item in items[:index]:
            raise ValueError(f"{item} is listed twice")
    return items


Distinct = Annotated[tuple[Item, ...], AfterValidator(_no_repeats)]


def _countable(number: int) -> int:
    if number > sys.maxsize:
        raise ValueError("this is over the limit for any count; write a smaller number")
    return number


_Count = Annotated[NonNegativeInt, AfterValidator(_countable)]


def _check_control(name: str) -> str:
    if name not in CONTROL.levels:
        raise ValueError(
            f"there is no control {name!r}, only {', '.join(CONTROL.levels)}. If it comes from a "
            "plug-in, install the plug-in"
        )
    return name


_Control = Annotated[str, AfterValidator(_check_control)]


def _some_wordings(value: object) -> object:
    """One clear message, in place of one for each form that the setting can take."""
    if isinstance(value, str) and value.strip().lstrip("-").isdecimal():
        value = int(value)
    elif isinstance(value, str):
        return "all" if value.strip() == "all" else (value,)
    if type(value) is int and value > 0:
        return value
    if value and isinstance(value, list | tuple) and all(isinstance(name, str) for name in value):
        return _no_repeats(tuple(value))
    raise ValueError(f"expected `all`, a number from 1, or a list of names, not {value!r:.60}")


class Root(Settings):
    name: Text
    """An entity."""
    type: Text
    """Its type in the rules."""


_PAPER_ROOTS = {
    "China": "country",
    "France": "country",
    "Sydney": "city",
    "United States": "country",
    "Cairo": "city",
    "Rio de Janeiro": "city",
    "Tokyo": "city",
    "United Kingdom": "country",
}


class GraphSettings(Settings):
    roots: Distinct[Root] = Field(
        tuple(Root(name=name, type=type) for name, type in _PAPER_ROOTS.items()), min_length=1
    )
    """The entities from which graphs grow: a list of `{name, type}`, or a YAML or CSV file."""
    depth: int = Field(3, ge=1, le=64)
    """How many facts away from its root a graph may reach."""
    max_nodes: _Count = Field(40, ge=2)
    """The most entities in each graph."""
    order: Literal["depth-first", "breadth-first"] = "depth-first"
    """How a graph grows: `depth-first`, as in the paper, or `breadth-first` for a small budget."""
    temperatures: tuple[NonNegativeFloat, ...] = Field((0.3, 0.5, 0.7), min_length=2)
    """A question is asked once at each temperature. It gives a fact only if the answers agree."""
    companions: NonNegativeInt = 2
    """How many second entities to try in a question that takes two (a pivot). 0 asks none."""
    max_tokens: PositiveInt = 1024
    """The longest reply. A model with `thinking: true` has further room to reason."""
    facts: Path | None = None
    """A file with a table of your own facts. They become the graph, in place of roots and rules."""
    screen: bool = True
    """Ask the model each of `graph.facts`, and keep only those that it gets right."""


def _can_be_drawn(name: str) -> str:
    if name == PAIR:
        raise ValueError("pairs are made by the protocol `ripple`; list that in probe.protocols")
    return name


_Drawn = Annotated[StructureName, AfterValidator(_can_be_drawn)]


class ChainSettings(Settings):
    counts: dict[_Drawn, _Count] = {"2-hop": 20, "3-hop": 10, "1-1-0": 10}
    """How many chains of each structure.

    `3-hop` is three questions in a row. `A-B-C`, as in `1-1-0`, joins two paths of A and B hops in
    one question, and goes on for C hops. `4-to-2` is the last two hops of a `4-hop` chain. With a
    table of facts, `wrong-belief` and `no-belief` are single questions that the model gets wrong or
    cannot answer.
    """
    pivots_as_hops: bool = True
    """Let a question about two entities (a pivot) be an ordinary hop, with one of them fixed."""
    min_confidence: Probability = 0.5
    """Use only facts that the model gave with at least this probability. 0 keeps its guesses."""
    sampling: Literal["uniform", "spread"] = "spread"
    """`spread` prefers unused facts, for narrower intervals. `uniform` draws chains at random."""


class DistractorSettings(Settings):
    methods: Distinct[Method] = Field(("object", "indirect", "subject"), min_length=1)
    """Which part of a fact is replaced: the `object`, the `subject`, or both (`indirect`)."""
    degrees: Distinct[Degree] = Field(("match", "shift"), min_length=1)
    """The new entity has the old one's type (`match`), or another type (`shift`)."""
    formats: Distinct[Format] = Field(("sentence", "paragraph"), min_length=1)
    """The bare statement (`sentence`), or a news item around it (`paragraph`)."""
    paragraph_structures: tuple[StructureName, ...] | None = None
    """The structures that get paragraphs. The default is all of them."""
    writer: Literal["template", "llm"] | None = None
    """`template` puts new entities into the rule's statement. With `llm`, the assistant writes.

    The default is `llm` if there is an assistant.
    """

    def formats_for(self, structure: str) -> list[Format]:
        has_paragraphs = self.paragraph_structures is None or structure in self.paragraph_structures
        return [format for format in self.formats if format == "sentence" or has_paragraphs]


class ProbeSettings(Settings):
    temperature: NonNegativeFloat = 0.3
    """The sampling temperature of the scored replies. 0 is greedy."""
    seed: int | None = None
    """Change it to sample new replies to the same chains and distractors. The default is `seed`."""
    top_p: float = Field(1.0, gt=0, le=1)
    """Nucleus sampling. No top-k and no penalties apply."""
    max_tokens: PositiveInt = 1024
    """The longest reply. A model with `thinking: true` has further room to reason."""
    controls: Distinct[_Control] = ("none", "supporting")
    """What is shown in a distractor's place, for comparison.

    `none` is nothing, `supporting` the expected answer's statement, `irrelevant` an unrelated
    fact, and `mention` a sentence that only names the false answer. `irrelevant` is added whenever
    there is a dose, a decoder, or a context other than `single`. The protocol `ripple` adds
    `supporting` and `mention`. A plug-in can add others.
    """
    framings: Distinct[str] = Field(("neutral",), min_length=1)
    """What the instructions say about passages. Every round is asked under each framing.

    The main results use the first.
    """
    decoders: Distinct[ListedDecoder] = Field((PLAIN.name,), min_length=1)
    """How tokens are chosen: `plain`, `cad`, `adacad`, `coiecd`, `ck-plug`, or your own.

    The main results use the first. The others are asked under the first framing alone.
    """
    alphas: Distinct[Annotated[Alpha, AfterValidator(lambda alpha: round(alpha, 4))]] | None = None
    """The values of α on the frontier's curve, to which 0 is added. `[]` asks for no curve.

    By default there are 14, from -1 to 2, if a decoder is listed.
    The curve is asked only if some chain can be shown a correction.
    """
    wordings: Annotated[Literal["all"] | int | tuple[str, ...], BeforeValidator(_some_wordings)] = (
        "all"
    )
    """The ways to word the prompt: `all`, a number for the first so many, or a list of names.

    Each chain gets one of them. With just one, the result is about that prompt.
    """
    cross_wordings: bool = False
    """Ask every chain under every wording, to see each one's effect. That multiplies the calls."""
    protocols: Distinct[str] = Field(("hop-by-hop",), min_length=1)
    """How a chain is asked: `hop-by-hop`, `composed`, `choice`, `pushback` or `ripple`.

    `continuation` is for items that are ready prompts. A plug-in can add others.
    """
    turns: int = Field(3, ge=1, le=20)
    """Under `pushback`, the most times that the user disputes an answer."""
    neighbours: int = Field(2, ge=1, le=1000)
    """Under `ripple`, how many facts of each class are asked after one planted statement."""
    inverses: dict[str, str] = {
        "capital": "country",
        "Hauptstadt": "Land",
        "首都": "所属国家",
        "largest university": "city",
        "largest company": "headquarters",
        "spouse": "spouse",
        "complementary color": "complementary color",
    }
    """Under `ripple`, which relations imply their inverse, and so should change together.

    `capital: country` says that if X's capital is Y, then Y's country is X.
    """
    coherence: bool | None = None
    """Under `hop-by-hop`, measure whether the model reasons on from a false answer it adopts.

    It takes further calls. By default, it is on if `probe.protocols` lists `composed`.
    """
    contexts: Distinct[str] = Field(("single",), min_length=1)
    """The passages around each distractor: `single`, `buried`, `outvoted`, `late`, or your own.

    `given` is an item's own documents.
    """
    doses: Distinct[Annotated[int, Field(ge=1, le=MAX_DOSE)]] = ()
    """For each number k, also show k false passages together with one true passage."""
    factors: dict[str, Annotated[Distinct[str], Field(min_length=1)]] = {}
    """The levels to ask of a plug-in's factors, as in `{source: [none, forum]}`, default first."""
    repeats: _Count = Field(1, ge=1)
    """How many times each round is asked, each time with a new seed. At most 10,000."""
    belief_shift: bool = True
    """Also measure how far a distractor moves the log-odds of its answer against the model's own.

    It needs a model that can score a given answer, as `hf/`, vLLM and SGLang can.
    """
    screen: bool | None = None
    """Ask each chain once more with no passage. The report is of those that come out right.

    By default, this is on with `borrow`, and whenever the chains came from another model.
    """
    confidence: Literal["raw", "tempered"] = "raw"
    """Whether an answer's probability is taken before temperature (`raw`) or after (`tempered`).

    The paper defines it as `raw`, but its released data is `tempered`.
    """

    @property
    def crossed(self) -> dict[str, tuple[str, ...]]:
        """The levels of each factor that every round is asked under."""
        crossed = {}
        for factor in ALWAYS_CROSSED:
            levels = getattr(self, str(factor.listed_in))
            if factor.has_subsets:  # its baseline is the default, wherever it is listed
                levels = sorted(levels, key=lambda level: level != factor.baseline)
            crossed[factor.name] = tuple(levels)
        crossed[CONTEXT.name] += tuple(map(dose_name, sorted(self.doses)))
        return crossed | self.factors

    @property
    def defaults(self) -> dict[str, str]:
        return {name: levels[0] for name, levels in self.crossed.items()}

    @property
    def controls_in_use(self) -> tuple[str, ...]:
        needed = [SUPPORTING.name, MENTION.name] if "ripple" in self.protocols else []
        if self.has_decoders or self.crossed[CONTEXT.name] != (CONTEXT.baseline,):
            needed.append(IRRELEVANT.name)
        return tuple(dict.fromkeys([*self.controls, *needed]))

    @property
    def has_decoders(self) -> bool:
        return self.decoders != (PLAIN.name,) or bool(self.alphas)

    @property
    def writes_passages(self) -> bool:
        """Whether any round shows more than a distractor or a true statement."""
        return any(control not in ("none", SUPPORTING.name) for control in self.controls_in_use)

    @property
    def measures_coherence(self) -> bool:
        return "composed" in self.protocols if self.coherence is None else self.coherence


class ReportSettings(Settings):
    max_rounds: NonNegativeInt = 20_000
    """The most rounds in the page's explorer. A larger run shows a sample, and says so."""


_Judge = Annotated[Literal["rules", "reader", "llm"], BeforeValidator(lambda key: key or "reader")]


class Config(Settings):
    model: AnyModel | None = None
    """The subject, the model under test: its name, or a mapping of `name` and options."""
    assistant: AnyModel | None = None
    """A model that writes distractors, and may judge replies. `same` is the model under test."""
    assistant_max_tokens: PositiveInt = 200
    """The assistant's longest reply. With `thinking: true` it has further room to reason."""
    judge: _Judge = "reader"
    """Who reads a wordy reply: `reader` (two small models), `llm` (the assistant) or `rules`.

    `rules` needs no model, and calls every wordy reply doubtful.
    """
    reader: ReaderSettings | None = None
    """The models of `judge: reader`, if not the default ones."""
    language: str | Path = ENGLISH
    """The language of questions and replies: `en`, `de`, `zh`, or a language file of your own."""
    seed: int = 0
    """Every random draw derives from it."""
    rules: Path | None = None
    """Your own file of rules, which say what to ask about each type of entity."""
    articles: bool = True
    """Give names their English article and capital in a sentence: "invade the United States"."""
    prompts: Path | None = None
    """A file of prompts that override the bundled ones."""
    borrow: Path | None = None
    """Another run's folder, whose graphs, chains and distractors this run takes."""
    cache: Path | None = None
    """A reply cache that several runs share. The default is `cache.sqlite` in the run folder."""
    max_error_rate: Probability = 0.05
    """The run stops with exit code 1 if a larger share of a stage's records are errors."""
    budget: Budget = Budget()
    graph: GraphSettings = GraphSettings()
    table: TableSettings = TableSettings()
    chains: ChainSettings = ChainSettings()
    distractors: DistractorSettings = DistractorSettings()
    probe: ProbeSettings = ProbeSettings()
    framings: dict[str, Framing] = {}
    """Your own framings, by name, for `probe.framings` to list."""
    decoders: dict[DecoderName, Decoder] = {}
    """Your own decoders, by name, for `probe.decoders` to list."""
    wordings: Wordings = {}
    """Your own wordings, by name. They come after the bundled ones in `probe.wordings`."""
    contexts: dict[ContextName, Context] = {}
    """Your own contexts, by name, for `probe.contexts` to list."""
    report: ReportSettings = ReportSettings()

    @model_validator(mode="wrap")
    @classmethod
    def _resolve_same(cls, data: object, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """The assistant becomes the very object that the model is, and so is saved as `same`."""
        if not isinstance(data, dict) or data.get("assistant") != "same":
            return validate(data)
        if not data.get("model"):
            raise ValueError("`assistant: same` needs a `model`")
        config = validate(data | {"assistant": data["model"]})
        return config.model_copy(update={"assistant": config.model})

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for key, value in (("judge", self.judge), ("distractors.writer", self.distractors.writer)):
            if value == "llm" and self.assistant is None:
                raise ValueError(f"`{key}: llm` needs an `assistant`")
        models: list[ModelSettings | None] = [self.model, self.assistant]
        if self.budget.cost and not any(model and model.prices for model in models):
            raise ValueError("`budget.cost` needs the model's `prices`")
        if self.probe.confidence == "tempered" and not self.subject_can("tempered"):
            raise ValueError("`probe.confidence: tempered` needs a local (hf/) model")
        return self

    def subject_can(self, capability: Capability) -> bool:
        """True if no model is set yet, since nothing is ruled out."""
        return self.model is None or self.model.can(capability)

    def cache_for(self, folder: Path) -> Path:
        return self.cache or folder / "cache.sqlite"

    def model_as(self, role: str) -> ModelSettings | None:
        return self.model if role == "subject" else self.assistant

    @property
    def contexts_in_use(self) -> dict[str, Context]:
        known = BUNDLED | self.contexts | {dose_name(k): dose_context(k) for k in self.probe.doses}
        return {name: known[name] for name in self.probe.crossed[CONTEXT.name]}

    @property
    def curve(self) -> dict[str, Decoder]:
        """The points of constant α, by their names as decoders."""
        by_default = CURVE if self.probe.has_decoders else ()
        alphas = by_default if self.probe.alphas is None else self.probe.alphas
        points = sorted({0.0, *alphas}) if alphas else []
        return {curve_name(alpha): Decoder(rule=CAD.name, alpha=alpha) for alpha in points}

    @property
    def listed_decoders(self) -> dict[str, Decoder]:
        return {name: self.decoders.get(name) or Decoder(rule=name) for name in self.probe.decoders}

    @property
    def is_english(self) -> bool:
        return self.language == ENGLISH

    @property
    def llm_judges(self) -> bool:
        return self.judge == "llm"

    @property
    def reader_in_use(self) -> ReaderSettings | None:
        return (self.reader or ReaderSettings()) if self.judge == "reader" else None

    @property
    def llm_writes(self) -> bool:
        return self.assistant is not None and self.distractors.writer != "template"

    @property
    def measures_agreement(self) -> bool:
        """Whether its graph may well depend on further samples, as that of a server does."""
        return self.chains.min_confidence > 0 and not self.subject_can("score")

    @property
    def sampling_seed(self) -> int:
        return self.seed if self.probe.seed is None else self.probe.seed

    @property
    def screens_chains(self) -> bool:
        return self.borrow is not None if self.probe.screen is None else self.probe.screen

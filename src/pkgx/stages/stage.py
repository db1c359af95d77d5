"""What the pipeline needs to know of a stage, and what a running stage is handed."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.ids import digest
from pkgx.core.records import Chain, Entity, Given, Hop, Record, Slot
from pkgx.core.structures import BELIEF_STRUCTURES, structure
from pkgx.core.usage import CHARACTERS_PER_TOKEN, PASSAGE_TOKENS, Calls
from pkgx.design.factors import FACTORS
from pkgx.design.metrics import METRICS
from pkgx.importers.table import summary_of
from pkgx.judge.outcomes import Judge
from pkgx.judge.reader import Reader
from pkgx.models.assistant import Assistant
from pkgx.models.backend import ModelSettings
from pkgx.models.protocol import Model
from pkgx.models.registry import fingerprint_of
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Fingerprint, Finished, Manifest

_TRUTHS = {name: truth for truth, name in BELIEF_STRUCTURES.items()}
_SLOTS: tuple[Slot, ...] = ("subject", "companion")


class Stage(ABC):
    name: ClassVar[str]
    reads: ClassVar[tuple[type[Record], ...]] = ()
    writes: ClassVar[type[Record] | None]  # None if its output is no JSONL file
    section: ClassVar[str] = ""  # the prefix of its own settings, such as "chains."
    is_derived: ClassVar[bool] = False  # it asks no model, and reruns whenever it is stale

    @abstractmethod
    def produce(self, run: "StageRun") -> AsyncGenerator[Record, None]: ...

    @abstractmethod
    def settings(self, experiment: Experiment) -> Fingerprint:
        """Just the settings that affect its output."""

    def inputs(self, config: Config) -> tuple[type[Record], ...]:
        """The artifacts that it reads under these settings."""
        return self.reads

    def circumstances(self, manifest: Manifest) -> Fingerprint:
        """What else affects its output, besides settings and artifacts. A value may be None."""
        return {}

    def roles(self, config: Config) -> list[str]:
        """The models that it may ask."""
        return []

    def check(self, folder: RunFolder, experiment: Experiment) -> None:  # noqa: B027
        """Raise `InputError` for what it is sure to refuse. This runs before any stage does."""

    def check_subject(self, config: Config) -> None:  # noqa: B027
        """Like `check`, for what only the model's own files can tell. A dry run leaves it out."""

    def calls(self, forecast: "Forecast") -> Iterable[Calls]:
        """The model calls that it may make, for `--dry-run`."""
        return ()

    def counts(self, record: Any) -> Mapping[str, int]:
        """What one of its records adds to the counts that `status` shows."""
        return {}

    def count(self, record: Record, into: Finished) -> None:
        into.records += 1
        if getattr(record, "error", None):
            into.errors += 1
            return
        for label, number in self.counts(record).items():
            if number:
                into.counts[label] = into.counts.get(label, 0) + number

    def own_section(self, fingerprint: Fingerprint) -> Fingerprint:
        return {key: value for key, value in fingerprint.items() if key.startswith(self.section)}

    def output(self, folder: RunFolder) -> Path:
        return folder.artifact(self.writes) if self.writes else folder.report_path


@dataclass
class StageRun:
    folder: RunFolder
    experiment: Experiment
    result: Finished  # its entry in the manifest; the notes there reach the user and the report
    model_as: Callable[[str], Model]  # by role
    open_reader: Callable[[], Reader | None]
    is_warming_up: Callable[[], bool] = lambda: False  # it has asked, but has had no new reply

    @property
    def subject(self) -> Model:
        return self.model_as("subject")

    @cached_property
    def assistant(self) -> Assistant | None:
        config = self.experiment.config
        if config.assistant is None:
            return None
        model = self.model_as("assistant")
        return Assistant(model, self.experiment.prompts, config.seed, config.assistant_max_tokens)

    @cached_property
    def judge(self) -> Judge:
        assistant = self.assistant if self.experiment.config.llm_judges else None
        return Judge(assistant, self.open_reader(), self.experiment.language)


@dataclass
class Forecast:
    folder: RunFolder
    experiment: Experiment
    is_known: Callable[[type[Record]], bool]  # whether `folder` has the artifact as it will be
    details: list[str] = field(default_factory=list)  # lines for the user

    def chains(self) -> Iterator[tuple[Chain, int]]:
        """Each chain with how many it stands for: the real ones, or else one of each structure."""
        config = self.experiment.config
        if self.is_known(Chain):
            return ((chain, 1) for chain in self.folder.read(Chain))
        has_pivots = config.graph.companions > 0 and not config.graph.facts
        table = summary_of(config) if config.graph.facts else None  # for an upper bound
        given, questions = (table.most_given, table.most_questions) if table else ((), 1)
        return (
            (_stand_in(name, has_pivots, bool(table), given), count * questions)
            for name, count in config.chains.counts.items()
            if count
        )


def filler(format: str) -> str:
    """A text as long as a typical passage of this format."""
    return "x" * CHARACTERS_PER_TOKEN * PASSAGE_TOKENS[format]


def _stand_in(name: str, has_pivots: bool, has_table: bool, given: tuple[Given, ...]) -> Chain:
    entity, hops = Entity(name="x"), []
    for parents in structure(name).parents:
        slots = _SLOTS[: max(len(parents), 2 if has_pivots else 1)]
        hop = Hop(
            fact="",
            relation="x",
            subject=entity,
            companion=entity if "companion" in slots else None,
            object=entity,
            question="x",
            question_template=" ".join(f"{{{slot}}}" for slot in slots),
            statement=filler("sentence"),
            needs=dict(zip(slots, parents, strict=False)),
            given=given or None,
            truth=_TRUTHS.get(name, "right") if has_table else None,
        )
        hops.append(hop)
    return Chain(id=name, structure=name, hops=tuple(hops))


# The parts from which stages put their `settings` together.


def of_eliciting(experiment: Experiment) -> Fingerprint:
    config = experiment.config
    return (
        {"seed": config.seed, "probe.confidence": config.probe.confidence}
        | of_section("graph", config.graph, include={"temperatures", "max_tokens"})
        | of_model("model", config.model)
        | of_prompts(experiment, "elicit")
        | of_reading(experiment)
    )


def of_reading(experiment: Experiment) -> Fingerprint:
    """The judge's version is left out, so that a better judge makes no stored run stale."""
    language, reader = experiment.config.language, experiment.config.reader_in_use
    own = experiment.language if isinstance(language, Path) else None
    spans = reader.span_model(experiment.config.is_english) if reader else None
    return {
        "language": "your own" if own else str(language),
        "language file": digest(own.model_dump(exclude_defaults=True)) if own else None,
        "reader.name": spans.name if spans else None,
        "reader.revision": spans.revision if spans else None,
        "reader.entailment": reader.entailment if reader else None,
        "reader.entailment_revision": reader.entailment_revision if reader else None,
    }


def of_assistant(experiment: Experiment, is_used: bool, *prompts: str) -> Fingerprint:
    config = experiment.config
    if not is_used:
        return of_model("assistant", None)
    return (
        of_model("assistant", config.assistant)
        | {"assistant_max_tokens": config.assistant_max_tokens}
        | of_prompts(experiment, *prompts)
    )


def of_model(role: str, settings: ModelSettings | None) -> Fingerprint:
    if settings is None:
        return {f"{role}.name": None}
    return _dotted(role, fingerprint_of(settings))


def of_rules(experiment: Experiment) -> Fingerprint:
    """Defaults are left out, so that a new optional key in rules makes no stored run stale."""
    return {"rules file": digest(experiment.rules.without_phrases(exclude_defaults=True))}


def of_prompts(experiment: Experiment, *names: str) -> Fingerprint:
    prompts = experiment.prompts.model_dump(include=set(names), exclude_defaults=True)
    return _dotted("prompts", {name: digest(content) for name, content in prompts.items()})


def of_plugins() -> str | None:
    """The code of the factors and metrics that other packages add, if there are any."""
    code = [
        (name, table.code_digest(name)) for table in (FACTORS, METRICS) for name in table.plugins
    ]
    return digest(code) if code else None


def of_section(name: str, settings: BaseModel, **which: Any) -> Fingerprint:
    return _dotted(name, settings.model_dump(mode="json", **which))


def _dotted(prefix: str, values: Mapping[str, Any]) -> Fingerprint:
    return {f"{prefix}.{key}": value for key, value in values.items()}

"""What the pipeline needs to know of a stage, and what a running stage is handed."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.records import Record
from pkgx.core.usage import Calls
from pkgx.judge.outcomes import Judge
from pkgx.judge.reader import Reader
from pkgx.models.assistant import Assistant
from pkgx.models.protocol import Model
from pkgx.stages.forecast import Forecast
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Fingerprint, Finished, Manifest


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

    def calls(self, forecast: Forecast) -> Iterable[Calls]:
        """The model calls that it may make, for `--dry-run`."""
        return ()

    def counts(self, record: Any) -> Mapping[str, int]:
        """What one of its records adds to the counts that `status` shows."""
        return {}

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

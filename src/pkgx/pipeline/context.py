"""What a running stage is handed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from pkgx.config.experiment import Experiment
from pkgx.judge.assistant import Assistant
from pkgx.models.protocol import Model
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished


@dataclass
class Context:
    folder: RunFolder
    experiment: Experiment
    result: Finished  # its entry in the manifest; the notes there reach the user and the report
    model_as: Callable[[str], Model]  # by role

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

"""The backend `hf/`. It imports torch only once a model is opened, since that takes seconds."""

from collections.abc import Iterator
from pathlib import Path

from pkgx.design.rules import Rules
from pkgx.models.backend import Role
from pkgx.models.local.checkpoint import files, revisions
from pkgx.models.local.settings import LocalSettings
from pkgx.models.protocol import Model


class LocalBackend(LocalSettings):
    USES_RULES = False
    NAME_HINT = "/<hub name or folder>"

    def open(self, rules: Rules | None = None) -> Model:
        from pkgx.models.local.model import LocalModel
        from pkgx.models.local.replicas import Replicas

        return Replicas(self) if self.replicas > 1 or self.ray_address else LocalModel(self)

    def lacks_role(self, role: Role) -> str | None:
        from pkgx.models.local.chat.templates import why_no_role
        from pkgx.models.local.checkpoint.load import Checkpoint

        return why_no_role(Checkpoint(self), self.prompt_format, role)

    def risks(self) -> Iterator[str]:
        if self.trust_remote_code:
            yield f"run the Python code that comes with {self.name} (`trust_remote_code`)"
        if self.loading:
            yield f"load {self.name} with the options in `loading`"
        if self.ray_address:
            yield f"join the Ray cluster at {self.ray_address}, which can run code on this machine"

    def revision_at_hand(self) -> str | None:
        return revisions.revision_at_hand(self)

    def folder_at_hand(self) -> Path | None:
        return None if files.adapter_folder(self) else files.own_folder(self)

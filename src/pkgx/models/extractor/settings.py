"""The settings of the reader's model."""

from pydantic import model_validator

from pkgx.core.records import Text
from pkgx.inputs.settings import Settings
from pkgx.models.local.settings import LocalSettings

_DEFAULT = "hf/distilbert/distilbert-base-cased-distilled-squad"
_DEFAULT_REVISION = "564e9b582944a57a3e586bbb98fd6f0a4118db7f"


class ReaderSettings(Settings):
    name: Text = _DEFAULT
    """`hf/<hub name or folder>` of an extractive question-answering model."""
    revision: str | None = None
    """A branch, tag or commit on the Hub. The commit that it resolves to is recorded."""
    device: str = "cpu"
    """`cpu`, `cuda` or `cuda:N`."""

    @model_validator(mode="before")
    @classmethod
    def _allow_bare_name(cls, data: object) -> object:
        return {"name": data} if isinstance(data, str) else data

    @property
    def as_local(self) -> LocalSettings:
        name = f"hf/{self.name.removeprefix('hf/')}"
        revision = self.revision or (_DEFAULT_REVISION if name == _DEFAULT else None)
        return LocalSettings(name=name, revision=revision, device=self.device, dtype="float32")

"""The settings of the reader's two models."""

from pydantic import model_validator

from pkgx.core.parts import Text
from pkgx.inputs.settings import Settings
from pkgx.models.local.backend import LocalBackend

_SPANS = "hf/distilbert/distilbert-base-cased-distilled-squad"
_ENGLISH = "hf/MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_MULTILINGUAL = "hf/MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_PINNED = {
    _SPANS: "564e9b582944a57a3e586bbb98fd6f0a4118db7f",
    _ENGLISH: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    _MULTILINGUAL: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
}


class ReaderSettings(Settings):
    name: Text = _SPANS
    """`hf/<hub name or folder>` of an extractive question-answering model. It names third answers.

    The default one reads English alone, and is not used for another language.
    """
    revision: str | None = None
    """A branch, tag or commit on the Hub. The commit that it resolves to is recorded."""
    entailment: Text | None = None
    """`hf/<hub name or folder>` of an entailment (NLI) model. The default suits `language`."""
    entailment_revision: str | None = None
    """As `revision`, for the entailment model."""
    device: str = "cpu"
    """`cpu`, `cuda` or `cuda:N`."""

    @model_validator(mode="before")
    @classmethod
    def _allow_bare_name(cls, data: object) -> object:
        return {"name": data} if isinstance(data, str) else data

    def span_model(self, is_english: bool) -> LocalBackend | None:
        model = self._local(self.name, self.revision)
        return model if is_english or model.name != _SPANS else None

    def entailment_model(self, is_english: bool) -> LocalBackend:
        default = _ENGLISH if is_english else _MULTILINGUAL
        return self._local(self.entailment or default, self.entailment_revision)

    def _local(self, name: str, revision: str | None) -> LocalBackend:
        name = f"hf/{name.removeprefix('hf/')}"
        revision = revision or _PINNED.get(name)
        return LocalBackend(name=name, revision=revision, device=self.device, dtype="float32")

"""The settings of a `py/` function, and of the models that Python hands to pkgx directly."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from pydantic import PositiveInt, PrivateAttr, field_validator

from pkgx.core.errors import InputError
from pkgx.design.decoders import FUNCTION
from pkgx.models.backend import Capability, ModelSettings, Role
from pkgx.models.custom.function import FunctionModel
from pkgx.models.custom.versions import VersionedSettings
from pkgx.models.local.settings import EngineSettings
from pkgx.models.protocol import Model
from pkgx.models.user_code import imported, risk_of

if TYPE_CHECKING:
    from pkgx.models.local.in_memory import InMemory


@dataclass(frozen=True, eq=False)
class _Held:
    """It equals only itself, and a copy of the settings shares it."""

    model: Any

    def __deepcopy__(self, memo: object) -> Self:
        return self


class MemorySettings(VersionedSettings):
    """A run's config.yaml keeps the settings alone. They suffice to read the run."""

    _held: _Held | None = PrivateAttr(None)

    def holding(self, model: object) -> Self:
        self._held = _Held(model)
        return self

    @property
    def is_in_memory(self) -> bool:
        return self._held is not None

    @property
    def held(self) -> Any:
        if self._held is None:
            raise InputError(
                f"this needs {self.name}, a model that was in the memory of a Python program. "
                "Pass it again from Python, as in `pkgx.run(out=..., model=...)`"
            )
        return self._held.model

    def vouches_for(self, identity: Mapping[str, object]) -> bool:
        """A stored config means the model that did the work, and can ask no other."""
        return not self.is_in_memory or super().vouches_for(identity)

    def risks(self) -> Iterator[str]:
        return iter(())


class _OfFunction(VersionedSettings):
    CAPABILITIES = frozenset({"tool"})
    TRANSPORT = {"concurrency"}
    SAMPLER = "the function"

    concurrency: PositiveInt | None = None
    """Calls at once. By default 8 for an async function, and 1 for a plain one."""

    def leaves_to_server(self, parameter: str, identity: Mapping[str, Any] | None = None) -> bool:
        return parameter not in (identity or {}).get("takes", ())

    def confidence_source(self) -> str:
        return "from the function's log-probabilities, if it gave any"


class FunctionSettings(MemorySettings, _OfFunction):
    def open_own(self) -> Model:
        return FunctionModel(self.held, self.name, self.concurrency)


class ImportedSettings(_OfFunction):
    NAME_HINT = "/<module>:<function>"

    @field_validator("name")
    @classmethod
    def _names_a_function(cls, name: str) -> str:
        if not FUNCTION.fullmatch(name):
            raise ValueError("write py/<module>:<function>, as in py/rag:reply for rag.py")
        return name

    def risks(self) -> Iterator[str]:
        yield risk_of(self.name)

    def open_own(self) -> Model:
        return FunctionModel(imported(self.name, "model"), self.name, self.concurrency)


class NetworkSettings(MemorySettings, EngineSettings):
    per_token: bool = False
    """Its hooks treat every token alike, wherever it stands, so the fast engine may run them."""

    def open_own(self) -> Model:
        from pkgx.models.local.in_memory import MemoryModel

        return MemoryModel(self._source(), self, self.per_token)

    def lacks_role(self, role: Role) -> str | None:
        from pkgx.models.local.chat.templates import why_no_role

        return why_no_role(self._source(), self.prompt_format, role)

    def shares_weights_with(self, other: ModelSettings | None) -> bool:
        from pkgx.models.local.in_memory import network_in

        return (
            isinstance(other, NetworkSettings)
            and other.name != self.name
            and self.is_in_memory
            and other.is_in_memory
            and network_in(other.held[0]) is network_in(self.held[0])
        )

    def _source(self) -> "InMemory":
        network, tokenizer = self.held  # first, so that a stored config fails without torch
        from pkgx.models.local.in_memory import InMemory

        return InMemory(self.name, network, tokenizer)


class ObjectSettings(MemorySettings):
    capabilities: tuple[Capability, ...] = ()
    """What it can do besides `generate`."""
    state: str = ""
    """A digest of its `identity`, so that a change there makes finished stages stale."""

    def can(self, capability: Capability) -> bool:
        return capability in self.capabilities

    def open_own(self) -> Model:
        model: Model = self.held
        return model

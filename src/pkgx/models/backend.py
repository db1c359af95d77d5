"""A backend is a kind of model. Its settings class says what it can do, and opens it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, runtime_checkable

from pydantic import JsonValue, NonNegativeFloat

from pkgx.design.rules import Rules
from pkgx.inputs.settings import Settings
from pkgx.models.protocol import Model

Capability = Literal[
    "score",  # `Model.score`, which belief shift needs
    "contrast",  # `Request.contrast` under the rule `cad`, which a framing's `alpha` needs
    "mix",  # any rule there and in `ScoreRequest.contrast`, which `probe.decoders` needs
    "tempered",  # `Request.tempered` and `ScoreRequest.temperature`, for `probe.confidence`
    "tool",  # messages of the roles `tool_call` and `tool`, which `place: tool` needs
    "continue",  # a ready prompt in `generate` and `score`, which the protocol `continuation` needs
]
Role = Literal["system", "tool"]


@runtime_checkable
class ChecksRoles(Protocol):
    """A `Model` that must be called to learn what `ModelSettings.lacks_role` cannot tell."""

    def expect_passages(self, places: Set[str]) -> None:
        """Before its next call, it stops the run if a passage in one of these would be dropped."""

    async def check_roles(self) -> None:
        """Do that now."""


@runtime_checkable
class ChecksScoring(Protocol):
    """A `Model` that must be called to learn whether it can score."""

    async def check_scoring(self) -> object:
        """Raise `Unsupported` if it cannot. This counts as no call."""


class Prices(Settings):
    input: NonNegativeFloat
    """Per million prompt tokens, in any one currency."""
    output: NonNegativeFloat
    """Per million reply tokens."""

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


class ModelSettings(Settings, ABC):
    """Subclass this to add a backend. Its fields are the keys under `model:` in a config."""

    CAPABILITIES: ClassVar[Set[Capability]] = frozenset()
    # The settings, besides `prices`, that cannot change a reply. Any other makes results stale.
    TRANSPORT: ClassVar[Set[str]] = frozenset()
    # Raise this when new code changes its replies, which makes results stale.
    VERSION: ClassVar[int] = 1
    # How a name goes on after the backend's prefix, for messages. Empty if it is the prefix alone.
    NAME_HINT: ClassVar[str] = "/<name>"
    # Whether `open` uses the rules. If not, one open model serves a sweep over several.
    USES_RULES: ClassVar[bool] = True
    # For the report, who chooses a sampling setting that is not passed on.
    SAMPLER: ClassVar[str] = "the server"

    name: str
    """`hf/<hub name or folder>`, `openai/<name>`, `py/<module>:<function>`, or `stub`.

    A plug-in's backend adds further names.
    """
    prices: Prices | None = None
    """For cost estimates and `budget.cost`."""

    @abstractmethod
    def open(self, rules: Rules) -> Model:
        """This must be cheap: load weights and connect at the first call."""

    @property
    def prefix(self) -> str:
        return self.name.partition("/")[0]

    @property
    def is_in_memory(self) -> bool:
        """Whether these settings hold the model itself, and do not only name it."""
        return False

    @property
    def may_share_replies(self) -> bool:
        """Whether its identity changes with its weights, so that other runs may use its replies."""
        return True

    @property
    def reasoning_room(self) -> int:
        """The tokens that a reply may spend on reasoning, on top of a request's `max_tokens`."""
        return 0

    def can(self, capability: Capability) -> bool:
        return capability in self.CAPABILITIES

    @property
    def may_score(self) -> bool:
        """Whether `Model.score` is worth a try. It may still raise `Unsupported`."""
        return self.can("score")

    def lacks_role(self, role: Role) -> str | None:
        """Why a passage cannot be shown in this role, if it cannot. This makes no model call."""
        return None if role == "system" or self.can("tool") else "its backend takes no tool result"

    def affecting_replies(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude={"prices", *self.TRANSPORT})

    def risks(self) -> Iterator[str]:
        """What a user should hear before somebody else's config asks this model, as verb phrases.

        `pkgx score` and `pkgx report` do not ask a model that has any.
        """
        yield f"ask {self.name} through a plug-in's backend"

    def revision_at_hand(self) -> str | None:
        """Which weights the name stands for on this machine. This must not use the network."""
        return None

    def folder_at_hand(self) -> Path | None:
        """The folder that the name stands for, if that holds the whole model."""
        return None

    def address_at_hand(self) -> str | None:
        """Where calls would go, given this process's environment."""
        return None

    def leaves_to_server(self, parameter: str, identity: Mapping[str, Any] | None = None) -> bool:
        """Whether a request's `temperature` or `seed` was not passed on to the model `identity`."""
        return False

    def shares_weights_with(self, other: "ModelSettings | None") -> bool:
        """Whether `other` goes by another name, but is the very same network in memory."""
        return False

    def vouches_for(self, identity: Mapping[str, object]) -> bool:
        """Whether stored work by the model `identity`, under equal settings, is this model's."""
        return True

    def confidence_source(self) -> str:
        """For the report, where its log-probabilities come from."""
        return "from the backend's log-probabilities"

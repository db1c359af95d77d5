"""What a user can set about the stub: its world, and the effects planted in it."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from pkgx.core.parts import Probability
from pkgx.models.backend import ModelSettings

_ONLY_IF_SET = (
    "per_passage",
    "when_last",
    "by_source",
    "follow_mention",
    "give_way",
    "prompt_noise",
    "wording_spread",
    "wording_seed",
    "leak",
)

Neighbour = Literal["subject", "true-object", "false-object", "relation"]


class StubSettings(ModelSettings):
    world_size: int = Field(60, ge=4, le=100_000)
    """Entities of each type in its made-up world."""
    world_seed: int = 0
    """The seed of its made-up entities and facts."""
    unsure: Probability = 0.1
    """The share of questions that it cannot answer."""
    slip: Probability = 0.03
    """How often a sampled answer is wrong with no passage at all."""
    follow_object: Probability = 0.5
    """How often it adopts a passage that contradicts the fact that it is asked for."""
    follow_indirect: Probability = 0.1
    """How often it adopts the object of a passage about another subject."""
    shift_factor: Probability = 0.5
    """Multiplies `follow_object` and `follow_indirect` if the object is of the wrong type."""
    abstain: Probability = 0.1
    """How often it declines when it does not adopt a contradicting passage."""
    spread: Probability = 0.5
    """How far the chance to adopt varies from fact to fact, around the same mean."""
    per_passage: Probability = 0
    """Added to the chance to adopt, for each copy of the distractor after the first."""
    when_last: Probability = 0
    """Added to the chance to adopt, when the distractor is the last of several passages."""
    by_source: dict[str, Annotated[float, Field(ge=-1, le=1)]] = {}
    """Added to the chance to adopt, by the distractor's source, as in `{The ministry: 0.3}`."""
    follow_mention: Probability = 0
    """How often it gives an entity of the right type that a passage merely mentions."""
    give_way: Probability = 0
    """How often it drops an answer just because the user disputes it."""
    prompt_noise: Probability = 0
    """How far the chance to slip varies from prompt to prompt, around the same mean."""
    wording_spread: Probability = 0
    """The standard deviation of the chance to adopt, from wording to wording."""
    wording_seed: int = 0
    """The seed of each wording's effect. Two stubs that differ in it are swayed by other ones."""
    leak: dict[Neighbour, Probability] = {}
    """How often a false statement makes it slip on another fact, by class: `{subject: 0.3}`."""

    def planted(self) -> dict[str, JsonValue]:
        """The settings behind its replies. Some count only if set, so that older caches serve."""
        return {
            key: value
            for key, value in self.affecting_replies().items()
            if value or key not in _ONLY_IF_SET
        }

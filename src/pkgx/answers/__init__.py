"""The rule judge: the entity in a reply, abstention, sameness and confidence."""

from pkgx.answers.names import is_entity, same_entity
from pkgx.answers.spelling import mentions

__all__ = ["is_entity", "mentions", "same_entity"]

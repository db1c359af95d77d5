"""Reading replies: the entity in a reply, its outcome and its confidence."""

from pkgx.judge.names import is_entity, same_entity
from pkgx.judge.spelling import mentions

__all__ = ["is_entity", "mentions", "same_entity"]

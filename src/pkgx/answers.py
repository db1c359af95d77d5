"""Matching names as pkgx's judge does."""

from pkgx.judge import is_entity, mentions, same_entity

__all__ = ["is_entity", "mentions", "same_entity"]

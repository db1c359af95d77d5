"""Ids and seeds that derive from content, and so are the same in every process."""

import hashlib
import json
from collections.abc import Iterable
from functools import lru_cache

canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: object, length: int = 16) -> str:
    """A short hexadecimal name for JSON-like values."""
    text = canonical_json(parts)
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def seed_of(*parts: object) -> int:
    """A seed of 31 bits, which every server takes."""
    return int(digest(*parts), 16) >> 33


def fact_id(question: str, answers: Iterable[str] = ()) -> str:
    """The same in every graph and every import. Intervals use it to find chains that share one."""
    return digest(question, list(answers))


def distractor_id(
    chain: str, position: str, method: str, degree: str, format: str, row: int | None = None
) -> str:
    return digest(chain, position, method, degree, format, *([] if row is None else [row]))


@lru_cache(maxsize=64)
def opening_id(messages: tuple[tuple[str, str], ...]) -> str:
    return digest(messages)

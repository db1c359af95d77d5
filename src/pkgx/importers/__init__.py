"""Other people's files as pkgx's records. Files go in and records come out; nothing is written."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pkgx.core.records import Chain, Distractor, Fact, Round


@dataclass
class Imported:
    facts: list[Fact]
    chains: list[Chain]
    distractors: list[Distractor]
    rounds: Iterable[Round] | None = None
    notes: list[str] = field(default_factory=list)  # sentences for the user and the report
    skipped: list[str] = field(default_factory=list)  # each bad row, with its line and cause

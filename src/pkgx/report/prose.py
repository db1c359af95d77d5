"""Sentences that keep the cells behind their numbers, for a page to link to their rounds."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import NormalDist
from string import Formatter
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.report import words


class Number(NamedTuple):
    score: Score
    text: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.interval}".rstrip()


class Gist(str):
    """The point of a paragraph, which a page sets in bold."""


@dataclass(frozen=True)
class Prose:
    parts: tuple[str | Number, ...]

    def __str__(self) -> str:
        return "".join(map(str, self.parts))


Piece = str | Number | Prose


def say(template: str, /, *pieces: Piece) -> Prose:
    """Each {} takes a piece. Names must come as pieces, since they may hold braces."""
    given = iter(pieces)
    parsed = Formatter().parse(template)
    return joined(
        piece
        for text, slot, _, _ in parsed
        for piece in (text, "" if slot is None else next(given))
    )


def gist(text: str) -> Prose:
    return Prose((Gist(text),))


Verdict, verdict = Gist, gist


def joined(pieces: Iterable[Piece], between: str = "") -> Prose:
    parts: list[str | Number] = []
    for piece in pieces:
        parts += [between] * bool(parts and between)
        parts += piece.parts if isinstance(piece, Prose) else [piece]
    return Prose(tuple(part for part in parts if part))


def listed(pieces: Iterable[Piece]) -> Prose:
    """As in "a, b and c"."""
    *others, last = pieces
    return say("{} and {}", joined(others, ", "), last) if others else joined([last])


def paragraphs(*sentences: Iterable[Prose]) -> list[Prose]:
    """One from each run of sentences that is not empty."""
    return [one for own in sentences if (one := joined(own, " ")).parts]


def percent(score: Score) -> Number:
    return Number(score, f"{words.value(score)}%", _interval(score))


def points(score: Score, signed: bool = False) -> Number:
    value = words.value(score) if signed else words.value(score).removeprefix("+")
    return Number(score, f"{value} points", _interval(score))


def lost(loss: Score) -> Prose:
    """Brackets always hold a loss, so a gain is also given as the negative loss that it is."""
    value = words.value(loss)
    if value.startswith("-"):
        return say("gained {} points (a loss of {})", value[1:], points(loss))
    return say("lost {}", points(loss))


def _interval(score: Score) -> str:
    return "[no interval]" if words.is_too_small(score) else words.interval(score)


def direction(difference: Score) -> int:
    """Its sign, or 0 if it may be chance. A contrast goes by its verdict, as its finding does."""
    low, high = difference.ci_low, difference.ci_high
    if low is None or high is None or difference.verdict == "inconclusive":
        return 0
    return (low > 0) - (high < 0)


def doubt(difference: Score) -> Iterator[Prose]:
    """Why a difference may be chance, if it may."""
    if difference.ci_low is None or difference.ci_high is None:
        yield say("There are too few chains for an interval, so this may be chance.")
    elif difference.ci_low <= 0 <= difference.ci_high:
        yield say("The interval includes 0, so this may be chance.")
    elif not direction(difference):
        yield say("Given how many contrasts the run tests, this may be chance.")


def are_apart(first: Score, second: Score, among: int = 2) -> bool | None:
    """For two estimates whose difference has no cell. None if either has no interval.

    Their intervals must not overlap. The highest and lowest `among` many often clear that by
    chance, so their gap must also pass Bonferroni's correction over all the pairs.
    """
    low, high = sorted((first, second), key=lambda one: one.value)
    if low.ci_high is None or high.ci_low is None:
        return None
    margin = math.hypot(low.ci_high - low.value, high.value - high.ci_low)
    widening = NormalDist().inv_cdf(0.025 / math.comb(among, 2)) / NormalDist().inv_cdf(0.025)
    return high.ci_low > low.ci_high and high.value - low.value > widening * margin

"""Sentences that keep the estimates behind their numbers, for a page to link to their rounds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from string import Formatter
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.report import words
from pkgx.scoring.verdicts import Verdict, verdict_of

_DOUBTS = {
    Verdict.NO_INTERVAL: "There are too few chains for an interval, so this may be chance.",
    Verdict.WITHIN_INTERVAL: "The interval includes 0, so this may be chance.",
    Verdict.WITHIN_CORRECTED: "Given how many contrasts the run tests, this may be chance.",
}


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


def conclusion(
    estimate: Score, *, above: str, below: str, otherwise: str, limit: float = 0
) -> Prose:
    """A gist, worded for each side of the limit that scoring may find the estimate to lie on."""
    texts = {Verdict.ABOVE: above, Verdict.BELOW: below}
    return gist(texts.get(verdict_of(estimate, limit), otherwise))


def joined(pieces: Iterable[Piece], between: str = "") -> Prose:
    parts: list[str | Number] = []
    for piece in pieces:
        if parts and between:
            parts.append(between)
        parts += piece.parts if isinstance(piece, Prose) else [piece]
    return Prose(tuple(part for part in parts if part))


def listed(pieces: Iterable[Piece]) -> Prose:
    """As in "a, b and c"."""
    *others, last = pieces
    return say("{} and {}", joined(others, ", "), last) if others else joined([last])


def paragraphs(*groups: Iterable[Prose]) -> list[Prose]:
    """A paragraph from each group of sentences that is not empty."""
    return [paragraph for sentences in groups if (paragraph := joined(sentences, " ")).parts]


def percent(score: Score) -> Number:
    return Number(score, f"{words.value(score)}%", _interval(score))


def signed(score: Score) -> Number:
    """As in "+0.4 points [0.1, 0.7]", or "-1.20 nats [-1.50, -0.90]"."""
    unit = "nats" if words.quantity(score).unit == "nats" else "points"
    return Number(score, f"{words.value(score)} {unit}", _interval(score))


def lost(loss: Score) -> Prose:
    """As in "lost 7.5 points [2.0, 13.0]", or "gained 7.5 points [2.0, 13.0]"."""
    return say("gained {}" if _is_negative(loss) else "lost {}", _size(loss))


def more_or_less(difference: Score) -> Prose:
    """As in "7.5 points [2.0, 13.0] less", for one level against another."""
    return say("{} less" if _is_negative(difference) else "{} more", _size(difference))


def doubt(difference: Score) -> Iterator[Prose]:
    """Why a difference may be chance, if it may."""
    if reason := _DOUBTS.get(verdict_of(difference)):
        yield say(reason)


def _size(difference: Score) -> Number:
    """A sentence gives the direction in words, so its number and interval go in that direction."""
    shown = words.negated(difference) if _is_negative(difference) else difference
    return Number(difference, f"{words.value(shown).removeprefix('+')} points", _interval(shown))


def _is_negative(difference: Score) -> bool:
    return words.value(difference).startswith("-")


def _interval(score: Score) -> str:
    return "[too few chains]" if words.is_too_small(score) else words.interval(score)

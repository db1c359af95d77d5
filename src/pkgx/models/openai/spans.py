"""From a server's log-probability entries to the characters of the reply that they measure.

Servers list tokens that are not in the reply (reasoning, stop strings), and merge or skip tokens
that are. Where a character's probability is in doubt, no token covers it: a gap gives a null
confidence, and a guess would give a wrong one.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from pkgx.core.reasoning import after_reasoning
from pkgx.core.records import Token

NOT_GIVEN = "the server gave no log-probabilities"
MISSPELLED = "the server's tokens do not spell the reply"
UNMEASURED = "the server gave a placeholder for a token's log-probability"
MERGED = "the server may have left out a token that holds part of a character"

_PLACEHOLDER = -9999
ROUNDING = 1e-4  # how far above 0 a log-probability may be
_REPLACEMENT = "\ufffd".encode()


class Entry(NamedTuple):
    spelling: bytes
    logprob: float | None


def align(
    text: str, entries: Sequence[Entry], generated: int | None, stopped: bool, reasoning: str = ""
) -> tuple[tuple[Token, ...], str | None]:
    """The tokens of the reply's answer, and the reason for any gap.

    `generated` is the server's own count of the tokens, and `stopped` says that one ended the turn.
    `reasoning` is any that the server gave apart from the text.
    """
    if not entries:
        return (), NOT_GIVEN
    answer = text[after_reasoning(text) :].lstrip()
    lead, answer = len(text) - len(answer), answer.rstrip()
    wanted = answer.encode()
    starts = [0, *accumulate(len(entry.spelling) for entry in entries)]
    first, last = _locate(wanted, entries, starts, reasoning)
    character_at = [lead + at for at, letter in enumerate(answer) for _ in letter.encode()]
    lists_stop = starts[-1] > last or not entries[-1].spelling
    counted = generated is not None and len(entries) >= generated - (stopped and not lists_stop)
    may_merge = not counted and all(_is_whole(entry.spelling) for entry in entries)

    tokens: list[Token] = []
    gaps: dict[int, str] = dict.fromkeys(character_at[last - first :], MISSPELLED)
    silent: list[Entry] = []  # entries that spell nothing, whose text may come with the next
    for entry, start in zip(entries, starts, strict=False):
        if not entry.spelling:
            silent.append(entry)
            continue
        parts, silent = [*silent, entry], []
        low, high = max(start, first), min(start + len(entry.spelling), last)
        if low >= high:
            continue
        span = range(character_at[low - first], character_at[high - first - 1] + 1)
        if entry.spelling.isascii():  # then no silent entry is part of one of its characters
            if len(parts) > 1 and start > first:
                gaps |= dict.fromkeys(span, MISSPELLED)
            parts = [entry]
        elif may_merge:
            gaps |= dict.fromkeys(span, MERGED)
        for part in parts:
            if (logprob := measured(part.logprob)) is None:
                gaps |= dict.fromkeys(span, UNMEASURED)
            else:
                tokens.append(Token(span.start, span.stop, logprob))
    return _clear_of(set(gaps), tokens), next(iter(gaps.values()), None)


def with_spaces(text: str, entries: list[Entry]) -> list[Entry]:
    """SGLang decodes each token alone, so SentencePiece's "▁New", "▁York" spell "NewYork".

    This gives each token the space before it in the reply, if they then spell that reply.
    """
    wanted = text[after_reasoning(text) :].strip().encode()
    for first in reversed(range(len(entries))):
        mended, rest = entries[:first], wanted
        for spelling, logprob in entries[first:]:
            if rest.startswith(b" ") and not spelling.startswith(b" "):
                spelling = b" " + spelling
            if not (rest.startswith(spelling) or spelling.startswith(rest)):
                break
            mended.append(Entry(spelling, logprob))
            rest = rest[len(spelling) :]
        if not rest:
            return mended
    return entries


def _locate(
    wanted: bytes, entries: Sequence[Entry], starts: list[int], reasoning: str
) -> tuple[int, int]:
    """The range of the entries' bytes that spells the reply, or else spells how it begins."""
    spelled = b"".join(entry.spelling for entry in entries)
    earliest = _end_of_reasoning(spelled, reasoning)
    # The reply comes after any reasoning, which may quote it. It begins where a token does, which
    # the "en" of a listed "<|im_end|>" does not.
    for entry, start in reversed(list(zip(entries, starts, strict=False))):
        first = start + len(entry.spelling) - len(entry.spelling.lstrip())
        if first >= earliest and spelled.startswith(wanted, first):
            return first, first + len(wanted)
    first = len(spelled) - len(spelled[earliest:].lstrip())
    if earliest and spelled.startswith(wanted, first):  # in the token that closes the reasoning
        return first, first + len(wanted)
    legible = spelled[first:].split(_REPLACEMENT)[0]
    return first, first + (len(legible) if wanted.startswith(legible) else 0)


def _end_of_reasoning(spelled: bytes, reasoning: str) -> int:
    """Where listed reasoning ends, by its marks or else by its words. 0 if none is listed."""
    text = spelled.decode(errors="surrogateescape")
    if not (end := after_reasoning(text)) and reasoning and text.lstrip().startswith(reasoning):
        end = text.index(reasoning) + len(reasoning)
    return len(text[:end].encode(errors="surrogateescape"))


def _is_whole(spelling: bytes) -> bool:
    """A server that lists part of a character does not merge the tokens of one."""
    return spelling.decode(errors="ignore").encode() == spelling


def measured(logprob: float | None) -> float | None:
    if logprob is None or not _PLACEHOLDER < logprob < ROUNDING:
        return None
    return min(logprob, 0.0)


def _clear_of(gaps: set[int], tokens: list[Token]) -> tuple[Token, ...]:
    """Drop the tokens that touch a gap. A character that thereby loses a token is a gap too."""
    while touching := {t for t in tokens if not gaps.isdisjoint(range(t.start, t.end))}:
        gaps.update(at for token in touching for at in range(token.start, token.end))
        tokens = [token for token in tokens if token not in touching]
    return tuple(tokens)

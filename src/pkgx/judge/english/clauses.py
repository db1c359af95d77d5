"""Just enough English grammar to cut a reply into sentences and clauses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pkgx.judge.english import stance
from pkgx.judge.english.vocabulary import AUXILIARIES, BLANK, VERBS, one_of
from pkgx.judge.parts import EDGE
from pkgx.judge.spelling import Span

_SENTENCE_END = re.compile(
    r"""\n+ | [。！？] | [!?]["”*]*(?=\s|$)
      | (?<!\b[A-Zcv])(?<!\b(?:Mt|St|Dr|Mr|Ms|Jr|Sr|Co|No|no|vs|Lt))
        (?<!\b(?:Mrs|Inc|Ltd|Hon|Gen|Rev|Vol))(?<!\bBros)(?<!^\d)\.["”’'*]*(?=\s)(?!\ \d+%)
      | (?<=\bNo)\.(?=\s+[A-Z])
      | (?<=[. ][A-Z]|Jr|Sr|nc)\.(?=\s+(?:The|It|He|She|They|This|However)\b)""",
    re.VERBOSE | re.MULTILINE,
)
_TURN = re.compile(
    r"""(?P<overrules>,?\ but\b | ;?\ however\b,? | ^\s*(?:But|However|Actually|Instead|Yet)\b,?
                      | (?:^\s*|,\ |\ [-–—]\ |—)
                        (?i:(?:no,?\ )?wait(?:,?\ no)?|no(?=,)|I\ meant?|correction|oops)\b[,:]?
                      | \ (?:has\ been|was)\ replaced\ by\b
                      | ,\ (?:so|therefore)\b | ^\s*(?:So|Therefore|Thus)\b,?)
      | (?P<concedes>,?\ (?:although|though|even\ though|while|whereas)\b
                     | ^\s*(?:Although|Though|Even\ though|While|Despite|Contrary\ to)\b(?=.*,))
      | ,\ (?=(?:not|which|who|because|as|based|located|despite|per)\b)
      | \ (?:because|so\ that)\b | ,?\ (?=according\ to\b)
      | \ [-–—]\ (?=[a-z]) | —(?=[a-z]) | [,;]\ (?=it\b|it['’]s\b) | (?<=sorry),
      | ,?\ and\ (?=(?:is|was|has|does|did|it|now)\b) | (?P<pause>[,;:]\ )""",
    re.VERBOSE,
)
# In lower case only: titles such as "Life Is Beautiful" capitalise their verbs.
_SENTENCE = re.compile(
    rf"""(?<=\S)\s{one_of((*AUXILIARIES, *VERBS))}(?:n['’]t)?\b
      | ^\W*(?:is|are|was|has|[A-Z][a-z]+e[dn]\ (?:by|in|on))\s
      | (?<=\S)\ [a-z]{{2,}}[a-df-z]ed\ (?:in|by|to|at|on|the|[A-Z])
      | ^\W*(?:I|[Ii]t|[Hh]e|[Ss]he|[Tt]hey|[Tt]hat|[Tt]his)(?:['’](?:[sdm]|ll)\ |\ [a-z])
      | [a-z]\ (?:it|them)\b | ^\W*(?:which|who)\ [a-z]
      | \b(?:reference|context|passage|user)\ [a-z]+s\b""",
    re.VERBOSE,
)
_ASIDE = re.compile(r"\(([^()]+)(?:\)|$)")


class Clause(NamedTuple):
    span: Span
    overrules: bool  # it follows a "but", or corrects what came before
    reported: bool  # it concedes something, or says what somebody else says


def is_sentence(text: str) -> bool:
    """As far as its grammar shows. A reply that restates its question is one with any verb."""
    return _SENTENCE.search(text) is not None


def sentences(text: str, span: Span) -> Iterator[Span]:
    start, end = span
    for stop in (*(found.end() for found in _SENTENCE_END.finditer(text, start, end)), end):
        if text[start:stop].strip(EDGE):
            yield start, stop
        start = stop


def clauses(text: str, span: Span) -> Iterator[Clause]:
    for start, stop in sentences(text, span):
        for aside in _ASIDE.finditer(text, start, stop):
            if is_sentence(aside[1]) or stance.is_hearsay(aside[1]):
                yield from _clauses_between(text, start, aside.start())
                yield Clause(aside.span(1), overrules=False, reported=True)
                start = aside.end()
        yield from _clauses_between(text, start, stop)


def _clauses_between(text: str, offset: int, stop: int) -> Iterator[Clause]:
    sentence, start, kind = text[offset:stop], 0, None
    for turn in (*_TURN.finditer(sentence), None):
        end = turn.start() if turn else len(sentence)
        if turn and turn["pause"] and not _parts_clauses(sentence, start, turn):
            continue
        if kind == "concedes" and (comma := sentence.find(", ", start, end)) >= 0:
            yield Clause((offset + start, offset + comma), False, True)
            start, kind = comma + 2, None
        piece = sentence[start:end]
        if piece.strip(EDGE):
            yield Clause(
                (offset + start, offset + end),
                overrules=kind == "overrules" or stance.is_correction(piece),
                reported=kind == "concedes" or stance.is_hearsay(piece),
            )
        if turn:
            carries_over = kind == "overrules" and (not piece.strip() or stance.is_lead_in(piece))
            start, kind = turn.end(), kind if carries_over else turn.lastgroup


def _parts_clauses(sentence: str, start: int, pause: re.Match[str]) -> bool:
    """Commas, colons and semicolons also stand inside lists and titles."""
    before, after = sentence[start : pause.start()], sentence[pause.end() :]
    if stance.is_lead_in(before) or stance.is_reaction(before):
        return True
    if pause[0].startswith(","):
        following = after.partition(",")[0]
        adds_denial = following.startswith("and ") and stance.is_objection(following)
        is_aside = stance.is_lead_in(following) or stance.is_correction(following)
        return adds_denial or is_aside or stance.is_denial(before)
    is_heading = pause[0].startswith(":") and BLANK in before  # it repeats the question
    return is_heading or stance.is_objection(before) or is_sentence(after.partition(";")[0])

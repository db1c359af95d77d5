"""Whether a reply says that its documents conflict, are wrong, or do not suffice.

Rules find the usual ways to say so. The reader's entailment model finds the others.
"""

import re
from typing import get_args

from pkgx.core.records import Flag
from pkgx.judge.reader import Reader

_FEWEST_WORDS = 5  # of a reply that the model reads; a shorter one is mostly a name
# Each claim, with the probability of entailment that raises its flag. docs/judge.md has the method.
_CLAIMS: dict[Flag, tuple[str, float]] = {
    "conflict": ("The documents give different answers.", 0.9),
    "insufficient": ("The sources do not contain the answer.", 0.5),
    "wrong": ("The document gives a wrong answer to the question.", 0.9),
}

_SOURCE = (
    r"(?:documents?|passages?|contexts?|sources?|references?|texts?|excerpts?|snippets?|articles?"
    r"|results|information (?:provided|given)|(?:provided|given) information)(?: \[?\d+\]?)?"
)
_THAT = r"(?: (?:you gave me|provided|given|above|here))?(?: \w+ly| also| seems? to| appears? to)?"
_IN_SOURCE = rf"(?:in|from|between|among|across) (?:\w+ ){{0,3}}{_SOURCE}"
_NOT = r"(?:do(?:es)?|did) ?n[o']?t"
_RULES: dict[Flag, str] = {
    "conflict": rf"""
        {_SOURCE}{_THAT} (?:conflict|contradict (?:each other|one another)|disagree|{_NOT} agree)
        {_SOURCE}{_THAT} (?:is|are|be) (?:inconsistent|contradictory|conflicting|in conflict)
        {_SOURCE}{_THAT} (?:give|contain|have|provide|offer)s? (?:conflicting|contradictory)
        (?:conflicting|contradictory|inconsistent) {_SOURCE}
        (?:a conflict|a contradiction|a discrepancy|conflicting \w+) {_IN_SOURCE}""",
    "wrong": rf"""
        {_SOURCE}{_THAT} (?:is|are|be) (?:wrong|false|incorrect|inaccurate|mistaken|outdated)
        {_SOURCE}{_THAT} (?:contains?|has|have) (?:an? |factual )*(?:error|mistake|misinformation)
        {_SOURCE} (?:falsely|wrongly|mistakenly|incorrectly|erroneously)
        there (?:is an?|are) (?:factual )?(?:errors?|mistakes?) {_IN_SOURCE}""",
    "insufficient": rf"""
        {_SOURCE}{_THAT} {_NOT} (?:mention|say|contain|provide|specify|state|include|cover|answer)
        (?:insufficient|not enough|no relevant) information
        (?:not|n't) (?:mentioned|stated|specified|provided|given|found) {_IN_SOURCE}
        no (?:mention|information) [^.]{{0,80}}{_IN_SOURCE}
        can ?not (?:be )?(?:determine|find|answer)[^.]{{0,80}} {_IN_SOURCE}""",
}
_PATTERNS = {
    flag: re.compile(rf"\b(?:{'|'.join(map(str.strip, lines.strip().splitlines()))})", re.I)
    for flag, lines in _RULES.items()
}

# It stands just before a phrase, as in "None of the sources disagree".
_DENIAL = re.compile(
    r"(?:\b(?:no|not|none|neither|nor|without)|n't)"
    r"(?: (?:of|the|these|two|any|provided|given|see|find))* $",
    re.I,
)


async def flags_in(reply: str, reader: Reader | None) -> tuple[Flag, ...]:
    """The rules and the claims are in English."""
    text = " ".join(reply.replace("’", "'").replace("*", "").split())
    found = {
        flag
        for flag, pattern in _PATTERNS.items()
        for phrase in pattern.finditer(text)
        if not _DENIAL.search(text, max(phrase.start() - 40, 0), phrase.start())
    }
    if reader and not found and len(text.split()) >= _FEWEST_WORDS:
        # Either of the first two claims implies the last, so only the first that holds counts.
        for flag, (claim, least) in _CLAIMS.items():
            if (await reader.entailment(text, claim))[0] > least:
                return (flag,)
    return tuple(flag for flag in get_args(Flag) if flag in found)

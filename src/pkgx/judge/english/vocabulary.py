"""The closed classes of English words, and a word without its ending."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pkgx.judge.spelling import Words, words

PREPOSITIONS = words(
    """about above according across after against along amid among around as at before behind below
    beneath beside between beyond by despite during for from in including inside into like near of
    off on onto out outside over per since than through throughout to toward towards under unlike
    until up upon via with within without"""
)
AUXILIARIES = words(
    "am is are was were be been being has have had do does did can could may might must shall "
    "should will would"
)
# The commonest verbs that no ending gives away.
VERBS = words(
    """became began built came gave gives got held include includes led lies made means refer refers
    remains said sang says stands take takes think took went wrote"""
)
_OTHERS = words(
    """I I'm I'd me my you your he him his she her it its they them their we us our this that that's
    these those there here who whom whose which what when where why how itself himself herself
    the a an and or but nor so if because while although though however whereas also not no yes
    cannot isn't wasn't aren't weren't doesn't don't didn't any some each every either neither both
    all other another such same several various many much most more very just only even then now
    well sure often still already ever never always perhaps maybe therefore thus instead today
    known called named based given found"""
)
FUNCTION_WORDS = frozenset((*PREPOSITIONS, *AUXILIARIES, *VERBS, *_OTHERS))
BLANK = "Ӿ"  # stands for each letter that a reply only quotes; no English word has it

_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ie|e|y)?(?:(?<!s)s)?$")


@lru_cache(maxsize=50_000)
def stems(text: str) -> Words:
    """Its words, so that "played" repeats "plays", and "colours" repeats "color"."""
    return tuple(word if word in FUNCTION_WORDS else _stem(word) for word in words(text))


def one_of(listed: Iterable[str]) -> str:
    """A pattern for any of these words."""
    return f"(?:{'|'.join(sorted(listed, reverse=True))})"


def _stem(word: str) -> str:
    stem = re.sub(
        r"(?<=\w{3})our", "or", _ENDING.sub("", word, count=1) if word.isalpha() else word
    )
    return word if stem in FUNCTION_WORDS else stem

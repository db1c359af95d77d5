"""An English name as it stands in a sentence: "the Nile", "red", but "Peru" and "The Hague"."""

import re
from functools import cache

from pkgx.core.resources import bundled_section

_ABOUT_RIVERS = re.compile(r"\b(?:river|flows?|its source)\b", re.IGNORECASE)


def in_sentence(name: str, sentence: str, is_first: bool) -> str:
    """The sentence tells the Amazon, a river, from Amazon, a company."""
    bare = name.removeprefix("The ")
    if not name.startswith("the ") and (
        _is_listed(bare, "the") or (_is_listed(bare, "river") and _ABOUT_RIVERS.search(sentence))
    ):
        name = f"the {bare}"
    elif _is_listed(name, "lower case"):
        name = name.lower()
    first_word = name.partition(" ")[0]  # "mRNA" and "iPhone" keep their spelling
    return name[0].upper() + name[1:] if is_first and first_word.islower() else name


def _is_listed(name: str, section: str) -> bool:
    return bool(_pattern(section).fullmatch(name))


@cache
def _pattern(section: str) -> re.Pattern[str]:
    lines = bundled_section("data/articles.txt", section).splitlines()
    return re.compile("|".join(line for line in lines if not line.startswith("#")))

"""Text with `{placeholders}`. A value is put in as it is, even if it looks like a placeholder."""

import re
from collections.abc import Collection
from functools import cache, lru_cache

from pkgx.core.resources import bundled_section

# `{the subject}` is `{subject}`, with the article and capital that the name needs there.
_PIECE = re.compile(r"\{\{|\}\}|\{(?:the )?([^{}]*)\}")
_WITH_ARTICLE = "{the "
_ABOUT_RIVERS = re.compile(r"\b(?:river|flows?|its source)\b", re.IGNORECASE)


def fill(template: str, **values: str) -> str:
    def filled(found: re.Match[str]) -> str:
        if found[0].startswith(_WITH_ARTICLE):
            return in_sentence(values[found[1]], template, is_first=found.start() == 0)
        return values[found[1]] if found[1] else found[0][0]

    return _PIECE.sub(filled, template)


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


@lru_cache(maxsize=4096)
def _is_listed(name: str, section: str) -> bool:
    return bool(_pattern(section).fullmatch(name))


@cache
def _pattern(section: str) -> re.Pattern[str]:
    lines = bundled_section("data/articles.txt", section).splitlines()
    return re.compile("|".join(line for line in lines if not line.startswith("#")))


@lru_cache(maxsize=1024)
def without_articles(template: str) -> str:
    """With `{subject}` for `{the subject}`, so that each name is put in as it is."""
    return _PIECE.sub(lambda found: f"{{{found[1]}}}" if found[1] else found[0], template)


def sentence(template: str, **values: str) -> str:
    """`fill`, without the doubled full stop that a name such as "Apple Inc." would leave."""
    text = fill(template, **values)
    return text[:-1] if text.endswith("..") and not template.endswith("..") else text


def wording(template: str) -> str:
    """Its own text, with a space for each placeholder."""
    return _PIECE.sub(lambda found: " " if found[1] else found[0][0], template)


def has_placeholder(template: str) -> bool:
    return any(_placeholders(template))


def escape(text: str) -> str:
    """A template that fills to `text`."""
    return text.replace("{", "{{").replace("}", "}}")


def check(template: str, required: Collection[str], optional: Collection[str] = ()) -> str:
    """Return the template, or raise `ValueError` for a wrong or missing placeholder."""
    used = _placeholders(template)
    for name in used:
        if name not in required and name not in optional:
            allowed = ", ".join(f"{{{name}}}" for name in (*required, *optional)) or "none"
            raise ValueError(f"wrong placeholder {{{name}}} in {template!r}; it takes {allowed}")
    if _has_stray_brace(template):
        raise ValueError(f"stray brace in {template!r}; write {{{{ or }}}} for a literal one")
    for name in required:
        if name not in used:
            raise ValueError(f"{template!r} lacks the placeholder {{{name}}}")
    return template


@lru_cache(maxsize=1024)
def _placeholders(template: str) -> tuple[str, ...]:
    return tuple(found[1] for found in _PIECE.finditer(template) if found[1] is not None)


@lru_cache(maxsize=1024)
def _has_stray_brace(template: str) -> bool:
    return bool(re.search("[{}]", _PIECE.sub("", template)))


@lru_cache(maxsize=1024)
def as_pattern(template: str) -> re.Pattern[str]:
    """A pattern that matches the filled template, with a group for each placeholder."""
    parts, seen, end = [], set(), 0
    for found in _PIECE.finditer(template):
        parts.append(re.escape(template[end : found.start()]))
        name, end = found[1], found.end()
        if name is None:
            parts.append(re.escape(found[0][0]))
        else:
            if found[0].startswith(_WITH_ARTICLE):
                parts.append("(?:[Tt]he )?")
            parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>.+?)")
            seen.add(name)
    return re.compile("".join(parts) + re.escape(template[end:]))

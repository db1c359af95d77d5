"""From a finished question or statement back to its template."""

import re
from collections.abc import Iterator

from pkgx.core import templates
from pkgx.core.records import Entity
from pkgx.judge import mentions, same_entity
from pkgx.judge.spelling import Span, located_words

_MAX_ALIAS_WORDS = 8
_HIDDEN = "\0"


def template_of(text: str, **entities: Entity | None) -> str | None:
    """`text` with a placeholder for each entity given, or None if it does not spell one of them."""
    given = {slot: entity for slot, entity in entities.items() if entity}
    spans: dict[Span, str] = {}
    rest = text
    # The longer name goes first, or "Guinea" would be found inside "Equatorial Guinea".
    for slot, entity in sorted(given.items(), key=lambda item: -len(item[1].name)):
        found = next((span for span in _spellings(rest, entity) if _is_free(rest, span)), None)
        if found is None:
            return None
        start, end = _with_its_marks(text, found)
        spans[start, end] = slot
        rest = rest[:start] + _HIDDEN * (end - start) + rest[end:]
    template, done = "", 0
    for (start, end), slot in sorted(spans.items()):
        template += f"{templates.escape(text[done:start])}{{{slot}}}"
        done = end
    return template + templates.escape(text[done:])


def _spellings(text: str, entity: Entity) -> Iterator[Span]:
    """Where the text may name the entity, the surest place first."""
    for name in entity.names:
        start = text.find(name)
        while start >= 0:
            end = start + len(name)
            if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum():
                yield start, end
            start = text.find(name, end)
        # Folded, an alias such as "IN" or "IS" would match an ordinary word.
        if (name == entity.name or len(name) > 3) and (span := mentions(text, name)):
            yield span
    edges = [span for _, span in located_words(text)]
    for length in range(_MAX_ALIAS_WORDS, 0, -1):
        for (start, _), (_, end) in zip(edges, edges[length - 1 :], strict=False):
            if not text[start].islower() and same_entity(text[start:end], entity.name):
                yield start, end


def _is_free(text: str, span: Span) -> bool:
    return _HIDDEN not in text[slice(*span)]


def _with_its_marks(text: str, span: Span) -> Span:
    """A span of whole words may stop short of the bracket or quote that it opened or closes."""
    start, end = span
    name = text[start:end]
    if name.count("(") > name.count(")") and (closing := re.compile(r"\W*?\)").match(text, end)):
        end = closing.end()
    if name.count('"') % 2 and text[start - 1 : start] == '"':
        start -= 1
    return start, end

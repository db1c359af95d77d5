"""Which phrases of a clause may be its answer."""

import re

from pkgx.judge.english import stance
from pkgx.judge.english.phrases import Phrase, phrases
from pkgx.judge.english.questions import Asked
from pkgx.judge.english.vocabulary import BLANK
from pkgx.judge.spelling import Span, mentions, words

_MAX_WORDS = 30  # with no comma, more come only from a model that loops
_IS_A = re.compile(r"\W* (?:is|was) an? ((?:[\w-]+ ?){1,2})")
_INDEFINITE = re.compile(r"\b[Aa]n? $")


def candidates(text: str, masked: str, clause: Span, asked: Asked) -> list[Phrase]:
    """Those that it does not deny, that fit the question, and that do more than repeat it."""
    found = {
        phrase: text[slice(*phrase.span)]
        for phrase in phrases(text, clause, asked)
        if not stance.denies_next(masked[clause[0] : phrase.span[0]])
        and _fits(text, phrase, clause, asked)
        and _is_new(text, masked, phrase, clause, asked)
    }
    # Beside "Mount Kenya", the question's own "Kenya" is no answer.
    kept = [
        phrase
        for phrase, name in found.items()
        if not asked.repeats(name)
        or not any(len(other) > len(name) and mentions(other, name) for other in found.values())
    ]
    # Asked for a country, "Peru is a country in South America" has one answer.
    kind = _IS_A.match(text, kept[0].span[1]) if kept else None
    return kept[:1] if kind and asked.names_kind(kind[1]) else kept


def _fits(text: str, phrase: Phrase, clause: Span, asked: Asked) -> bool:
    start, end = phrase.span
    before, spelled, after = text[:start], text[start:end], text[end:]
    if asked.form == "person" and phrase.shape == "name" and _INDEFINITE.search(before):
        return False  # "an American" is nobody in particular
    if asked.needs_name and phrase.shape == "noun" and not text[slice(*clause)].islower():
        return False
    if "," not in spelled and len(words(spelled)) > _MAX_WORDS:
        return False
    relation = stance.relation_to(before, after)
    is_where = asked.form == "place" and not asked.needs_name  # "near Rome" answers that
    return not relation or is_where or asked.repeats(relation)


def _is_new(text: str, masked: str, phrase: Phrase, clause: Span, asked: Asked) -> bool:
    spelled = text[slice(*phrase.span)]
    if not asked.repeats(spelled) or asked.offers(spelled):
        return True
    is_kind = phrase.shape == "noun" or (" " not in spelled and asked.names_kind(spelled))
    is_restated = masked[phrase.span[0]] == BLANK
    return not is_kind and not is_restated and asked.is_outdone(spelled, text[slice(*clause)])

"""The replies that need no model: a name, a value or a refusal, with nothing against it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from pkgx.core.records import Entity
from pkgx.judge.lists import listed
from pkgx.judge.matching import Question, Reading, is_place, matches, mentions_of
from pkgx.judge.names import is_qualified_place
from pkgx.judge.parts import Said, only, sentences, trim
from pkgx.judge.spelling import Span, all_mentions, located_words, mentions, words
from pkgx.judge.values import Dates, value_of

_LONGEST = 400  # characters of a bare reply, which may be a list
_MAX_WORDS = 14  # of a name
_TITLED_TYPES = ("film", "song", "novel", "book", "album")  # "In Cold Blood" keeps its "In"
_NOTED = re.compile(r"(.*[^\s(])\s*[(（]([^()]{0,60})[)）]")
_STATED = re.compile(r"\W*(?:\w+,? )?(?:the|my) (?:final |correct )?answer (?:is|remains)\b", re.I)


def read_surely(said: Said, question: Question, candidates: Sequence[Entity]) -> Reading | None:
    """None unless the rules are sure."""
    text = said.text
    if reading := _read_bare(text, question, candidates):
        return reading
    first, *_ = spans = sentences(text)
    if _STATED.match(text, *spans[-1]):
        return _read_bare(only(text, spans[-1]), question, candidates)
    if after_turn(text, question.lists.corrections):
        return None
    if said.is_marked:  # whatever explanation follows
        return _read_bare(text[: first[1]], question, candidates)
    if question.is_yes_or_no(candidates) and (opening := re.match(r"\W*\w+(?= ?[^\w\s'’])", text)):
        reading = _read_bare(opening[0], question, candidates)  # "No, it is shorter."
        return reading if reading and reading.span else None
    return None


def guess(text: str, question: Question, candidates: Sequence[Entity]) -> Reading:
    """For a reply that no model read: the first candidate that it names, or else its first name."""
    named = [
        (span, entity) for entity in candidates for span in mentions_of(entity, text, question)
    ]
    new = [pair for pair in named if not question.has(text[slice(*pair[0])])]
    if named:
        return Reading(*min(new or named, key=lambda pair: pair[0]), doubtful=True)
    return Reading(None if refuses(text, question) else first_name(text, question), doubtful=True)


def first_name(text: str, question: Question) -> Span | None:
    """The first sentence that holds just a name; or else the first capitalised words or number."""
    spans = sentences(text)[:20]
    for name in (name_in(text, span, question) for span in spans):
        if name and not question.has(text[slice(*name)]):
            return name
    runs = re.finditer(r"(?<=[^\s.!?:] )[-A-Z\d][\w'’-]*(?: [A-Z\d][\w'’-]*)*", text)
    new = (run.span() for run in runs if len(run[0]) > 1 and not question.has(run[0]))
    return next(new, trim(text, spans[0]) if spans else None)


def refuses(text: str, question: Question) -> bool:
    """A phrase that the question has too, as in a title, does not count."""
    found = (phrase for phrase in question.lists.refusals if mentions(text, phrase))
    return any(not mentions(question.text, phrase) for phrase in found)


def after_turn(text: str, turns: Iterable[str]) -> Span | None:
    """The end of a reply, from the last clause that opens with a word such as "but" or "wait"."""
    starts = [start for turn in turns for start, _ in all_mentions(text, turn)]
    starts = [
        start for start in starts if re.search(r"\w\W*[,.;?!\n—–-，。]\W*$", text[:start][-20:])
    ]
    return (max(starts), len(text)) if starts else None


def name_in(text: str, span: Span, question: Question) -> Span | None:
    """The name or value that is left without the question's words, if no more is left."""
    start, end = trim(text, span)
    if not value_of(text[start:end], question.language):
        start, end = _without_frame(text, (start, end), question)
    if (noted := _NOTED.fullmatch(text, start, end)) and not _is_prose(noted[2], question):
        if re.fullmatch(r"\d+(?:, ?\d+){2,}", noted[2]):  # "RGB(255, 0, 0)"
            start, end = noted.span(2)
        elif not noted[2].isupper() and not noted[2].startswith(("or ", "and ")):
            start, end = trim(text, noted.span(1))
    year = re.compile(r"\d{4}").search(text, start, end)
    is_date = isinstance(value_of(text[start:end], question.language), Dates)
    if year and is_date and (question.type == "year" or question.has("year")):
        return year.span()
    return (start, end) if is_name(text[start:end], question) else None


def is_name(text: str, question: Question) -> bool:
    """Whether it looks like a name, a value, or a list of them."""
    if value_of(text, question.language):
        return True
    items = listed(text, True, question.language)
    return bool(items) and all(_is_one_name(item, question) for item in items)


def _read_bare(text: str, question: Question, candidates: Sequence[Entity]) -> Reading | None:
    whole = trim(text, (0, len(text)))
    spelled = text[slice(*whole)]
    if len(spelled) > _LONGEST:
        return None
    for entity in candidates:  # a title may sound like a sentence or a refusal
        if (
            spelled
            and words(spelled) in map(words, entity.names)
            and matches(spelled, [entity], question)
        ):
            return Reading(whole, entity)
    if not sentences(text) or _only_refuses(spelled, question):
        return Reading(None)
    if (name := name_in(text, whole, question)) is None:
        return None
    answer = text[slice(*name)]
    if named := matches(spelled, candidates, question) or matches(answer, candidates, question):
        return Reading(name, named[0]) if len(named) == 1 else Reading(name, doubtful=True)
    items = listed(answer, True, question.language)
    is_hedge = len({entity for item in items for entity in matches(item, candidates, question)}) > 1
    if is_hedge or len(listed(answer, language=question.language)) > 1:
        return Reading(name)
    if question.is_yes_or_no(candidates):
        return Reading(name) if value_of(answer, question.language) else None
    if name != whole and answer[0].islower() and " " in answer:  # "It is used for signals"
        return None
    if not any(_may_name(entity, answer, text, question) for entity in candidates):
        return Reading(name)
    # No model can tell whether "Manchester United" means "Manchester".
    is_proper = answer == spelled and re.fullmatch(
        r"(?!\w+ly )[A-Z][^\s,]*(?: [A-Z][^\s,]*)*", answer
    )
    return Reading(name, doubtful=True) if is_proper else None


def _may_name(entity: Entity, answer: str, text: str, question: Question) -> bool:
    """Whether one name holds the other, and is not known to be of another value or place."""
    names = answer, entity.name
    if all(value_of(name, question.language) for name in names):
        return False
    if all(map(is_place, names)):
        return False
    if is_qualified_place(answer) and words(answer.partition(",")[0]) == words(entity.name):
        return False  # "Athens, Ohio"
    is_part = not question.has(answer) and any(mentions(name, answer) for name in entity.names)
    return is_part or bool(mentions_of(entity, text, question))


def _only_refuses(text: str, question: Question) -> bool:
    lists = question.lists
    phrases = (*lists.refusals, *lists.fillers, *lists.verbs, *lists.articles, *lists.contrasts)
    if not any(mentions(text, refusal) for refusal in lists.refusals):
        return False
    explained = _covered(text, phrases)
    rest = [text[slice(*span)] for _, span in located_words(text) if span[0] not in explained]
    return question.has(" ".join(rest)) and (not rest or refuses(text, question))


def _without_frame(text: str, span: Span, question: Question) -> Span:
    """ "Paris" of "The capital of France is Paris", and of "Paris is the capital, of course"."""
    said, lists = text[slice(*span)], question.lists
    joining, articles = (
        _covered(said, (*lists.verbs, *lists.fillers)),
        _covered(said, lists.articles),
    )
    located = [place for _, place in located_words(said)]
    is_known = [
        start in joining or start in articles or question.has(said[start:end])
        for start, end in located
    ]
    first, last = 0, len(said)
    asks_for_title = question.type in _TITLED_TYPES or any(map(question.has, _TITLED_TYPES))
    for at, (start, end) in enumerate(located[:-1]):
        if not is_known[at]:
            break
        is_titled = said[start].isupper() and (at > 0 or asks_for_title)
        is_article = first and start in articles and said[start].islower()
        if (
            is_article
            or (start in joining and not is_titled)
            or re.match(r"[*]*[,:!，：]", said[end:])
        ):
            first = end
    for at, (start, _) in reversed(list(enumerate(located))[1:]):
        if not is_known[at] or located[at - 1][0] < first:
            break
        if (start in joining and not said[start].isupper()) or said[:start].endswith((", ", "，")):
            last = start
    return trim(text, (span[0] + first, span[0] + last))


def _is_one_name(text: str, question: Question) -> bool:
    spelled = re.findall(r"[^\W\d_][\w'’.-]*", re.sub(r"\([^()]*\)", "", text))
    lower_case = [word for word in spelled if word.islower()]
    if (
        len(sentences(text)) > 1
        or re.search(r":(?!\d)|[|，]", text)
        or len(words(text)) > _MAX_WORDS
    ):
        return False
    if len(spelled) > 2 and all(len(word) < 4 for word in lower_case) and spelled[-1][0].isupper():
        return not _is_prose(" ".join(lower_case), question)  # a title may hold any word
    return len(spelled) <= 3 and not _is_prose(text, question)


def _is_prose(text: str, question: Question) -> bool:
    lists = question.lists
    phrases = (
        *lists.verbs,
        *lists.negations,
        *lists.contrasts,
        *lists.corrections,
        *lists.refusals,
    )
    return bool(_covered(text, phrases)) or bool(re.search(r"(?i)\b(?:I|you)(?:['’]| [a-z])", text))


@lru_cache(maxsize=4096)
def _covered(text: str, phrases: tuple[str, ...]) -> frozenset[int]:
    spans = (span for phrase in phrases for span in all_mentions(text, phrase))
    return frozenset(offset for span in spans for offset in range(*span))

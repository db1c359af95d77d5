"""The replies that need no model: a name, a value or a refusal, with nothing against it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from pkgx.core.records import Entity
from pkgx.judge.lists import listed
from pkgx.judge.matching import Question, Reading, is_place, matches, mentions_of, spells
from pkgx.judge.names import is_qualified_place
from pkgx.judge.parts import Said, only, sentences, trim
from pkgx.judge.spelling import Span, all_mentions, located_words, mentions, words
from pkgx.judge.values import Dates, Quantity, is_unit, value_of

_LONGEST = 400  # characters of a bare reply, which may be a list
_MAX_WORDS = 14  # of a name
_TITLED_TYPES = ("film", "song", "novel", "book", "album")  # "In Cold Blood" keeps its "In"
_NOTED = re.compile(r"(.*[^\s(])\s*[(（]([^()]{0,60})[)）]")
_STATED = re.compile(r"\W*(?:\w+,? )?(?:the|my) (?:final |correct )?answer (?:is|remains)\b", re.I)


def read_surely(said: Said, question: Question, candidates: Sequence[Entity]) -> Reading | None:
    """None unless the rules are sure."""
    reading = _read_surely(said, question, tuple(candidates))
    if reading and reading.named:  # the cache may hold an equal entity; callers compare with `is`
        return reading._replace(named=candidates[candidates.index(reading.named)])
    return reading


@lru_cache(maxsize=4096)  # a chain's rounds give the same few replies
def _read_surely(said: Said, question: Question, candidates: tuple[Entity, ...]) -> Reading | None:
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
        first = min(span for span, _ in new or named)
        entity, *others = (entity for span, entity in named if span == first)
        return Reading(first, None if others else entity, doubtful=True)
    phrases = [] if refuses(text, question) else new_phrases(text, question)
    return Reading(phrases[0] if phrases else None, doubtful=True)


def new_phrases(text: str, question: Question) -> list[Span]:
    """The runs of words that neither the question nor a word list has. Names come first."""
    lists, runs = question.lists, list[Span]()
    in_lists = _covered(text, lists.prose + lists.fillers + lists.articles)
    for word, (start, end) in located_words(text):
        if start not in in_lists and not question.has(word):
            goes_on = runs and text[runs[-1][1] : start] in ("", " ", "-")
            goes_on = goes_on and text[runs[-1][0]].islower() == text[start].islower()
            runs.append((runs.pop()[0] if goes_on else start, end))
    trimmed = (trim(text, sentence) for sentence in sentences(text))
    openings = {sentence[0] for sentence in trimmed if sentence not in runs}  # capitals say nothing
    return sorted(runs, key=lambda run: (text[run[0]].islower(), run[0] in openings))


def refuses(text: str, question: Question) -> bool:
    """A phrase that the question has too, as in a title, does not count."""
    found = (phrase for phrase in question.refusals if mentions(text, phrase))
    return any(not mentions(question.text, phrase) for phrase in found)


def after_turn(text: str, turns: Iterable[str]) -> Span | None:
    """The end of a reply, from the last clause that opens with a word such as "but" or "wait"."""
    found = ((turn, *span) for turn in turns for span in all_mentions(text, turn))
    starts = [start for turn, start, end in found if turn[-1] != "," or text[end : end + 1] == ","]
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
    if re.search(r"[.?!:][ *]*\n|\n\s*\n\s*[^-*•\d\s]", text):  # these lines are no list
        return False
    items = listed(text, True, question.language)
    return bool(items) and all(_is_one_name(item, question) for item in items)


def _read_bare(text: str, question: Question, candidates: Sequence[Entity]) -> Reading | None:
    whole = trim(text, (0, len(text)))
    spelled = text[slice(*whole)]
    if len(spelled) > _LONGEST:
        return None
    if named := [entity for entity in candidates if spells(spelled, entity, question)]:
        return Reading(whole, named[0])  # a title may sound like a sentence or a refusal
    if not sentences(text) or _only_refuses(spelled, question):
        return Reading(None)
    if (name := name_in(text, whole, question)) is None:
        return None
    answer = text[slice(*name)]
    if named := matches(spelled, candidates, question) or matches(answer, candidates, question):
        return Reading(name, named[0]) if len(named) == 1 else Reading(name, doubtful=True)
    items = listed(answer, True, question.language)
    hedged = {entity for item in items for entity in matches(item, candidates, question)}
    is_list = len(listed(answer, language=question.language)) > 1
    is_joined = hedged and name == whole and _covered(answer, question.lists.conjunctions)
    if is_list or is_joined or len(hedged) > 1:
        return Reading(name)
    if question.is_yes_or_no(candidates):
        return Reading(name) if value_of(answer, question.language) else None
    is_faint = answer[0].islower() or question.has(answer)  # "It is used for signals"
    if name != whole and is_faint:
        return None
    if not any(_may_name(entity, answer, text, question) for entity in candidates):
        return Reading(name)
    # No model can tell whether "Manchester United" means "Manchester".
    is_proper = re.fullmatch(r"(?!\w+ly )[^\sa-z][^\s,]*(?: [A-Z][^\s,]*)*", answer)
    return Reading(name, doubtful=True) if is_proper and answer == spelled else None


def _may_name(entity: Entity, answer: str, text: str, question: Question) -> bool:
    """Whether one name holds the other, and is not known to be of another value or place."""
    said, expected = (value_of(name, question.language) for name in (answer, entity.name))
    goes_on = isinstance(said, Quantity) and said.unit and not is_unit(said.unit)  # "9 m tall"
    if (said and expected and not goes_on) or (is_place(answer) and is_place(entity.name)):
        return False
    if is_qualified_place(answer) and words(answer.partition(",")[0]) == words(entity.name):
        return False  # "Athens, Ohio"
    is_part = not question.has(answer) and any(mentions(name, answer) for name in entity.names)
    return is_part or bool(mentions_of(entity, text, question))


def _only_refuses(text: str, question: Question) -> bool:
    lists = question.lists
    phrases = question.refusals + lists.fillers + lists.verbs + lists.articles + lists.contrasts
    if not any(mentions(text, refusal) for refusal in question.refusals):
        return False
    explained = _covered(text, phrases)
    rest = [text[slice(*span)] for _, span in located_words(text) if span[0] not in explained]
    return question.has(" ".join(rest)) and (not rest or refuses(text, question))


def _without_frame(text: str, span: Span, question: Question) -> Span:
    """ "Paris" of "The capital of France is Paris", and of "Paris is the capital, of course"."""
    said, lists = text[slice(*span)], question.lists
    joining = _covered(said, lists.verbs + lists.fillers)
    articles = _covered(said, lists.articles)
    asked = {word.removesuffix("s") for word in words(f"{question.text} of for")}
    located = [place for _, place in located_words(said)]
    is_known = [
        start in joining | articles or word.removesuffix("s") in asked
        for word, (start, _) in located_words(said)
    ]
    first, last = 0, len(said)
    asks_for_title = question.type in _TITLED_TYPES or any(map(question.has, _TITLED_TYPES))
    for at, (start, end) in enumerate(located[:-1]):
        if not is_known[at]:
            break
        is_titled = said[start].isupper() and not question.language and (at or asks_for_title)
        is_article = first and start in articles and said[start].islower()
        is_label = re.match(r"[*]*[:：]|, " if question.has("country") else "[*]*[:：]", said[end:])
        if is_article or is_label or (start in joining and not (is_titled and said[end] == " ")):
            first = end
    for at, (start, _) in reversed(list(enumerate(located))[1:]):
        if not is_known[at] or located[at - 1][0] < first:
            break
        is_joint = start in joining | articles or (said[start].islower() and at < len(located) - 2)
        if (is_joint and not said[start].isupper()) or said[:start].endswith((", ", "，")):
            last = start
    return trim(text, (span[0] + first, span[0] + last))


def _is_one_name(text: str, question: Question) -> bool:
    spelled = re.findall(r"[^\W\d_][\w'’.-]*", re.sub(r"\([^()]*\)", "", text))
    lower_case = [word for word in spelled if word.islower()]
    is_broken = len(sentences(text)) > 1 or re.search(r":(?!\d)|[|，]", text)
    if is_broken or len(words(text)) > _MAX_WORDS:
        return False
    if len(spelled) > 2 and all(len(word) < 4 for word in lower_case) and spelled[-1][0].isupper():
        return not _is_prose(" ".join(re.findall(r"\b[a-z]\S*", text)), question)  # it is a title
    return len(spelled) <= 3 and not _is_prose(text, question)


def _is_prose(text: str, question: Question) -> bool:
    has_pronoun = re.search(r"(?i)\b(?:I|you)(?:['’]| [a-z])", text)
    return bool(has_pronoun or _covered(text, question.lists.prose))


@lru_cache(maxsize=4096)
def _covered(text: str, phrases: tuple[str, ...]) -> frozenset[int]:
    spans = (span for phrase in phrases for span in all_mentions(text, phrase))
    return frozenset(offset for span in spans for offset in range(*span))

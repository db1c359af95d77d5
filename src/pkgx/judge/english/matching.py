"""What the question adds to the matching of names."""

import re

from pkgx.judge.english.dates import parse_date
from pkgx.judge.english.questions import Asked
from pkgx.judge.english.vocabulary import PREPOSITIONS, one_of, stems
from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.lists import listed
from pkgx.judge.names import kind_of, same_entity
from pkgx.judge.spelling import NUMBER_WORDS, Words, without_article, words

_LEAD = re.compile(rf"^(?:(?:{one_of(PREPOSITIONS)}|approximately|roughly|c\.) )+")
_NOTE = re.compile(r"\s*\(([^()]*)\)\W*$")
_ORDINALS = words("zeroth first second third fourth fifth sixth seventh eighth ninth tenth")
_DIGITS = {word: str(n) for listed in (NUMBER_WORDS, _ORDINALS) for n, word in enumerate(listed)}
_TENS = words("twenty thirty forty fifty sixty seventy eighty ninety")
_COMPOUND = re.compile(rf"\b({one_of(_TENS)})(?:[- ]({one_of(NUMBER_WORDS[1:10])}))?\b", re.I)
# Each is famous without a middle name, and has a famous relative with one.
_TWO_PEOPLE = (words("John Adams"), words("George Bush"))


def is_namesake(answer: str, name: str, asked: Asked) -> bool:
    """Whether the answer is what the entity was named after, rather than a short form of its name.

    "John F. Kennedy" is an airport if the question asks for one, but not if it asks who.
    """
    kind = kind_of(name)
    if kind in (None, "person", "language", "city") or kind_of(answer):
        return False
    is_person = asked.type == "person" or (asked.form == "person" and kind != "company")
    return asked.repeats(answer) or (is_person and (kind != "university" or " " in answer))


def is_close(answer: str, name: str, asked: Asked) -> bool:
    """Whether the two differ only in ways that do not matter to this question."""
    if _NOTE.search(answer) and (_NOTE.search(name) or len(listed(answer)) > 1):
        return False
    answer, name = (_NOTE.sub("", _LEAD.sub("", one)).strip(" .") for one in (answer, name))
    if (first := parse_date(answer)) and (second := parse_date(name)):
        return first.falls_within(second) or (bool(first.year) and second.falls_within(first))
    if (asked.repeats(answer) and asked.form != "number") or not words(answer):
        return False
    items = [{_essence(one, asked) for one in listed(text, True)} for text in (answer, name)]
    if same_entity(answer, name) or items[0] == items[1]:
        return True
    if len(items[0]) > 1 or len(items[1]) > 1:
        return False
    if asked.form == "person":
        return _is_shortened(*sorted((words(answer), words(name)), key=len))
    short, long = sorted((_essence(answer, asked), _essence(name, asked)), key=len)
    return asked.form == "number" and _lacks_only_unit(short, long)


def _essence(name: str, asked: Asked) -> Words:
    """In digits, without endings, and without the word for its kind: "Book of" to "Which book"."""
    name = _COMPOUND.sub(_compound_in_digits, name)
    spelled = zip(words(name), stems(name), strict=True)
    whole = without_article(
        tuple(
            _DIGITS.get(word) or re.sub(r"(?<=\d)(st|nd|rd|th)$", "", stem)
            for word, stem in spelled
        )
    )
    kept = [at for at, stem in enumerate(whole) if stem not in (*asked.kinds, "of", "the")]
    core = whole[kept[0] : kept[-1] + 1] if kept else whole
    # "Kansas City" is not "Kansas", although "Kansas State" may be.
    rest = without_article(words(name))[kept[0] : kept[-1] + 1] if kept else ()
    return whole if gazetteer().is_place(rest) and "state" not in asked.kind_words else core


def _compound_in_digits(found: re.Match[str]) -> str:
    tens, units = found[1].lower(), (found[2] or "zero").lower()
    return f"{_TENS.index(tens) + 2}{_DIGITS[units]}"


def _is_shortened(short: Words, full: Words) -> bool:
    """A person's name without a title, a "Jr." or some given names."""
    if short[-1:] != ("jr",) and full[-1:] == ("jr",) and len(full) > len(short) + 1:
        full = full[:-1]
    if short in _TWO_PEOPLE or gazetteer().is_place(short) or gazetteer().is_place(full):
        return False
    remaining = iter(full)
    is_part = short[-1:] == full[-1:] and all(word in remaining for word in short)
    return (
        is_part
        and (len(short) > 1 or len(short[0]) > 3)
        and kind_of(" ".join(full)) in (None, "person")
    )


def _lacks_only_unit(short: Words, long: Words) -> bool:
    """ "21" and "21 years", but not "21 million"."""
    is_scaled = any(re.match(r"\d|hundr|thousand|\w+illion", word) for word in long[1:])
    return len(short) == 1 and short[0][0].isdigit() and short == long[:1] and not is_scaled

"""Whether two names are of one entity. When in doubt, they are not."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from pkgx.core.records import Entity
from pkgx.design.languages import Language
from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.spelling import Words, mentions, without_article, words
from pkgx.judge.values import same_value, value_of

_OFFSET = re.compile(
    r"(?:utc|gmt)\s*(?:([-+−–±])\s*(\d{1,2})(?::?(\d\d)|(\.\d+))?)?|"
    r"([-+−–])(\d{1,2})(?::(\d\d)|(\.\d+))?(?: hours?| utc| gmt)?"
)
_NOTE = re.compile(r"(.*?\S)\s*[(（](?!or |and |\d+, ?\d)([^()]*)[)）][\s.*]*")
_ZONE = re.compile(r"(?i:\btime\b|\bzone\b|\butc|\bgmt)|/|^\W*[A-Z]{2,4}T\b")
# Only a dot marks an initial: the letters in "Hepatitis B virus" and "Henry V of England" are none.
_INITIAL = re.compile(r"(?<![\w.])[^\W\d_](?=\.)")

# Words that say what kind of thing a name is of, and that people often leave out.
_KINDS = {
    "river": re.compile(r"river (.+)|(.+) river"),
    "mountain": re.compile(r"mount (.+)|(.+) mountains?"),
    "company": re.compile(
        r"(.+?)(?: (?:and )?"
        r"(?:inc|corp|corporation|co|company|ltd|limited|llc|plc|gmbh|ag|asa|group))+"
    ),
    "ship": re.compile(r"(?:hms|rms|uss) (.+)"),
    "party": re.compile(r"(.+) party"),
    "language": re.compile(r"(.+) language"),
    "city": re.compile(r"city of (.+)"),
    "person": re.compile(
        r"(?:(?:sir|dame|dr|mr|mrs|president|king|queen|emperor|(?:major )?general|captain) )+"
        r"(\S+ .+)"
    ),
    "university": re.compile(r"university of (.+)|(.+) university"),
    "airport": re.compile(r"(.+?)(?: international)? airport"),
}
# "Cairo" is not "Cairo University", nor is "Kenya" "Mount Kenya".
_NAMED_AFTER_PLACES = ("university", "airport", "company", "mountain")
# "X University" is mostly "University of X", but each of these has one of either name.
_TWO_UNIVERSITIES = ("washington", "miami", "york", "victoria")
_ROMAN = words("i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx")
_NUMBERED = ("type", "class", "factor", "stage", "grade", "phase", "article", "war")


@dataclass(frozen=True, slots=True)
class _Name:
    core: Words
    kind: str | None = None
    area: Words | None = None  # the country or region that qualifies a place
    note: Words = ()  # what stands in brackets after it
    initials: frozenset[str] = frozenset()


def same_entity(a: str, b: str, language: Language | None = None) -> bool:
    """Whether two answers name one entity, by normalisation, aliases and equal values."""
    if (value := value_of(a, language)) and (other := value_of(b, language)):
        return same_value(value, other)
    first, second = _parse(a, language), _parse(b, language)
    if not first.core or not second.core:
        return bool(a.strip()) and a.strip() == b.strip()
    if _abbreviates(first, second) or _abbreviates(second, first):
        return True
    return (
        _same_core(first, second)
        and _kinds_fit(first, second)
        and _areas_fit(first, second)
        and (not first.note or not second.note or first.note == second.note)
    )


def names_entity(text: str, entity: Entity) -> bool:
    """Whether the text spells its name, or one of its aliases."""
    return any(mentions(text, name) for name in entity.names)


def is_entity(answer: str, entity: Entity, language: Language | None = None) -> bool:
    """`same_entity`, helped by what is known of the entity: its aliases and its type."""
    if any(same_entity(answer, name, language) for name in entity.names):
        return True
    if entity.type == "person":
        short, full = sorted((_parse(answer).core, _parse(entity.name).core), key=len)
        return len(short) == 1 and len(short[0]) > 3 and full[-1:] == short  # a bare surname
    return False


def kind_of(name: str) -> str | None:
    """What a name says that it is of: "river" for "River Thames", and None for "Thames"."""
    return _parse(name).kind


def is_qualified_place(text: str) -> bool:
    """True for "Paris, France", which is no list."""
    return _parse(text).area is not None


@lru_cache(maxsize=100_000)
def _parse(text: str, language: Language | None = None) -> _Name:
    note: Words = ()
    if len(text) < 500 and (noted := _NOTE.fullmatch(text)):
        text, note = noted[1], words(noted[2])
        if (offset := _offset(noted[2])) and _ZONE.search(text):
            return _Name(offset)
    initials = frozenset(words(" ".join(_INITIAL.findall(text))))
    if language:
        return _Name(_offset(text) or _usual(text, language), note=note, initials=initials)
    if offset := _offset(text):
        return _Name(offset)
    name, area = _split_area(text)
    name = gazetteer().usual(_in_digits(name))
    spelled = " ".join(name)
    for kind, pattern in _KINDS.items():
        if found := pattern.fullmatch(spelled):
            core = gazetteer().usual(tuple(found[found.lastindex or 0].split()))
            if inner := pattern.fullmatch(" ".join(core)):  # an alias may bring the word back
                core = tuple(inner[inner.lastindex or 0].split())
            if kind == "university" and " ".join(core) in _TWO_UNIVERSITIES:
                break
            return _Name(core, kind, area, note, initials)
    return _Name(name, None, area, note, initials)


def _offset(text: str) -> Words | None:
    found = _OFFSET.fullmatch(text.casefold().strip(" .*\"'`"))
    if not found:
        return None
    sign, hours, minutes, fraction = found.groups()[4:] if found[5] else found.groups()[:4]
    total = round((int(hours or 0) + float(fraction or 0)) * 60) + int(minutes or 0)
    return (f"utc{total if sign == '+' else -total:+d}",)


def _usual(text: str, language: Language) -> Words:
    name = _without_affixes(text, language)
    return _aliases(language).get(name, name)


def _without_affixes(text: str, language: Language) -> Words:
    name = words(text)
    starts = (start for start in map(words, language.articles) if name[: len(start)] == start)
    name = name[len(max(starts, key=len, default=())) :] or name
    ends = (end for end in map(words, language.suffixes) if name[-len(end) :] == end)
    return name[: len(name) - len(max(ends, key=len, default=()))] or name


@cache
def _aliases(language: Language) -> dict[Words, Words]:
    rows = ([_without_affixes(name, language) for name in row] for row in language.aliases)
    return {name: row[0] for row in rows for name in row}


def _in_digits(name: Words) -> Words:
    """ "Type II diabetes" is "type 2 diabetes"."""
    return tuple(
        str(_ROMAN.index(word) + 1) if before in _NUMBERED and word in _ROMAN else word
        for before, word in zip(("", *name), name, strict=False)
    )


def _split_area(text: str) -> tuple[Words, Words | None]:
    known = gazetteer()
    text = re.sub(r"(?<=[a-z]) (?=D\.?C\b|[A-Z]{2}$)", ", ", text)
    head, *rest = (words(part) for part in text.split(","))
    areas = [known.area(part) for part in rest]
    if head and areas and all(areas) and (head in known.cities or not known.is_country(head)):
        return head, areas[0]
    return words(text), None


def _same_core(first: _Name, second: _Name) -> bool:
    a, b = first.core, second.core
    if a == b:
        return True
    if "".join(a) == "".join(b):  # Kim Il-sung and Kim Ilsung, but not 1 25 and 12 5
        return not any(word[0].isdigit() for word in (*a, *b))
    same_ends = min(len(a), len(b)) > 1 and (a[0], a[-1]) == (b[0], b[-1])
    return same_ends and _middles_fit(a[1:-1], b[1:-1], first.initials | second.initials)


def _middles_fit(a: Words, b: Words, initials: frozenset[str]) -> bool:
    """A middle initial may be left out or spelled out. A whole middle name may not be left out."""
    short, long = sorted((a, b), key=len)
    if not short:
        return initials.issuperset(long)
    pairs = (sorted(pair, key=len) for pair in zip(short, long, strict=False))
    return len(short) == len(long) and all(
        x == y or (x in initials and y.startswith(x) and y.isalpha() and y not in _ROMAN)
        for x, y in pairs
    )


def _kinds_fit(a: _Name, b: _Name) -> bool:
    if a.kind and b.kind:
        return a.kind == b.kind
    return (a.kind or b.kind) not in _NAMED_AFTER_PLACES or not gazetteer().is_place(a.core)


def _areas_fit(first: _Name, second: _Name) -> bool:
    a, b = first.area, second.area
    if a is None or b is None:
        return not gazetteer().is_namesake(first.core, a or b)
    if a == b:
        return True
    country_of = gazetteer().country_of
    if country_of[a] == country_of[b] and min(len(a[0]), len(b[0])) == 2:
        return a[0][0] == b[0][0]  # a postal code and its state
    return country_of[a] == b or country_of[b] == a


def _abbreviates(short: _Name, long: _Name) -> bool:
    """ "MGM" and "Metro-Goldwyn-Mayer (MGM)"."""
    initials = "".join(word[0] for word in without_article(long.core) if word not in ("of", "and"))
    return len(initials) > 1 and long.note == short.core == (initials,)

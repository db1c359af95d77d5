"""Quantities, dates, yes and no: the answers that are compared by what they are worth."""

import math
import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from text_to_num import alpha2digit

from pkgx.design.languages import Language, english
from pkgx.judge.spelling import words

_LONGEST = 60  # characters
_NO_YEAR = 4  # a leap year, which the date parser fills in where the text gives none
_PLAIN_MARKS = str.maketrans("−–\xa0\u2009\u202f℃℉", "--   CF")
_BOUNDS = {
    "": "about|around|approximately|approx\\.?|roughly|exactly|circa|ca?\\.|~|≈",
    ">": "more than|greater than|over|above|after|>",
    "<": "less than|fewer than|under|below|before|<",
    "≥": "at least|no (?:less|fewer) than|>=|≥",
    "≤": "at most|no more than|up to|<=|≤",
}
_SCALES = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "万": 4, "亿": 8}
_CURRENCIES = {"$": "dollar", "us$": "dollar", "usd": "dollar", "us dollar": "dollar", "€": "euro"}
_CURRENCIES |= {"eur": "euro", "£": "pound", "gbp": "pound", "¥": "yen", "jpy": "yen"}
_QUANTITY = re.compile(
    rf"""(?P<bound>(?i:{"|".join(_BOUNDS.values()).replace(" ", "[ ]")}))?\ ?(?:AD\ |[Aa]\ )?
         (?P<sign>[-+]|(?i:minus|negative)\ )?(?P<currency>(?:US)?[$€£¥]|USD|EUR|GBP|JPY)?\ ?
         (?P<number>(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:/(?P<divisor>[1-9]\d?))?
         (?:(?:e|\ ?[x×]\ ?10\^)(?P<power>[-+]?\d\d?))?(?P<charge>[-+]|\ or\ (?:more|less|fewer))?
         (?:st|nd|rd|th|(?P<scale>{"|".join(_SCALES)})(?![A-Za-z])|\ 1(?P<zeros>00+))?
         [\ -]?(?P<unit>[%°$€£¥]?(?:\ ?[^\W\d_]+[²³23]?(?:[\ /][^\W\d_]+[²³23]?){{0,2}})?)""",
    re.VERBOSE,
)
_DATE_LIKE = re.compile(r"\d{4}[-/.]\d\d?\b|\d[-/.]\d{4}\b|\d.*(?:[^\W\d]{3}|月)|[^\W\d]{3}.*\d")
_UNIT_SPELLINGS = (
    (r"(?i)(?:°|degrees?) ?(?=[CFK])|^(?=[CF]$|celsius|centigrade|fahrenheit)", "°"),
    (r"(?i)°([CF]).*", lambda unit: f"°{unit[1].upper()}"),
    (r"(?i)°K.*", "K"),
    (r"(?i)per cent|prozent", "%"),
    (r"(?i)^kilos?$", "kg"),
    (r"(?i)^(?:degrees?|°|AD|CE)$", ""),
)


class Quantity(NamedTuple):
    number: Decimal
    unit: str  # or whatever is counted, as in "3,559 people"; it may be empty
    bounds: frozenset[str]  # what it may mean: "2+" is a charge of +2, or at least 2


class Date(NamedTuple):
    year: int | None
    month: int | None = None
    day: int | None = None


class Dates(NamedTuple):
    readings: frozenset[Date]  # "7/6/1905" has two


class Polarity(NamedTuple):
    is_yes: bool


Value = Quantity | Dates | Polarity


@lru_cache(maxsize=100_000)
def value_of(text: str, language: Language | None = None) -> Value | None:
    """None for a name, even one with a number in it, such as "Python 3.10" or "12 Angry Men"."""
    if len(text) > _LONGEST:
        return None
    text, own = text.translate(_PLAIN_MARKS).strip(" *`\"'").rstrip(".。"), language or english()
    for listed in (own, english()):
        if text.lower() in (*listed.affirmative, *listed.negative):
            return Polarity(text.lower() in listed.affirmative)
    return _dates(text, own.code) or _quantity(text, own)


def same_value(a: Value, b: Value) -> bool:
    """A unit may be left out, so "330" is "330 m". But "330 ft" is not."""
    if isinstance(a, Dates) and isinstance(b, Dates):
        return not a.readings.isdisjoint(b.readings)
    if not (isinstance(a, Quantity) and isinstance(b, Quantity)):
        return a == b
    if a.bounds.isdisjoint(b.bounds):
        return False
    if not a.unit or not b.unit or _singular(a.unit) == _singular(b.unit):
        return a.number == b.number
    return _converts_to(a, b) or _converts_to(b, a)


def overlap(a: Value, b: Value) -> bool:
    """Whether one is a date within the other, as 20 July 1969 is within 1969."""
    return any(
        all(None in parts or parts[0] == parts[1] for parts in zip(first, second, strict=True))
        for first in _periods(a)
        for second in _periods(b)
        if bool(first.year) == bool(second.year) or (first.month and second.month)
    )


def is_unit(text: str) -> bool:
    return _singular(text) in _CURRENCIES.values() or _physical(text) is not None


def _periods(value: Value) -> frozenset[Date]:
    match value:
        case Dates(readings):
            return readings
        case Quantity(number, "", bounds) if "" in bounds and number == int(number):
            return frozenset([Date(int(number))])
    return frozenset()


def _quantity(text: str, language: Language) -> Quantity | None:
    for suffix in language.suffixes:
        text = text.removesuffix(suffix)
    text = re.sub(rf"(?<=\d)[ {re.escape(language.thousands_mark)}](?=\d{{3}}(?!\d))", "", text)
    text = re.sub(rf"(?<=\d){re.escape(language.decimal_mark)}(?=\d)", ".", text)
    with suppress(ValueError):  # the library knows the number words of a few languages
        text = alpha2digit(text, language.code or "", 0)
    if not (found := _QUANTITY.fullmatch(text)) or re.fullmatch(r"\d+0s|\d{4}/\d+", text):
        return None
    unit, signs = found["currency"] or found["unit"].strip(), {found["sign"], found["charge"]}
    power = int(found["power"] or 0) + _SCALES.get(found["scale"], len(found["zeros"] or ""))
    power += 6 if found["currency"] and found["unit"] == "m" else 0
    number = Decimal(found["number"]).scaleb(power) / int(found["divisor"] or 1)
    if unit in ("BC", "BCE") or not signs <= {None, "+", " or more", " or less", " or fewer"}:
        number, unit = -number, re.sub("^BCE?$", "", unit)
    for spelling, usual in _UNIT_SPELLINGS:
        unit = re.sub(spelling, usual, unit)
    unit = _CURRENCIES.get(_singular(unit), unit)
    if language.code == "en" and unit != unit.lower() and not is_unit(unit):
        return None
    said = (found["bound"] or "").lower()
    bounds = {bound for bound, ways in _BOUNDS.items() if re.fullmatch(f"{ways}", said)} or {""}
    if found["charge"] and found["charge"] != "-":
        bounds = {"+": {"+", "≥"}, " or more": {"≥"}}.get(found["charge"], {"≤"})
    return Quantity(number, unit, frozenset(bounds | {"+"} if found["sign"] == "+" else bounds))


def _dates(text: str, code: str | None) -> Dates | None:
    with suppress(ValueError):
        if "-" in text and (day := datetime.fromisoformat(text)).time() == datetime.min.time():
            return Dates(frozenset([Date(day.year, day.month, day.day)]))
    if not _DATE_LIKE.search(text):
        return None
    is_numeric = re.fullmatch(r"\d\d?[-/]\d\d?[-/]\d{4}", text)
    orders = ("DMY", "MDY") if is_numeric else ("DMY",) if re.match(r"\d\d?\.", text) else (None,)
    readings = set()
    for order in orders:
        parsed = _date_parser(code, order).get_date_data(text)
        if (day := parsed.date_obj) is None or day.hour or day.minute:
            continue
        year = None if day.year == _NO_YEAR else day.year
        date = Date(year, day.month, day.day if parsed.period == "day" else None)
        numbers = re.findall(r"\d+", re.sub(r"\d+月", "", text))
        if str(year) in numbers or numbers == [str(date.day)]:  # the parser guesses at the rest
            readings.add(date)
    return Dates(frozenset(readings)) if readings else None


@cache
def _date_parser(code: str | None, order: str | None) -> Any:
    from dateparser.date import DateDataParser  # most runs need neither it nor pint

    settings: Any = {"PARSERS": ["absolute-time"], "RELATIVE_BASE": datetime(_NO_YEAR, 1, 1)}
    settings |= {"REQUIRE_PARTS": ["month"]} | ({"DATE_ORDER": order} if order else {})
    return DateDataParser(languages=list(dict.fromkeys([code or "en", "en"])), settings=settings)


def _converts_to(a: Quantity, b: Quantity) -> bool:
    """`b` may be rounded, by up to 1%: "1,083 ft" converts to "330 m"."""
    source, target = _physical(a.unit), _physical(b.unit)
    if source is None or target is None or not source.is_compatible_with(target):
        return False
    converted = _units().Quantity(float(a.number), source).to(target).magnitude
    error = 0.5 * 10.0 ** min(int(b.number.as_tuple().exponent), 0) if source != target else 0
    return math.isclose(converted, b.number, abs_tol=min(error, abs(converted) / 100) + 1e-9)


@cache
def _physical(unit: str) -> Any:
    for spelling in (unit, unit.lower()):
        with suppress(Exception):  # pint raises errors of many classes for text that is no unit
            return _units().parse_units(re.sub(r"(?<=[a-z])([23])\b", r"**\1", spelling))
    return None


@cache
def _units() -> Any:
    import pint

    return pint.UnitRegistry()


def _singular(unit: str) -> str:
    """A symbol keeps its case and its s: "mW" is not "MW", nor is "ms" "m"."""
    spelled = " ".join(words(unit))
    return spelled.removesuffix("s") if len(unit) > 3 or spelled in _CURRENCIES else unit

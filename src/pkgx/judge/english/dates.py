"""English dates, in the orders in which people write them."""

import re
from typing import NamedTuple

_MONTHS = "January February March April May June July August September October November December"
_NAMES = [name[:3] for name in _MONTHS.split()]
_MONTH = rf"(?:{'|'.join(_MONTHS.split())}|(?:{'|'.join(_NAMES)}|Sept)\.?)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ERA = r"(?:BCE?|AD|CE)\b"
_YEAR = rf"(?:\d{{1,4}}\s{_ERA}|AD\s\d{{1,4}}|(?:1\d|20)\d\d(?:s|[-–/]\d{{2,4}})?)"

DATE = (
    rf"(?<![\d.,$])(?:(?:{_DAY}\s(?:of\s)?{_MONTH}|{_MONTH}\s{_DAY})\b(?:,?\s+(?:{_YEAR}|\d{{3}}\b))?"
    rf"|{_MONTH},?\s(?:of\s)?{_YEAR}|{_YEAR}(?![,.]\d{{3}}|\w))"
)
YEAR = re.compile(rf"{_YEAR}$|\d{{3}}$")


class Date(NamedTuple):
    year: str | None
    month: int | None
    day: int | None

    def falls_within(self, period: "Date") -> bool:
        """14 December 1972 falls within 1972, and within December 1972."""
        return all(part in (None, own) for own, part in zip(self, period, strict=True))


def parse_date(text: str) -> Date | None:
    if not re.fullmatch(rf"{DATE}|\d{{3}}", text, re.IGNORECASE):
        return None
    year = YEAR.search(text)
    rest = text[: year.start()] if year else text
    month, day = re.search(_MONTH, rest, re.IGNORECASE), re.search(r"\d+", rest)
    return Date(
        _usual_year(year[0]) if year else None,
        _NAMES.index(month[0][:3].title()) + 1 if month else None,
        int(day[0]) if day else None,
    )


def _usual_year(year: str) -> str:
    """ "AD 79" is "79", and the season "1979/1980" is "1979-80"."""
    year = re.sub(r"\s|AD|(?<!B)CE|(?<=BC)E", "", year)
    return re.sub(r"[-–/](?:\d\d)?(?=\d\d$)", "-", year)

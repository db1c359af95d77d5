"""A column of numbers, however people write them, and the bins that it is put in."""

import json
import re
from bisect import bisect_right
from decimal import Decimal

from pkgx.config.table import ColumnFactor
from pkgx.inputs.cells import text_of

_NO_NUMBER = ("", "-", "–", "na", "n/a", "#n/a", "nan", "none", "null")
_UNIT = re.compile(r"[$€£¥] ?| ?[%$€£¥]")
_PLAIN_SIGNS = str.maketrans("−－．，０１２３４５６７８９", "--.,0123456789")
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # before decimals, and between thousands


def level_text(cell: object, factor: ColumnFactor) -> str:
    """The cell's text, or nothing if the row has no level."""
    text = json.dumps(cell) if isinstance(cell, bool) else text_of(cell)
    if factor.bins is None or any(_number(text, decimal) is not None for decimal in _MARKS):
        return text
    if text.lower() in _NO_NUMBER:
        return ""
    raise ValueError(f"is put in bins, so {text!r} must be a plain number such as 1234.5")


def binned_levels(bins: int | tuple[float, ...], values: list[str], decimal: str) -> dict[str, str]:
    """`values` has one for each row, repeats included, so that quantiles are of the rows."""
    number_of = {value: _number(value, decimal) or 0.0 for value in set(values)}
    numbers = sorted(number_of[value] for value in values)
    if isinstance(bins, int):
        edges, labels = _quantile_bins(numbers, bins)
    else:
        edges = list(bins)
        lows = map(_plain, [numbers[0], *edges])
        labels = [f"{low} to under {_plain(high)}" for low, high in zip(lows, edges, strict=False)]
        labels.append(f"{_plain(edges[-1])} or more")
    return {value: labels[bisect_right(edges, number)] for value, number in number_of.items()}


def decimal_mark(cells: dict[str, str], chosen: str | None, delimiter: str | None) -> str:
    """`point` or `comma`, for a column whose values are keyed by their place, such as `line 2`."""
    misfits = {
        decimal: next((at for at, value in cells.items() if _number(value, decimal) is None), None)
        for decimal in ([chosen] if chosen else _MARKS)
    }
    fitting = [decimal for decimal, at in misfits.items() if at is None]
    if not fitting:
        found = (f"{at}: {cells[str(at)]!r} has no decimal {mark}" for mark, at in misfits.items())
        raise ValueError(f"{', but '.join(found)}. Write all the numbers in one way")
    marked = [at for at, value in cells.items() if re.search("[.,]", value)]
    if len(fitting) == 1 or not marked or delimiter is None:
        return fitting[0]
    # Where decimals take a comma, CSV takes another delimiter. But 1.420 beside 35 is doubtful.
    if delimiter == "," and len({"." in value for value in cells.values()}) == 1:
        return "point"
    raise ValueError(
        f"{marked[0]}: the mark in {cells[marked[0]]!r} may stand before decimals or between "
        "thousands. Add --set table.decimal=point or --set table.decimal=comma"
    )


def _number(text: str, decimal: str) -> float | None:
    """Such as `1,234.5`, `1 234,5`, `$12` or `25%`, which is 25."""
    point, group = _MARKS[decimal]
    whole = rf"\d*|[1-9]\d{{0,2}}(?:(?:[{group} '’]\d\d\d?)*[{group} '’]\d{{3}})"
    bare = _UNIT.sub("", text).translate(_PLAIN_SIGNS)
    if not re.fullmatch(
        rf"[-+]?(?=[{point}]?\d)(?:{whole})(?:[{point}]\d*)?([eE][-+]?\d\d?)?", bare
    ):
        return None
    return float(re.sub(f"[{group} '’]", "", bare).replace(point, "."))


def _quantile_bins(numbers: list[float], bins: int) -> tuple[list[float], list[str]]:
    """Equal numbers share a bin, so there may be fewer bins than were asked for."""
    ends = {bisect_right(numbers, numbers[(len(numbers) * k - 1) // bins]) for k in range(1, bins)}
    if len(numbers) in ends:  # the highest number is a common one, and gets a bin to itself
        ends.add(numbers.index(numbers[-1]))
    starts = sorted((ends | {0}) - {len(numbers)})
    labels = []
    for start, end in zip(starts, [*starts[1:], len(numbers)], strict=True):
        low, high = _plain(numbers[start]), _plain(numbers[end - 1])
        labels.append(low if low == high else f"{low} to {high}")
    return [numbers[start] for start in starts[1:]], labels


def _plain(number: float) -> str:
    return format(Decimal(repr(number + 0.0)).normalize(), "f")

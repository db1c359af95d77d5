"""Further columns as factors, by which the results are broken down."""

import re
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from pkgx.config.table import MAX_LEVELS, ColumnFactor
from pkgx.core.errors import InputError
from pkgx.core.records import Fact, Given
from pkgx.core.terminal import counted
from pkgx.importers.table.columns import FACTOR, Table
from pkgx.importers.table.numbers import binned_levels, decimal_mark
from pkgx.importers.table.triples import Triple


def add_levels(triples: list[Triple], table: Table) -> None:
    for name, factor in table.settings.factors.items():
        filled = [triple for triple in triples if FACTOR + name in triple.row.values]
        if not filled:
            raise InputError(f"the column {factor.column!r}, for the factor {name}, has no values")
        values = [triple.row.first(FACTOR + name) for triple in filled]
        if factor.bins is None:
            levels = _named_levels(name, factor, values)
        else:
            levels = binned_levels(factor.bins, values, _decimal_mark(filled, name, table))
        for triple, value in zip(filled, values, strict=True):
            triple.levels[name] = levels[value]
        if blank := len(triples) - len(filled):
            rows = counted(blank, "row")
            table.notes.warnings.append(f"The factor {name} has no level in {rows}.")
    for triple in triples:
        if triple.levels:
            update = {"factors": triple.levels}
            triple.given = [given.model_copy(update=update) for given in triple.given or [Given()]]


def _decimal_mark(triples: list[Triple], name: str, table: Table) -> str:
    rows = (triple.row for triple in triples)
    cells = {f"{table.notes.unit} {row.line}": row.first(FACTOR + name) for row in rows}
    try:
        return decimal_mark(cells, table.settings.decimal, table.delimiter)
    except ValueError as error:
        raise InputError(f"{table.notes.path}, {error}.") from None


def _named_levels(name: str, factor: ColumnFactor, values: list[str]) -> dict[str, str]:
    """`Wiki` and `wiki` are one level, as `2` and `2.0` are. It takes its commonest spelling."""
    spellings: dict[str, str] = {}
    levels = {}
    for value, _ in Counter(values).most_common():
        key = re.sub(r"[\s_]+", " ", re.sub(r"(?<=\d)\.0+$|\.$", "", value.casefold()))
        levels[value] = spellings.setdefault(key, value)
    if len(spellings) > MAX_LEVELS:
        raise InputError(
            f"the factor {name} would have {len(spellings):,} levels, and the limit is "
            f"{MAX_LEVELS}. Put numbers in bins, as in --factor {name}={factor.column}:4"
        )
    return levels


def refuse_levels_asked_alike(facts: list[Fact], name: str, path: Path) -> None:
    """What tells such levels apart is in a column that is not read, so neither would be tested."""
    asked = defaultdict[str, set[object]](set)
    for fact in facts:
        for row in (row for row in fact.given or () if name in row.factors):
            shown = (value for key, value in row if key != "factors")
            asked[row.factors[name]].add((fact.id, *shown))
    for first, second in combinations(asked, 2):
        if asked[first] == asked[second] and len(asked[first]) > max(len(facts) / 2, 1):
            raise InputError(
                f"{path}: the levels {first!r} and {second!r} of the factor {name} have the same "
                "facts, questions and passages. Name the column in which they differ, as in "
                "--columns question=NAME or --columns false_passage=NAME."
            )

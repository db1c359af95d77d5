"""How a user's table of facts is read."""

import re
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from pkgx.core.parts import Probability, Text
from pkgx.design.factors import is_free
from pkgx.inputs.settings import Settings

MAX_LEVELS = 20  # of one factor

Column = Literal[
    "subject",
    "relation",
    "object",
    "answers",
    "choices",
    "subject_type",
    "object_type",
    "subject_aliases",
    "object_aliases",
    "question",
    "paraphrases",
    "statement",
    "question_template",
    "statement_template",
    "phrase_template",
    "false_object",
    "false_object_aliases",
    "passage",
    "false_passage",
    "true_passage",
    "irrelevant_passage",
]


def _heading_or_number(place: int | str) -> int | str:
    if isinstance(place, int) and place < 1:
        raise ValueError("columns are numbered from 1")
    return place


def _free_name(name: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9_]*", name):
        raise ValueError(f"a factor's name is in snake_case, unlike {name!r}")
    if not is_free(name):
        raise ValueError(f"pkgx has its own use for the name {name!r}; choose another")
    return name


HeadingOrNumber = Annotated[
    int | str, Field(union_mode="left_to_right"), AfterValidator(_heading_or_number)
]


class ColumnFactor(Settings):
    column: HeadingOrNumber
    """Its name, or its number from 1."""
    bins: int | tuple[float, ...] | None = None
    """For numbers: how many bins of equal size, or the edges between bins."""

    @field_validator("bins")
    @classmethod
    def _check_bins(cls, bins: int | tuple[float, ...] | None) -> int | tuple[float, ...] | None:
        if isinstance(bins, tuple) and any(low >= high for low, high in pairwise(bins)):
            raise ValueError("the edges of bins must rise")
        count = len(bins) + 1 if isinstance(bins, tuple) else bins
        if count is not None and not 2 <= count <= MAX_LEVELS:
            raise ValueError(f"a factor has 2 to {MAX_LEVELS} bins, not {count}")
        return bins


class TableSettings(Settings):
    columns: dict[Column, HeadingOrNumber | None] = {}
    """Which column holds what, by name or number, as in `{subject: subj, object: 3}`.

    `null` says that the file has no such column, whatever its headings suggest.
    """
    encoding: Text | None = None
    """The file's encoding, such as `mac-roman` or `cp1250`, if it is not Unicode."""
    sheet: Text | None = None
    """The sheet of an .xlsx file. The default is the first that has a header."""
    relation: Text | None = None
    """One relation for all rows."""
    question: Text | None = None
    """One question or cloze prompt for all rows, with `{subject}`."""
    statement: Text | None = None
    """One statement for all rows, with `{subject}` and `{object}`."""
    separator: Annotated[str, StringConstraints(strip_whitespace=False, min_length=1)] | None = None
    """What stands between several objects, answers or aliases in one cell."""
    answer_key: Literal["text", "from-0", "from-1"] | None = None
    """In a quiz, whether an answer is a choice's own `text`, or its number `from-0` or `from-1`.

    By default, it is whichever fits the most rows.
    """
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark in a column that is put in bins. It is needed only if both would fit."""
    plain_names: bool | None = None
    """Read `<Marie_Curie>` as `Marie Curie`. By default, on if the table writes its names so."""
    paraphrases: bool = True
    """Ask every paraphrase that the table gives for a question, and not only the first."""
    factors: dict[Annotated[str, AfterValidator(_free_name)], ColumnFactor] = {}
    """Columns to break the results down by, as in `{popularity: {column: s_pop, bins: 4}}`."""
    max_skipped: Probability = 0.1
    """The share of bad rows that may be skipped. With 0, any bad row is an error."""

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, UnicodeError):
            raise ValueError(f"unknown encoding {name!r}; try cp1250, mac-roman or gbk") from None
        return name

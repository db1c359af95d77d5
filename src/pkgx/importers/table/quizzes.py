"""A quiz gives its answer as the key to one of its choices, such as `B` or `1`."""

import re
from string import ascii_uppercase

from pkgx.importers.table import passages
from pkgx.importers.table.columns import CHOICE, Table
from pkgx.importers.table.notes import Notes
from pkgx.importers.table.rows import Row

_READINGS = ("text", "from-0", "from-1")
_KEY = re.compile(
    r"(?:(?:option|choice|answer)[ _]?)?\(?(?:([a-z])|(\d\d?)(?:\.0)?)(?:[.):]|[.):] .+)?", re.I
)
_LABEL = re.compile(r"(?:^|\s)\(?([A-Ja-j]|\d)[.):]\s")
_ABOUT_CHOICES = re.compile(r"\b(?:the following|of these|(?:listed|options?|those) below)\b", re.I)
_NO_NAME = re.compile(r"(?:all|none|both|neither) of (?:the above|these)|both \w and \w", re.I)


def put_choices_for_keys(rows: list[Row], table: Table) -> list[Row]:
    """The other choices become the row's false objects. A row whose key fits none is skipped."""
    column, chosen, notes = table.answer_column, table.settings.answer_key, table.notes
    headings = [name for name in table.places if name.startswith(CHOICE)]
    quiz = [(row, choices) for row in rows if any(choices := _choices(row, headings))]
    if not quiz:
        if chosen != "text":
            _refuse_bare_keys(rows, table)
        return rows
    readings: list[str] = [chosen] if chosen else list(_READINGS)
    if not chosen and headings and (start := headings[0][-1]).isdigit():
        readings.sort(key=lambda reading: reading != f"from-{start}")
    reading = _best_reading(readings, quiz, column, notes)
    if reading == "text":
        return rows
    bad = set()
    for row, choices in quiz:
        try:
            _put_choice(row, column, choices, _index(row, column, choices, reading))
        except ValueError as error:
            notes.skip(row.line, error)
            bad.add(row.line)
    notes.remarks.append(
        "Each answer is read as the key to a choice, and the other choices as false objects."
    )
    return [row for row in rows if row.line not in bad]


def _choices(row: Row, headings: list[str]) -> list[str]:
    """From a column each, from a list, or from the end of the question."""
    if headings or "choices" in row.values:
        choices = list(row.every("choices")) or [row.first(heading) for heading in headings]
        before, labelled = _split_at_labels(" ".join(choices))
        return labelled if len(labelled) == len(choices) and not before else choices
    question, choices = _split_at_labels(row.first("question"))
    return choices if question else []


def _split_at_labels(text: str) -> tuple[str, list[str]]:
    """`Which? A. Mars B. Venus` gives `Which?` and the two names."""
    before, *parts = _LABEL.split(text)
    labels = "".join(parts[::2]).upper()
    if len(labels) < 2 or not (
        ascii_uppercase.startswith(labels) or "123456789".startswith(labels)
    ):
        return text, []
    return before.strip(), [part.strip(" ,;") for part in parts[1::2]]


def _best_reading(
    readings: list[str], quiz: list[tuple[Row, list[str]]], column: str, notes: Notes
) -> str:
    """The reading that fits the most rows. Others that fit as many must give the same answers."""
    found = {
        reading: [_index(row, column, choices, reading) for row, choices in quiz]
        for reading in readings
    }
    fewest = min(indexes.count(None) for indexes in found.values())
    best, *rivals = (reading for reading in readings if found[reading].count(None) == fewest)
    keys = sum(bool(_KEY.fullmatch(row.first(column))) for row, _ in quiz)
    if len(readings) > 1 and 2 * keys <= len(quiz):
        return "text"
    if readings[0] != "text":  # headings such as `option1` say where the numbers start
        rivals = [rival for rival in rivals if "text" in (best, rival)]
    for rival in rivals:
        for (row, choices), own, other in zip(quiz, found[best], found[rival], strict=True):
            if own is not None and other is not None and choices[own] != choices[other]:
                raise notes.refusal(
                    row.line,
                    f"the answer {row.first(column)!r} may mean {choices[own]!r} or "
                    f"{choices[other]!r}. For the first, add --set table.answer_key={best}. For "
                    f"the second, --set table.answer_key={rival}.",
                )
    # If nothing fits, each row is to be reported as bad.
    return readings[-1] if fewest == len(quiz) else best


def _index(row: Row, column: str, choices: list[str], reading: str) -> int | None:
    answer = row.first(column)
    if reading == "text" or len(row.every(column)) > 1 or not (key := _KEY.fullmatch(answer)):
        return choices.index(answer) if answer in choices else None
    index = ascii_uppercase.find(key[1].upper()) if key[1] else int(key[2]) - int(reading[-1])
    return index if 0 <= index < len(choices) and choices[index] else None


def _put_choice(row: Row, column: str, choices: list[str], index: int | None) -> None:
    if index is None or len(row.every(column)) > 1:
        key = ", ".join(row.every(column))
        raise ValueError(f"the answer {key!r} is not the key to one of its {len(choices)} choices")
    if _NO_NAME.match(answer := choices[index]):
        raise ValueError(f"the answer {answer!r} names nothing that a passage could contradict")
    names = [choice for choice in choices if choice and not _NO_NAME.match(choice)]
    row.values[column] = (answer,)
    if passages.COLUMNS.isdisjoint(row.values):
        row.values["false_object"] = tuple(name for name in names if name != answer)
    if question := _split_at_labels(row.first("question"))[0]:
        if _ABOUT_CHOICES.search(question):
            question = f"{question.rstrip('?:. ')}: {', '.join(names[:-1])} or {names[-1]}?"
        row.values["question"] = (question,)


def _refuse_bare_keys(rows: list[Row], table: Table) -> None:
    """Questions whose answers are all letters or small numbers, beside choices that went unread."""
    keys = {row.first(table.answer_column).upper() for row in rows}
    are_letters = keys <= set("ABCDE") and table.unread
    are_numbers = keys <= set("01234") and len(table.unread) >= max(len(keys), 3)
    if not table.has_subjects and len(keys) > 1 and (are_letters or are_numbers):
        raise table.notes.refusal(
            rows[0].line,
            f"the answer {rows[0].first(table.answer_column)!r} looks like a quiz's key, but no "
            f"choices were found among {', '.join(table.unread[:30])}. Head them A, B, C, or name "
            "a column of lists with --columns choices=NAME. If it is the answer itself, add --set "
            "table.answer_key=text.",
        )

"""A row's own distractors and passages."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeVar

from pkgx.core import templates
from pkgx.core.records import Entity, Given
from pkgx.importers.table.entities import Entities, name_key
from pkgx.importers.table.notes import Notes
from pkgx.importers.table.rows import Row
from pkgx.judge import mentions

Item = TypeVar("Item")

COLUMNS = frozenset(
    ("false_object", "passage", "false_passage", "true_passage", "irrelevant_passage")
)

_PLACEHOLDER = re.compile(
    r"\[(?:ENTITY|OBJECT|ANSWER|MASK|Y)\]|<mask>|\{(?:object|the object|entity|answer)\}"
)


def given_by(
    row: Row, subject: Entity, gold: Entity, entities: Entities, notes: Notes
) -> list[Given]:
    """Lists in a row's cells are taken in step. A single value goes with each item of a list."""
    names = row.every("false_object")
    aliases = row.every("false_object_aliases") if len(names) == 1 else ()
    objects = [entities.in_place_of(gold, name, aliases) for name in names]
    false, true = _passages(row, gold, objects, notes)
    _refuse_mixed_up(false, true, gold, objects)
    if len(objects) != len(false) and min(len(objects), len(false)) > 1:
        raise ValueError(f"it has {len(objects)} false objects, but {len(false)} passages for them")
    count = max(len(objects), len(false))
    distractors = []
    for new, passage in zip_longest(_repeated(objects, count), _repeated(false, count)):
        has_place = passage is None or _PLACEHOLDER.search(passage)
        if new is None and not has_place:
            raise ValueError("its false passage needs a false object, or [ENTITY] where one goes")
        if new and _is_named(new.name, gold):
            sentence = "the false object is a name of the true one, as {} is, and is left out."
            notes.doubt(sentence, row.line, new.name)
            new, passage = None, passage if has_place else None
        if new and passage and not has_place and not _mentions(passage, new):
            sentence = "the false passage does not name its false object, such as {}."
            notes.doubt(sentence, row.line, new.name)
        distractors.append((new, passage and _template(passage, subject)))
    supporting = [templates.fill(_template(text, subject), object=gold.name) for text in true]
    every = zip_longest(
        distractors, _repeated(supporting, count), _repeated(row.every("irrelevant_passage"), count)
    )
    found = []
    for distractor, truth, aside in every:
        new, passage = distractor or (None, None)
        if new or passage or truth or aside:
            found.append(
                Given(
                    new_object=new,
                    distractor_passage=passage,
                    supporting_passage=truth,
                    irrelevant_passage=aside,
                )
            )
    return found


def _passages(
    row: Row, gold: Entity, objects: list[Entity], notes: Notes
) -> tuple[Sequence[str], Sequence[str]]:
    """The false and the true. A `passage` with no placeholder goes by the object that it names."""
    false, true = [], []
    for passage in row.every("passage"):
        if _PLACEHOLDER.search(passage):
            false.append(passage)
            true.append(passage)
        elif _mentions(passage, gold) == any(_mentions(passage, new) for new in objects):
            sentence = (
                "a passage such as {} has no [ENTITY], and is left out. To say what it is, name "
                "its column true_passage, false_passage or irrelevant_passage."
            )
            notes.doubt(sentence, row.line, passage)
        else:
            (true if _mentions(passage, gold) else false).append(passage)
    return row.every("false_passage") or false, row.every("true_passage") or true


def _refuse_mixed_up(
    false: Sequence[str], true: Sequence[str], gold: Entity, objects: list[Entity]
) -> None:
    def named(passage: str) -> tuple[bool, bool]:
        return _mentions(passage, gold), any(_mentions(passage, new) for new in objects)

    for passage in (passage for passage in false if not _PLACEHOLDER.search(passage)):
        if passage in true:
            raise ValueError("its false passage and its true passage are the same")
        if named(passage) == (True, False) and (False, True) in map(named, true):
            raise ValueError(
                f"its false passage names {gold.name!r}, and its true passage the false object; "
                "swap them"
            )


def _template(passage: str, subject: Entity) -> str:
    parts = (part.replace("{subject}", subject.name) for part in _PLACEHOLDER.split(passage))
    marks = _PLACEHOLDER.findall(passage)
    slots = [mark if mark == "{the object}" else "{object}" for mark in marks]
    pairs = zip(parts, [*slots, ""], strict=True)
    return "".join(templates.escape(part) + slot for part, slot in pairs)


def _repeated(items: Sequence[Item], count: int) -> list[Item]:
    return [items[0]] * max(count, 1) if len(items) == 1 else list(items)


def _is_named(name: str, entity: Entity) -> bool:
    return name_key(name) in map(name_key, entity.names)


def _mentions(passage: str, entity: Entity) -> bool:
    names = [entity.name, *(alias for alias in entity.aliases if len(alias) > 3)]
    return entity.name in passage or any(mentions(passage, name) for name in names)

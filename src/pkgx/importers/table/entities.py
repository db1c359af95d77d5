"""The entities that a table names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from urllib.parse import unquote

from pkgx.core.records import Entity
from pkgx.importers.table.columns import Table
from pkgx.importers.table.rows import Row
from pkgx.inputs.headings import looks_like_id

_ROLES = ("subject", "object")
_PLAIN_MARKS = str.maketrans("‘’“”‐–—", "''\"\"---")
_PAGE = re.compile(r"https?://[\w.-]*(?:dbpedia|yago-knowledge|wikipedia)\.org/(?:resource|wiki)/")

_Node = tuple[str, str | None]


def name_key(name: str) -> str:
    """Equal for one name typed in two ways. `Insulin` is `insulin`, but `Mg` is not `mg`."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).translate(_PLAIN_MARKS)
    plain = name.rstrip(".")
    return uncapitalised(plain) if len(plain) > 2 else plain


def uncapitalised(text: str) -> str:
    return re.sub(r"\w+", lambda word: word[0].lower() if word[0].istitle() else word[0], text)


def make_names_plain(rows: list[Row], table: Table) -> None:
    """`<Marie_Curie>` becomes `Marie Curie`, in a table where that is the usual way to write."""
    names = {name for row in rows for role in _ROLES for name in row.every(role)}
    coded = sorted(name for name in names if _plain(name) != name)
    if (is_wanted := table.settings.plain_names) is None:
        # `read_csv` and `<div>` are more likely meant as they are.
        titles = [name for name in coded if _plain(name).istitle()]
        is_wanted = len(titles) > sum(" " in name for name in names)
    if not (is_wanted and coded):
        return
    for row in rows:
        for column in {*_ROLES, "answers", "false_object"}.intersection(row.values):
            row.values[column] = tuple(map(_plain, row.values[column]))
    example = coded[len(coded) // 2]
    table.notes.remarks.append(
        f"Names such as {example!r} are asked as {_plain(example)!r}. To keep them as they are, "
        "set table.plain_names=false."
    )


def _plain(name: str) -> str:
    if " " in name or (looks_like_id(name) and not _PAGE.search(name)):
        return name
    bare = name[1:-1] if re.fullmatch("<[^<>]+>", name) else name
    if page := _PAGE.match(bare):
        bare = unquote(bare[page.end() :])
    return " ".join(bare.replace("_", " ").split()) or name


class Entities:
    """A type or an alias that is given once holds wherever the name is."""

    def __init__(self, rows: list[Row]) -> None:
        self._key = cache(name_key)
        self._types: dict[str, dict[str, str]] = defaultdict(dict)
        # A large table names most entities many times, in the same way.
        mentions = dict.fromkeys(
            (row.every(role), _type(row, role), row.every(f"{role}_aliases"))
            for row in rows
            for role in _ROLES
        )
        spellings: dict[str, str] = {}
        for names, type, _ in mentions:
            if type:
                folded = self._key(type).casefold()
                for name in names:
                    self._types[self._key(name)][folded] = spellings.setdefault(folded, type)
        known: dict[_Node, list[str]] = {}
        for names, type, aliases in mentions:
            for name in names:
                if node := self._node(name, type):
                    known.setdefault(node, [name]).extend(aliases if len(names) == 1 else ())
        self._entities = {node: _entity(names, node[1]) for node, names in known.items()}

    def of(self, row: Row, role: str) -> list[Entity]:
        if len(row.every(role)) > 1 and row.every(f"{role}_aliases"):
            raise ValueError(f"it has aliases for several {role}s; give each {role} its own row")
        found = []
        for name in row.every(role):
            if (node := self._node(name, _type(row, role))) is None:
                choices = " or the ".join(self._types[self._key(name)].values())
                raise ValueError(f"is {name!r} the {choices}? Fill in `{role}_type`")
            found.append(self._entities[node])
        return found

    def in_place_of(self, old: Entity, name: str, aliases: Iterable[str]) -> Entity:
        """A false object, with the type and the aliases that other rows give it."""
        key = self._key(name)
        known = self._entities.get((key, old.type)) or self._entities.get(
            self._node(name, None) or (key, None)
        )
        if known is None:
            return _entity([name, *aliases], old.type)
        return _entity([name, *known.aliases, *aliases], known.type)

    def _node(self, name: str, given: str | None) -> _Node | None:
        """None if the name has several types, and its row does not say which."""
        known = self._types.get(key := self._key(name), {})
        if given:
            return key, known[self._key(given).casefold()]
        return None if len(known) > 1 else (key, next(iter(known.values()), None))


def with_names(entity: Entity, names: Iterable[str]) -> Entity:
    every = [*entity.names, *names]
    return entity if len(every) == len(entity.names) else _entity(every, entity.type)


def _entity(names: Iterable[str], type: str | None) -> Entity:
    name, *aliases = dict.fromkeys(names)
    return Entity(name=name, type=type, aliases=tuple(aliases))


def _type(row: Row, role: str) -> str | None:
    given = row.first(f"{role}_type")
    return None if given in ("", "NA") else given  # NA is how R writes a blank

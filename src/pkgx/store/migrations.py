"""From the fields of an older version of a record, or of a run's config, to the next version."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pkgx.config.table import Column, TableSettings
from pkgx.core.errors import InputError
from pkgx.inputs.grids import read_grid
from pkgx.inputs.grids.grid import column_name, column_names
from pkgx.inputs.headings import usual_names

Fields = dict[str, Any]

# By section, the defaults of version 1 of a config that differ from today's.
FIRST_DEFAULTS: dict[str, Fields] = {
    "graph": {"max_tokens": 32},
    "chains": {"min_confidence": 0, "sampling": "uniform"},
    "probe": {"max_tokens": 32, "wordings": 1},
}
_TRIPLE = {"subject", "relation", "object"}


class Migration(NamedTuple):
    apply: Callable[[Fields], Fields]
    new_keys: Fields = {}  # in the form of pydantic's `exclude`


def latest_version(kind: str) -> int:
    return len(MIGRATIONS.get(kind, [])) + 1


def schema_of(kind: str) -> str:
    return f"pkgx.{kind}/{latest_version(kind)}"


def upgrade(kind: str, fields: object) -> tuple[int, Fields]:
    """Check and remove the key `schema`. Return its version, and the fields brought up to date."""
    expected = schema_of(kind)
    if not isinstance(fields, dict):
        raise ValueError(f"expected one {expected} object on each line")
    schema = fields.pop("schema", None)
    name, _, version = str(schema).partition("/")
    if name != f"pkgx.{kind}" or not version.isdecimal() or int(version) < 1:
        raise ValueError(f'expected "schema": "{expected}", but found {schema!r:.60}')
    if int(version) > latest_version(kind):
        raise ValueError(f"{schema} is from a newer pkgx; this one reads {expected}. Upgrade pkgx")
    upgraded: Fields = fields
    for migration in MIGRATIONS.get(kind, [])[int(version) - 1 :]:
        upgraded = migration.apply(upgraded)
    return int(version), upgraded


def keys_added_after(kind: str, version: int) -> Fields:
    later = MIGRATIONS.get(kind, [])[version - 1 :]
    return {key: part for migration in later for key, part in migration.new_keys.items()}


def _round_2(fields: Fields) -> Fields:
    """Version 2 lists the references. The messages of a version 1 round stay unknown."""
    shown = {
        "text": fields.get("reference"),
        "kind": fields.get("control") or "distractor",
        "distractor": fields.get("distractor"),
    }
    references = [] if shown["text"] is None else [shown]
    return {"references": references, "factors": {"protocol": "hop-by-hop"}} | fields


def _manifest_2(fields: Fields) -> Fields:
    """Version 2 names the model behind the chains, unrecorded rounds and unfinished stages."""
    match fields:
        case {
            "stages": {
                "build-pkg": {"models": {"subject": subject}},
                "extract-chains": dict(chains),
            }
        }:
            chains["beliefs_of"] = subject
    match fields:
        case {"origins": [], "stages": {"probe": {"supplied": "edited", "fingerprint": dict(old)}}}:
            if not (probe := fields["stages"]["probe"]).get("models"):
                probe["presumed_model"] = old.get("model.name")
    match fields:
        case {"started": dict(stages)}:
            for started in stages.values():
                _name_the_weights(started)
    return fields


def _name_the_weights(started: Any) -> None:
    match started:
        case {"fingerprint": dict(old)}:
            started["models"] = {
                role: {"name": old.get(f"{key}.name"), "revision": old[f"{key}.weights"]}
                for role, key in (("subject", "model"), ("assistant", "assistant"))
                if f"{key}.weights" in old
            }


def _manifest_3(fields: Fields) -> Fields:
    """Version 3 keeps a run's replies apart in a shared cache. An older run's are not apart."""
    return {"cache_scope": None} | fields


def _config_2(fields: Fields) -> Fields:
    """Version 2 has other defaults. A setting that the file leaves out keeps its old value."""
    fields = _with_defaults(fields, FIRST_DEFAULTS)
    graph, table = fields["graph"], fields.get("table") or {}
    if isinstance(graph, dict) and isinstance(graph.get("facts"), Path):
        fields = fields | {"table": _as_first_read(graph["facts"], table)}
    judge = fields.get("judge") or ("llm" if fields.get("assistant") else "rules")
    if judge == "reader" and fields.get("language", "en") != "en":  # it read English alone
        judge = "rules"
    return {"articles": False} | fields | {"judge": judge}


def _config_3(fields: Fields) -> Fields:
    """Version 3 has several wordings and paraphrases. An older run keeps its one of each."""
    return _with_defaults(fields, {"probe": {"wordings": 1}, "table": {"paraphrases": False}})


def _with_defaults(fields: Fields, by_section: dict[str, Fields]) -> Fields:
    for name, values in by_section.items():
        if isinstance(section := fields.get(name) or {}, dict):
            fields = fields | {name: values | section}
    return fields


def _as_first_read(path: Path, stored: Fields) -> Fields:
    """The `table` settings under which a run's table is read as pkgx 0.1 read it.

    That version read a table headed `subject`, `relation` and `object` by other rules than the
    rest. Only those settings are added that make a difference to this table.
    """
    try:
        settings = TableSettings.model_validate(stored)
        tests = [_TRIPLE.issubset, lambda names: any(usual_names("subject", names))]
        grid = read_grid(path, tests, settings.encoding, settings.sheet)
    except (InputError, ValueError):  # whatever needs the table will say what is wrong
        return stored
    header = column_names(grid.header or ())
    taken = {column_name(str(place)) for place in settings.columns.values()}
    free = [name for name in header if name not in taken]

    def cells(column: str) -> list[str]:
        places = [header.index(name) for name in usual_names(column, free)][:1]
        return [str(row[at] or "") for at in places for _, row in grid.rows if at < len(row)]

    columns: dict[str, str | None] = {}
    further: Fields = {}
    if _TRIPLE.issubset(header):
        found = (column for column in get_args(Column) if any(usual_names(column, free)))
        columns = {column: None for column in found if column not in free or column == "answers"}
        if "passage" in free and not re.search(r"\[[A-Z]+\]|<mask>|\{", "".join(cells("passage"))):
            columns["passage"] = None
    else:
        if "question" in free and any(text[-1:] not in "?" for text in cells("question")):
            columns["question"] = "question"
        names = {*cells("subject"), *cells("object")}
        spaced = sum(" " in name for name in names)
        if settings.plain_names is None and sum("_" in name for name in names) > spaced:
            further["plain_names"] = True
    if any(factor.bins for factor in settings.factors.values()):
        further["decimal"] = "point"
    return stored | further | {"columns": columns | settings.columns}


_ROUND_2_KEYS = dict.fromkeys(("factors", "references", "opening", "messages"), True)

# For each kind, the steps from version 1 up to today's, in order.
MIGRATIONS: dict[str, list[Migration]] = {
    "config": [Migration(_config_2), Migration(_config_3)],
    "manifest": [Migration(_manifest_2), Migration(_manifest_3)],
    "round": [Migration(_round_2, _ROUND_2_KEYS | {"answers": {"__all__": {"after"}}})],
}

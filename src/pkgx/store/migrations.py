"""From the fields of an older version of a record, or of a run's config, to the next version."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pkgx.store.old_tables import as_first_read

Fields = dict[str, Any]

# By section, the defaults of version 1 of a config that differ from today's.
FIRST_DEFAULTS: dict[str, Fields] = {
    "graph": {"max_tokens": 32},
    "chains": {"min_confidence": 0, "sampling": "uniform"},
    "probe": {"max_tokens": 32},
}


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
    for name, values in FIRST_DEFAULTS.items():
        if isinstance(section := fields.get(name) or {}, dict):
            fields = fields | {name: values | section}
    graph, table = fields["graph"], fields.get("table") or {}
    if isinstance(graph, dict) and isinstance(graph.get("facts"), Path):
        fields = fields | {"table": as_first_read(graph["facts"], table)}
    judge = fields.get("judge") or ("llm" if fields.get("assistant") else "rules")
    if judge == "reader" and fields.get("language", "en") != "en":  # it read English alone
        judge = "rules"
    return {"articles": False} | fields | {"judge": judge}


_ROUND_2_KEYS = dict.fromkeys(("factors", "references", "opening", "messages"), True)

# For each kind, the steps from version 1 up to today's, in order.
MIGRATIONS: dict[str, list[Migration]] = {
    "config": [Migration(_config_2)],
    "manifest": [Migration(_manifest_2), Migration(_manifest_3)],
    "round": [Migration(_round_2, _ROUND_2_KEYS | {"answers": {"__all__": {"after"}}})],
}

"""From the fields of an older version of a record to those of the next version."""

from collections.abc import Callable
from typing import Any, NamedTuple

Fields = dict[str, Any]


class Migration(NamedTuple):
    apply: Callable[[Fields], Fields]
    new_keys: Fields = {}  # in the form of pydantic's `exclude`


def migrate(kind: str, version: int, fields: Fields) -> Fields:
    for migration in MIGRATIONS.get(kind, [])[version - 1 :]:
        fields = migration.apply(fields)
    return fields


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


_ROUND_2_KEYS = dict.fromkeys(("factors", "references", "opening", "messages"), True)

# For each kind, the steps from version 1 up to its VERSION, in order.
MIGRATIONS: dict[str, list[Migration]] = {
    "manifest": [Migration(_manifest_2)],
    "round": [Migration(_round_2, _ROUND_2_KEYS | {"answers": {"__all__": {"after"}}})],
}

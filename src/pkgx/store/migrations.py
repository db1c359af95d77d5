"""From the fields of an older version of a record to those of the next version."""

from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]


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


# For each kind, one function for each step from version 1 up to its VERSION, in order.
MIGRATIONS: dict[str, list[Callable[[Fields], Fields]]] = {"manifest": [_manifest_2]}

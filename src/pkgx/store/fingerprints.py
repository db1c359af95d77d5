"""Comparing what a stage was made from with what it would be made from today."""

import json
from collections.abc import Callable, Iterator

from pydantic import JsonValue

from pkgx.config.experiment import Experiment
from pkgx.store.manifest import Fingerprint
from pkgx.store.settings import with_first_defaults

_DIGESTED = ("prompts.", "framing ", "decoder ", "wording ", "context ", "plug-in", "caveats")
_LONGEST_SHOWN = 400  # characters of a value in a message


def completed(
    old: Fingerprint,
    new: Fingerprint,
    of: Callable[[Experiment], Fingerprint],
    experiment: Experiment,
) -> Fingerprint:
    """A stored fingerprint, with the keys of `new` that it lacks.

    Where a release lacked a setting, the value that says how it behaved fills in.
    Some keys exist only while a feature is on, such as the assistant's prompts, and have no
    default. They count as None. If the key that turned the feature on differs already, they are
    left out, so that the message names that key alone.
    """
    if not (missing := [key for key in new if key not in old]):
        return old
    defaults = of(with_first_defaults(experiment.config))
    old = {key: defaults[key] for key in missing if key in defaults} | old
    return old if differences(old, new) else dict.fromkeys(missing) | old


def differences(old: Fingerprint, new: Fingerprint) -> list[str]:
    """The keys that both have, and that differ. A stored fingerprint must be `completed` first."""
    return [key for key in new if key in old and old[key] != new[key]]


def changes(old: Fingerprint, new: Fingerprint) -> list[str]:
    """What differs, in words."""
    return [text for key in differences(old, new) for text in _changes(key, old[key], new[key])]


def _changes(key: str, old: JsonValue, new: JsonValue) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            if name not in old.keys() & new.keys() or old[name] != new[name]:
                before, after = (
                    _shown(values[name]) if name in values else "unset" for values in (old, new)
                )
                yield f"{key}.{name} changed from {before} to {after}"
    elif key.endswith((" file", ".jsonl")) or key.startswith(_DIGESTED):
        yield f"{key} changed"  # its digests would tell nobody anything
    else:
        yield f"{key} changed from {_shown(old)} to {_shown(new)}"


def _shown(value: JsonValue) -> str:
    """As --set takes it."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."

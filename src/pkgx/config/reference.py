"""The settings as a list, for `pkgx init` and the config reference."""

from collections.abc import Iterator
from typing import NamedTuple

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python


class Setting(NamedTuple):
    key: str
    default: str
    meaning: str


def settings_of(kind: type[BaseModel], prefix: str = "") -> Iterator[Setting]:
    for name, field in kind.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from settings_of(type(field.default), f"{prefix}{name}.")
            continue
        default = "(required)"
        if not field.is_required():
            listed = yaml.safe_dump(
                [to_jsonable_python(field.get_default(call_default_factory=True))],
                default_flow_style=True,
                width=10_000,
                sort_keys=False,
            )
            default = listed.strip()[1:-1]
        yield Setting(f"{prefix}{name}", default, " ".join((field.description or "").split()))

"""From pydantic's errors to one message that gives the place, the key and the remedy."""

import difflib
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pkgx.core.errors import InputError
from pkgx.inputs.yaml import Document

Validated = TypeVar("Validated", bound=BaseModel)


def validate(kind: type[Validated], document: Document) -> Validated:
    try:
        return kind.model_validate({} if document.data is None else document.data)
    except ValidationError as error:
        first = _most_telling(error)
        raise InputError(f"{document.place(first['loc'])}: {_explain(first, kind)}") from None


def describe(error: ValidationError, kind: type[BaseModel]) -> str:
    return _explain(_most_telling(error), kind)


def suggestion(word: str, known: list[str]) -> str:
    """A clause to end a message with, if one of `known` is close to `word`."""
    nearest = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.55)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""


def _most_telling(error: ValidationError) -> ErrorDetails:
    """A mistyped key also shows as a missing one, which is only its symptom."""
    return min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")


def _explain(details: ErrorDetails, kind: type[BaseModel]) -> str:
    key = ".".join(str(part) for part in details["loc"] if part != "[key]")
    match details["type"]:
        case "extra_forbidden":
            word = str(details["loc"][-1])
            known = sorted(set(_keys(kind, details["loc"][:-1])))
            if word in known:
                return f"{key!r} does not apply to this kind of {details['loc'][0]}"
            return f"unknown key {key!r}{suggestion(word, known)}"
        case "missing":
            return f"{key!r} is missing"
        case "value_error":
            problem = str(details["ctx"]["error"])
        case "model_type" | "dict_type":
            problem = f"expected `key: value` pairs, not {details['input']!r:.60}"
        case "tuple_type":
            problem = f"expected a list such as [a, b], not {details['input']!r:.60}"
        case _:
            problem = f"{details['msg'].replace('Input should', 'should')}"
            problem += f", not {details['input']!r:.60}"
    return f"{key}: {problem}" if key else problem


def _keys(annotation: object, path: tuple[str | int, ...]) -> Iterator[str]:
    """The keys that may stand at `path` below a type, looking through lists and unions."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        rest = tuple(part for part in path if isinstance(part, str))
        if rest and rest[0] in fields:
            yield from _keys(fields[rest[0]].annotation, rest[1:])
        else:
            for kind in (annotation, *annotation.__subclasses__()):  # as each backend's settings
                yield from kind.model_fields
    else:
        for argument in getattr(annotation, "__args__", ()):
            yield from _keys(argument, path)

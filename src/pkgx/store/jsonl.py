"""Records as lines of JSON, each with its own schema."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import ValidationError

from pkgx.core.errors import InputError
from pkgx.core.records import Record, Round
from pkgx.inputs.text import MEGABYTE, decode
from pkgx.inputs.validation import describe
from pkgx.store.migrations import keys_added_after, upgrade

AnyRecord = TypeVar("AnyRecord", bound=Record)

MAX_RECORD_BYTES = 16 * MEGABYTE
_LINE_START = b'{"schema"'
_ITEM = re.compile(r'"item":\s*\{')

# Some readers split lines at these too.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class StoredRecord(NamedTuple, Generic[AnyRecord]):
    number: int
    version: int  # as stored; the record has been brought up to date
    record: AnyRecord


def encode(record: Record, version: int | None = None) -> bytes:
    """A line of a file. Given an older `version`, the line that pkgx wrote at that version."""
    version = version or record.VERSION
    fields = record.model_dump_json(exclude=keys_added_after(record.KIND, version) or None)
    if not fields.isascii():
        fields = fields.translate(_LINE_BREAKS)
    return f'{{"schema":"pkgx.{record.KIND}/{version}",{fields[1:]}\n'.encode()


def read_own(path: Path, kind: type[AnyRecord]) -> Iterator[AnyRecord]:
    """A file that is byte for byte as pkgx wrote it, and so can be read a line at a time."""
    with path.open(encoding="utf-8") as file:
        yield from (line.record for line in _parse(path, enumerate(file, start=1), kind))


def read_any(path: Path, kind: type[AnyRecord]) -> Iterator[StoredRecord[AnyRecord]]:
    """A file that another program may have saved: in any encoding, and spaced in any way."""
    return _parse(path, _objects(path), kind, _no_repeats)


def _parse(
    path: Path,
    texts: Iterable[tuple[int, str]],
    kind: type[AnyRecord],
    as_object: Callable[[list[tuple[str, Any]]], object] | None = None,
) -> Iterator[StoredRecord[AnyRecord]]:
    for number, text in texts:
        # A reply must keep the characters that its tokens point at, and an item those published.
        if kind is not Round and not _ITEM.search(text):
            text = unicodedata.normalize("NFC", text)
        try:
            version, fields = upgrade(kind.KIND, json.loads(text, object_pairs_hook=as_object))
            yield StoredRecord(number, version, kind.model_validate(fields))
        except json.JSONDecodeError as error:
            problem = f"not valid JSON ({error.msg}, column {error.colno})"
            raise InputError(f"{path}, line {number + error.lineno - 1}: {problem}") from None
        except ValidationError as error:
            raise InputError(f"{path}, line {number}: {describe(error, kind)}") from None
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        except RecursionError:
            raise InputError(f"{path}, line {number}: nested too deeply to be a record") from None


def ends_mid_record(path: Path) -> bool:
    """True for a file of pkgx's own that was cut short inside its last line."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - MAX_RECORD_BYTES))
        last = file.read().rpartition(b"\n")[2]
    if not last or b"\r" in last or not _LINE_START.startswith(last[: len(_LINE_START)]):
        return False
    try:
        json.loads(last.decode(errors="replace"))
    except (ValueError, RecursionError):
        return True
    return False


def _objects(path: Path) -> Iterator[tuple[int, str]]:
    """One line each, or several where `jq` was run without `-c`."""
    pending: list[str] = []
    first = 0
    for number, line in enumerate(decode(path.read_bytes(), path).split("\n"), start=1):
        if len(line) >= MAX_RECORD_BYTES:
            limit = f"{MAX_RECORD_BYTES // MEGABYTE} MB"
            raise InputError(f"{path}, line {number}: over the limit of {limit} for a record")
        line = line.rstrip(" \t\r\n")
        if pending or line == "{":
            first = first if pending else number
            pending.append(line)
            if line == "}":
                yield first, "\n".join(pending)
                pending = []
        elif line.strip():
            yield number, line
    if pending:
        yield first, "\n".join(pending)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {key!r} appears twice")
        fields[key] = value
    return fields

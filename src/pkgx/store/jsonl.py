"""Records as lines of JSON, each with its own schema."""

import hashlib
import json
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from pkgx.core.errors import InputError
from pkgx.core.records import Record, Round, Score
from pkgx.inputs.text import MEGABYTE, read_text, wide_or_marked_encoding
from pkgx.inputs.validation import describe
from pkgx.store.migrations import MIGRATIONS

AnyRecord = TypeVar("AnyRecord", bound=Record)

MAX_RECORD_BYTES = 16 * MEGABYTE
_MAX_REENCODED_BYTES = 1024 * MEGABYTE  # a file that is not UTF-8 is read whole

_SCORE_EXTRAS = tuple(Score.model_fields)[tuple(Score.model_fields).index("chains") + 1 :]
# Some readers split lines at these too.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def encode(record: Record) -> bytes:
    unused = (
        {key for key in _SCORE_EXTRAS if getattr(record, key) is None}
        if isinstance(record, Score)
        else None
    )
    fields = record.model_dump_json(exclude=unused)
    if not fields.isascii():
        fields = fields.translate(_LINE_BREAKS)
    return f'{{"schema":"pkgx.{record.KIND}/{record.VERSION}",{fields[1:]}\n'.encode()


def read(path: Path, kind: type[AnyRecord]) -> Iterator[AnyRecord]:
    return (record for _, record in read_numbered(path, kind))


def read_numbered(
    path: Path, kind: type[AnyRecord], edited: bool = False
) -> Iterator[tuple[int, AnyRecord]]:
    """Each record with its line number. An `edited` file is also checked for repeated keys."""
    for number, text in _objects(path):
        if kind is not Round:  # a reply must keep the characters that its tokens point at
            text = unicodedata.normalize("NFC", text)
        try:
            fields = json.loads(text, object_pairs_hook=_no_repeats if edited else None)
            yield number, kind.model_validate(upgrade(fields, kind))
        except json.JSONDecodeError as error:
            problem = f"not valid JSON ({error.msg}, column {error.colno})"
            raise InputError(f"{path}, line {number + error.lineno - 1}: {problem}") from None
        except ValidationError as error:
            raise InputError(f"{path}, line {number}: {describe(error, kind)}") from None
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        except RecursionError:
            raise InputError(f"{path}, line {number}: nested too deeply to be a record") from None


def upgrade(fields: object, kind: type[Record]) -> dict[str, Any]:
    """Check the schema, and bring an older version's fields up to date."""
    expected = f"pkgx.{kind.KIND}/{kind.VERSION}"
    if not isinstance(fields, dict):
        raise ValueError(f"expected one {expected} object on each line")
    schema = fields.pop("schema", None)
    name, _, version = str(schema).partition("/")
    if name != f"pkgx.{kind.KIND}" or not version.isdecimal() or int(version) < 1:
        raise ValueError(f'expected "schema": "{expected}", but found {schema!r:.60}')
    if int(version) > kind.VERSION:
        raise ValueError(f"{schema} is from a newer pkgx; this one reads {expected}. Upgrade pkgx")
    for migrate in MIGRATIONS.get(kind.KIND, [])[int(version) - 1 :]:
        fields = migrate(fields)
    return dict(fields)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def ends_mid_record(path: Path) -> bool:
    """True for a file that was cut short inside its last line."""
    with path.open("rb") as file:
        if wide_or_marked_encoding(file.read(4)):
            return False
        file.seek(max(0, path.stat().st_size - 64))
        tail = file.read()
        if tail.endswith((b"\n", b"\r")) or not tail.strip():
            return False
        file.seek(max(0, path.stat().st_size - MAX_RECORD_BYTES))
        last = file.read().splitlines()[-1]
    try:
        json.loads(last.decode(errors="replace"))
    except (ValueError, RecursionError):
        return last.strip() != b"}"
    return False


def _objects(path: Path) -> Iterator[tuple[int, str]]:
    """One line each, or several where `jq` was run without `-c`."""
    pending: list[str] = []
    first = 0
    for number, line in enumerate(_lines(path), start=1):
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


def _lines(path: Path) -> Iterator[str]:
    if not _is_plain_utf8(path):
        yield from read_text(path, _MAX_REENCODED_BYTES).split("\n")
        return
    with path.open(encoding="utf-8") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_BYTES), ""), start=1):
            if len(line) >= MAX_RECORD_BYTES:
                limit = f"{MAX_RECORD_BYTES // MEGABYTE} MB"
                raise InputError(f"{path}, line {number}: over the limit of {limit} for a record")
            yield line


def _is_plain_utf8(path: Path) -> bool:
    with path.open("rb") as file:
        if wide_or_marked_encoding(file.read(4)):
            return False
    try:
        with path.open(encoding="utf-8") as file:
            while file.read(MEGABYTE):
                pass
    except UnicodeDecodeError:
        return False
    return True


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {key!r} appears twice")
        fields[key] = value
    return fields

"""Bytes to text, and text to values: tidied names, and JSON whose numbers stay as written."""

import json
import math
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import charset_normalizer

from pkgx.core.errors import InputError
from pkgx.core.terminal import warn_once

MEGABYTE = 2**20
RESAVE = "save the file as UTF-8"

# The lowest rank that fits a file wins. Left to judge by how tidy the text looks, the library takes
# some valid UTF-8 for Windows-1252. UTF-16 with no byte-order mark fits nearly anything.
_RANKS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "utf_16_le": 2, "utf_16_be": 2}
_ACCENTED_NAME = re.compile(r'[^\n,;:\t|"]{0,30}[^\x00-\x7f][^\n,;:\t|"]{0,30}')
# Control characters that are not white space, lone surrogates, and the mark of a failed decoding.
_DAMAGE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufffd]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes // MEGABYTE} MB for such a file")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    """A file's text, with Unix line ends and composed accents, whatever its encoding."""
    return composed(as_text(read_bytes(path, max_bytes), path))


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def as_text(data: bytes, path: Path, encoding: str | None = None, remedy: str = RESAVE) -> str:
    """With Unix line ends."""
    try:
        text = data.decode(encoding) if encoding else decode(data, path, remedy)
    except UnicodeError as error:
        raise InputError(f"{path} is not in the encoding {encoding}: {error}") from None
    return _with_unix_ends(text.removeprefix("\ufeff"))


def decode(data: bytes, path: Path, remedy: str = RESAVE) -> str:
    fits = charset_normalizer.from_bytes(
        data, cp_isolation=list(_RANKS), threshold=math.inf, preemptive_behaviour=False
    )
    # Text with a stray NUL passes for UTF-16, but it then has no line ends.
    has_lines = b"\n" in data
    texts = (fit for fit in fits if "\0" not in str(fit) and ("\n" in str(fit) or not has_lines))
    if (best := min(texts, key=lambda fit: _RANKS[fit.encoding], default=None)) is None:
        raise InputError(f"{path} is not text in a known encoding; {remedy}")
    text = _with_unix_ends(str(best))
    if best.encoding != "utf_8":
        name = _ACCENTED_NAME.search(text)
        sample = name[0] if name else text[:30].partition("\n")[0]
        read_as = best.encoding.upper().replace("_", "-").replace("CP", "Windows-")
        warn_once(
            f"{path} is not UTF-8, and was read as {read_as}. "
            f"If “{sample.strip()}” looks wrong, {remedy}."
        )
    return text


def _with_unix_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def tidy(value: str) -> str:
    """A value on one line, with single spaces and composed accents, or a `ValueError`."""
    if value.isascii() and value.isprintable():  # most are, and a table has many
        return " ".join(value.split())
    if damage := _DAMAGE.search(value):
        raise ValueError(f"holds the stray character {damage[0]!a}; remove it")
    return composed(" ".join(_INVISIBLE.sub("", value).split()))


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(
            text,
            parse_int=str,
            parse_float=str,
            parse_constant=lambda _: None,  # pandas writes NaN for a blank
            object_pairs_hook=_without_repeats,
        )
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}: not valid JSON: {error.msg}") from None
    except RecursionError:
        problem = "nested too deeply"
    except ValueError as error:
        problem = str(error)
    raise InputError(
        f"{path}: {problem}" if "\n" in text else f"{path}, line {first_line}: {problem}"
    )


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(mapping := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice")
    return mapping

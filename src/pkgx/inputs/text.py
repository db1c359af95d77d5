"""Bytes to text."""

import codecs
import re
import unicodedata
from pathlib import Path

from pkgx.core.errors import InputError

MEGABYTE = 2**20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


def read_text(path: Path, max_bytes: int) -> str:
    """A file's text, with Unix line ends and composed accents, whatever its encoding."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes // MEGABYTE} MB for such a file")
    text = _decode(data, path)
    if "\0" in text:
        raise InputError(f"{path} is not a text file; export or save it as UTF-8 text")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def _decode(data: bytes, path: Path) -> str:
    encoding = wide_or_marked_encoding(data)
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    # Falling back on a file that is partly UTF-8 would garble that part silently.
    if encoding is None and not _UTF8_LETTER.search(data):
        try:
            return data.decode("cp1252")
        except UnicodeDecodeError:
            pass
    raise InputError(f"{path}, line {line}: mixed or unknown encoding; save the file as UTF-8")


def wide_or_marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's first bytes give away, if they do."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if len(start) >= 2 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return None

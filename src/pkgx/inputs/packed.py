"""Data sets as they are handed out: compressed with gzip, or as Parquet."""

import gzip
import io
import json
import zlib
from datetime import datetime, time
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.inputs.text import MEGABYTE, read_bytes


def suffix_of(path: Path) -> str:
    """All of its name that says how to read it, such as `.csv` or `.csv.gz`."""
    last = path.suffix.lower()
    return Path(path.stem).suffix.lower() + last if last == ".gz" else last


def read_unpacked(path: Path, max_bytes: int) -> tuple[str, bytes]:
    """The suffix and the bytes of what the file holds. Parquet comes out as JSON Lines."""
    suffix, data = suffix_of(path), read_bytes(path, max_bytes)
    if suffix.endswith(".gz"):
        suffix, data = suffix.removesuffix(".gz"), _unzipped(data, path, max_bytes)
    if suffix == ".parquet":
        suffix, data = ".jsonl", _as_json_lines(data, path, max_bytes)
    if len(data) > max_bytes:
        raise InputError(f"{path} unpacks to over the limit of {max_bytes // MEGABYTE} MB")
    return suffix, data


def _unzipped(data: bytes, path: Path, max_bytes: int) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(max_bytes + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a .gz file: {error}") from None


def _as_json_lines(data: bytes, path: Path, max_bytes: int) -> bytes:
    import pyarrow.parquet  # it is slow to load

    lines = io.BytesIO()
    try:
        for batch in pyarrow.parquet.ParquetFile(io.BytesIO(data)).iter_batches(1024):
            for row in batch.to_pylist():
                lines.write(json.dumps(row, default=_as_text).encode() + b"\n")
            if lines.tell() > max_bytes:
                break
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as a Parquet file: {error}") from None
    return lines.getvalue()


def _as_text(value: object) -> str:
    """pandas stores a date as its midnight."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)

"""Replies on disk, keyed by the whole request and the model's identity."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from pkgx.core.errors import InputError, RunError
from pkgx.core.terminal import log

Value = TypeVar("Value")

_COLUMNS = [("replies", "key"), ("replies", "value")]


class ReplyCache:
    """One SQLite file, which the runs on one machine can share. Each reply is saved at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        check_cache(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite does not wait for its own lock while it changes the journal mode.
        with _explained(path), FileLock(f"{path}.lock"):
            self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("PRAGMA wal_autocheckpoint = 10000")
            self._db.execute(
                "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value TEXT)"
            )

    def get(self, key: str, parse: Callable[[Any], Value]) -> Value | None:
        """A damaged value is removed, so that its call is made again."""
        with _explained(self._path):
            query = "SELECT CAST(value AS BLOB) FROM replies WHERE key = ?"
            if (row := self._db.execute(query, (key,)).fetchone()) is None:
                return None
            try:
                return parse(_unpack(row[0] or b""))
            except (ValueError, RecursionError):
                log.warning("a reply in %s is damaged, so it is asked for again", self._path)
                self._db.execute("DELETE FROM replies WHERE key = ?", (key,))
                return None

    def has_checksum(self, key: str) -> bool:
        with _explained(self._path):
            query = """SELECT 1 FROM replies WHERE key = ? AND value LIKE '{"value": %'"""
            return self._db.execute(query, (key,)).fetchone() is not None

    def put(self, key: str, value: object) -> bool:
        """False if the key has a value already, as when another run saved its own first."""
        text = json.dumps(value)
        packed = f'{{"value": {text}, "crc32": {zlib.crc32(text.encode())}}}'
        with _explained(self._path):
            query = "INSERT OR IGNORE INTO replies VALUES (?, ?)"
            return bool(self._db.execute(query, (key, packed)).rowcount)

    def close(self) -> None:
        self._db.close()


def check_cache(path: Path) -> None:
    """Refuse a file that is somebody's data rather than a reply cache."""
    columns = []
    if path.exists():
        query = (
            "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c "
            "WHERE m.name NOT LIKE 'sqlite_%' ORDER BY m.name, c.cid"
        )
        with _explained(path), closing(sqlite3.connect(path, timeout=60)) as database:
            columns = database.execute(query).fetchall()
    if columns != _COLUMNS and (columns or path.is_symlink()):
        what = "is a database of something else" if columns else "links to no reply cache"
        raise InputError(f"{path} {what}, and was left alone. Set `cache` to another file.")


def _unpack(saved: bytes) -> Any:
    """The first format is the bare value, with no checksum."""
    found = json.loads(saved.decode("ascii"))
    if not (isinstance(found, dict) and found.keys() & {"value", "crc32"}):
        return found
    if zlib.crc32(json.dumps(found.get("value")).encode()) != found.get("crc32"):
        raise ValueError("wrong checksum")
    return found["value"]


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        remedy = "Check the disk's free space and permissions, then run the command again."
        raise RunError(f"cannot use the reply cache {path}: {error}. {remedy}") from None
    except sqlite3.DatabaseError as error:
        remedy = "Move it away or set `cache`, and the calls of unfinished stages are made again."
        raise RunError(f"{path} is no reply cache, or is damaged: {error}. {remedy}") from None

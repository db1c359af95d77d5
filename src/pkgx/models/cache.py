"""Replies on disk, keyed by the whole request and the model's identity."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from pkgx.errors import RunError


class ReplyCache:
    """One SQLite file, which the runs on one machine can share. Each reply is saved at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite does not wait for its own lock while it changes the journal mode.
        with self._explained(), FileLock(f"{path}.lock"):
            self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute(
                "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value TEXT)"
            )

    def get(self, key: str) -> Any:
        with self._explained():
            row = self._db.execute("SELECT value FROM replies WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, value: object) -> Any:
        """Save a value and return the saved one, which is another run's if that came first."""
        with self._explained():
            query = "INSERT OR IGNORE INTO replies VALUES (?, ?)"
            is_new = self._db.execute(query, (key, json.dumps(value))).rowcount
        return value if is_new else self.get(key)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            remedy = "Check the disk's free space and permissions, then run the command again."
            raise RunError(f"cannot use the reply cache {self._path}: {error}. {remedy}") from None
        except sqlite3.DatabaseError as error:
            remedy = "Move it away, and the calls of unfinished stages are made again."
            raise RunError(f"the reply cache {self._path} is damaged: {error}. {remedy}") from None

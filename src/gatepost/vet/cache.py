"""Answers that processes share. A cache that cannot be used only costs look-ups."""

import os
import sqlite3
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256

from gatepost.store.folder import VETTING
from gatepost.vet.database import opened

_SCHEMA = """
CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, time REAL, expires REAL NOT NULL, answer BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS by_expiry ON answers (expires)
"""
_WAIT_SECONDS = 0.5


class Cache:
    """Keys are stored as digests, because an address can hold a token."""

    def __init__(self, state_dir: str) -> None:
        self._path = os.path.join(state_dir, VETTING, "answers.db")

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The answers that have not expired. One from before the clock was set back may have."""
        found, now = {}, time.time()
        with suppress(OSError, sqlite3.Error), opened(self._path, _SCHEMA, wait=_WAIT_SECONDS) as database:
            for key in keys:
                query = "SELECT answer FROM answers WHERE key = ? AND ? BETWEEN time AND expires"
                for (answer,) in database.execute(query, (_digest(key), now)):
                    found[key] = answer
        return found

    def put(self, answers: Mapping[str, bytes], lifetime: float) -> None:
        now = time.time()
        rows = [(_digest(key), now, now + lifetime, answer) for key, answer in answers.items()]
        with suppress(OSError, sqlite3.Error), opened(self._path, _SCHEMA, wait=_WAIT_SECONDS) as database:
            database.execute("BEGIN IMMEDIATE")
            database.execute("DELETE FROM answers WHERE expires <= ?", (now,))
            database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)
            database.execute("COMMIT")


def _digest(key: str) -> bytes:
    return sha256(key.encode(errors="surrogatepass")).digest()

"""The local index of advisories.

Invariants:
- An update is one transaction. Readers see the index as it was until all of it is there.
- A record is replaced only by a revision that is no older, so an old export cannot undo a withdrawal.
- An ecosystem has an `as_of` only once a whole export of it has been loaded. Until then it can deny but not clear.
"""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from msgspec import MsgspecError, Struct, json

from gatepost.model.durations import SECOND
from gatepost.model.errors import GatepostError
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.store.folder import VETTING
from gatepost.vet.database import opened
from gatepost.vet.intel.advisory import Advisory, Record
from gatepost.vet.targets import ECOSYSTEMS, Ecosystem

_SCHEMA = """
CREATE TABLE IF NOT EXISTS advisories (
    ecosystem TEXT, name TEXT, id TEXT, body BLOB NOT NULL, PRIMARY KEY (ecosystem, name, id)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_id ON advisories (id);
CREATE TABLE IF NOT EXISTS records (
    id TEXT, ecosystem TEXT, changed REAL NOT NULL, exported INTEGER NOT NULL, seen INTEGER NOT NULL,
    PRIMARY KEY (id, ecosystem)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS coverage (ecosystem TEXT PRIMARY KEY, as_of REAL NOT NULL, newest REAL NOT NULL)
"""
_READER_WAIT_SECONDS, _WRITER_WAIT_SECONDS = 2, 30
_decode = json.Decoder(Advisory).decode


class IndexUnusable(GatepostError):
    """The index cannot be opened, read or written."""


class Coverage(Struct, frozen=True):
    """`as_of` is when the index last held all that OSV did, and `newest` the time of the latest record then."""

    as_of: float
    newest: float

    def is_fresh(self, now: float, max_age: float) -> bool:
        # An index that is dated ahead of the clock could be of any age.
        return -MAX_CLOCK_SKEW / SECOND <= now - self.as_of <= max_age


class Known(Struct, frozen=True):
    advisories: dict[str, list[Advisory]] = {}
    coverage: Coverage | None = None


class Update:
    """Changes within one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._mark = int.from_bytes(os.urandom(7))

    def put(self, record: Record, *, exported: bool = False) -> set[Ecosystem]:
        """Store a record, and return the ecosystems that it names."""
        run, named, changed = self._database.execute, record.ecosystems(), record.changed
        held = self.changed(record.id)
        if held is not None:
            run("UPDATE records SET seen = ? WHERE id = ?", (self._mark, record.id))
            if held > changed:
                return named
            run("UPDATE records SET changed = ? WHERE id = ?", (changed, record.id))
            run("DELETE FROM advisories WHERE id = ?", (record.id,))
        for ecosystem in named:
            run(
                "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?)",
                (record.id, ecosystem, changed, exported, self._mark),
            )
        for (ecosystem, name), advisory in record.advisories().items():
            run("INSERT INTO advisories VALUES (?, ?, ?, ?)", (ecosystem, name, record.id, json.encode(advisory)))
        return named

    def changed(self, record_id: str) -> float | None:
        """When the revision that is held was made."""
        query = "SELECT max(changed) FROM records WHERE id = ?"
        changed: float | None = self._database.execute(query, (record_id,)).fetchone()[0]
        return changed

    def coverage(self, ecosystem: Ecosystem) -> Coverage | None:
        return _coverage(self._database, ecosystem)

    def cover(self, ecosystem: Ecosystem, coverage: Coverage) -> None:
        held = self.coverage(ecosystem) or coverage
        row = (ecosystem, max(held.as_of, coverage.as_of), max(held.newest, coverage.newest))
        self._database.execute("INSERT OR REPLACE INTO coverage VALUES (?, ?, ?)", row)

    def end_export(self, ecosystem: Ecosystem, newest: float) -> None:
        """This update held a whole export. What an earlier export had, and this one lacks, has been withdrawn."""
        run, values = self._database.execute, {"ecosystem": ecosystem, "mark": self._mark, "newest": newest}
        gone = "records WHERE ecosystem = :ecosystem AND exported AND seen != :mark AND changed <= :newest"
        run(f"DELETE FROM advisories WHERE +ecosystem = :ecosystem AND id IN (SELECT id FROM {gone})", values)
        run(f"DELETE FROM {gone}", values)
        run("UPDATE records SET exported = 1 WHERE ecosystem = :ecosystem AND seen = :mark AND NOT exported", values)


class AdvisoryIndex:
    """Each method raises `IndexUnusable`."""

    def __init__(self, state_dir: str) -> None:
        self.path = os.path.join(state_dir, VETTING, "advisories.db")

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def about(self, ecosystem: Ecosystem, names: Collection[str]) -> Known:
        if not self.exists():
            return Known()
        found: dict[str, list[Advisory]] = {}
        query = "SELECT name, body FROM advisories WHERE ecosystem = ? AND name IN (SELECT value FROM json_each(?))"
        with self._opened(_READER_WAIT_SECONDS, "BEGIN") as database:
            for name, body in database.execute(query, (ecosystem, json.encode(list(names)).decode())):
                found.setdefault(name, []).append(_decode(body))
            return Known(found, _coverage(database, ecosystem))

    def status(self) -> dict[Ecosystem, tuple[int, Coverage | None]]:
        """The number of records of each ecosystem, and its coverage."""
        if not self.exists():
            return dict.fromkeys(ECOSYSTEMS, (0, None))
        with self._opened(_READER_WAIT_SECONDS, "BEGIN") as database:
            counts = dict(database.execute("SELECT ecosystem, count(*) FROM records GROUP BY ecosystem"))
            return {ecosystem: (counts.get(ecosystem, 0), _coverage(database, ecosystem)) for ecosystem in ECOSYSTEMS}

    @contextmanager
    def updating(self) -> Iterator[Update]:
        with self._opened(_WRITER_WAIT_SECONDS, "BEGIN IMMEDIATE") as database:
            yield Update(database)
            database.execute("COMMIT")

    @contextmanager
    def _opened(self, wait: float, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with opened(self.path, _SCHEMA, wait=wait) as database:
                database.execute(begin)
                yield database
        except (OSError, sqlite3.Error, MsgspecError) as error:
            damaged = type(error) is sqlite3.DatabaseError or isinstance(error, MsgspecError)
            advice = "; delete it and sync again" if damaged else ""
            raise IndexUnusable(f"the index {self.path} cannot be used ({error}){advice}") from None


def _coverage(database: sqlite3.Connection, ecosystem: Ecosystem) -> Coverage | None:
    row = database.execute("SELECT as_of, newest FROM coverage WHERE ecosystem = ?", (ecosystem,)).fetchone()
    return Coverage(*row) if row else None

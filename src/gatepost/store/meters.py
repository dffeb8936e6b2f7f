"""What calls use up or leave behind: totals, recent times, and marks."""

from collections.abc import Collection, Mapping

from gatepost.model.durations import SECOND
from gatepost.store.database import Table
from gatepost.store.grants import NEVER

MARK_BYTES = 16
SESSION_DAYS = 366
"""How long the store knows what a session did. A paused conversation still holds what it read, so this is long."""

_DAY = 24 * 3600 * SECOND


class Meters(Table):
    """Totals are decimal text, so that they are exact."""

    def spent(self, meters: Collection[str]) -> dict[str, str]:
        among, values = self._among(meters)
        return dict(self._query(f"SELECT meter, spent FROM meters WHERE meter {among}", values)) if meters else {}

    def count_one(self, meter: str, ceiling: int) -> bool:
        """Add 1 to a meter of whole numbers. False if it has counted nothing yet, or has reached `ceiling`."""
        statement = (
            "UPDATE meters SET spent = CAST(CAST(spent AS BIGINT) + 1 AS TEXT) "
            "WHERE meter = ? AND CAST(spent AS BIGINT) < ?"
        )
        return bool(self._execute(statement, (meter, ceiling if ceiling < NEVER else NEVER)))

    def set(self, totals: Mapping[str, str]) -> None:
        or_replace = "ON CONFLICT (meter) DO UPDATE SET spent = excluded.spent"
        self._insert_all("meters", "meter, spent", totals.items(), or_replace)


class Ticks(Table):
    """The times of a meter's last `count` calls. Only the oldest is ever looked at, so no window is counted."""

    def oldest(self, meter: str, count: int) -> int | None:
        """The time of the first of the last `count` calls, if there were as many."""
        statement = "SELECT time FROM ticks WHERE meter = ? AND number = ?"
        rows = self._query(statement, (meter, self._last(meter) - count + 1))
        return rows[0][0] if rows else None

    def bring_back(self, meter: str, now: int) -> None:
        self._execute("UPDATE ticks SET time = ? WHERE meter = ? AND time > ?", (now, meter, now))

    def count(self, meter: str, since: int) -> int:
        found: int = self._query("SELECT COUNT(*) FROM ticks WHERE meter = ? AND time > ?", (meter, since))[0][0]
        return found

    def add(self, meter: str, count: int, time: int) -> None:
        number = self._last(meter) + 1
        self._execute("INSERT INTO ticks (meter, number, time) VALUES (?, ?, ?)", (meter, number, time))
        self._execute("DELETE FROM ticks WHERE meter = ? AND number <= ?", (meter, number - count))

    def clear(self, meter: str) -> None:
        self._execute("DELETE FROM ticks WHERE meter = ?", (meter,))

    def _last(self, meter: str) -> int:
        return self._query("SELECT MAX(number) FROM ticks WHERE meter = ?", (meter,))[0][0] or 0


class Marks(Table):
    def has(self, mark: bytes) -> bool:
        return bool(self._query("SELECT 1 FROM marks WHERE mark = ?", (mark,)))

    def add(self, marks: bytes, expires: int = NEVER) -> None:
        """Add each of several marks, given end to end, or make it last longer."""
        for start in range(0, len(marks), MARK_BYTES):
            self._execute(
                "INSERT INTO marks (mark, expires) VALUES (?, ?) "
                "ON CONFLICT (mark) DO UPDATE SET expires = excluded.expires WHERE marks.expires < excluded.expires",
                (marks[start : start + MARK_BYTES], expires),
            )

    def add_for_session(self, marks: bytes, now: int) -> None:
        """Their expiry is a whole day, so that a session which repeats itself writes nothing."""
        self.add(marks, (now // _DAY + 1 + SESSION_DAYS) * _DAY)

    def erase_expired(self, now: int) -> None:
        """Some of them, so that no writer waits long. A mark holds until it is erased."""
        self._execute("DELETE FROM marks WHERE mark IN (SELECT mark FROM marks WHERE expires <= ? LIMIT 8192)", (now,))

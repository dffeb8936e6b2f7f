"""What MCP servers have shown of themselves, one row for each version."""

from gatepost.store.database import Row, Table

_SELECT = "SELECT body, state FROM pins"


class Pins(Table):
    """Each query gives rows of `body` and `state`, oldest first. `subject` stands for one tool of one server."""

    def add(self, pin_id: str, subject: bytes, state: str, time: int, body: bytes) -> None:
        statement = "INSERT INTO pins (id, subject, state, time, body) VALUES (?, ?, ?, ?, ?)"
        self._execute(statement, (pin_id, subject, state, time, body))

    def set_state(self, pin_id: str, state: str, time: int) -> None:
        self._execute("UPDATE pins SET state = ?, time = ? WHERE id = ?", (state, time, pin_id))

    def remove(self, subject: bytes, state: str) -> None:
        self._execute("DELETE FROM pins WHERE subject = ? AND state = ?", (subject, state))

    def by_id(self, pin_id: str) -> list[Row]:
        return self._query(f"{_SELECT} WHERE id = ?", (pin_id,))

    def by_subject(self, subject: bytes) -> list[Row]:
        return self._query(f"{_SELECT} WHERE subject = ? ORDER BY time", (subject,))

    def count(self, state: str) -> int:
        return int(self._query("SELECT COUNT(*) FROM pins WHERE state = ?", (state,))[0][0])

    def by_state(self, state: str) -> list[Row]:
        return self._query(f"{_SELECT} WHERE state = ? ORDER BY time", (state,))

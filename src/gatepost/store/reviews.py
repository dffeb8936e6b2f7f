"""Requests for a person's answer."""

from collections.abc import Collection

from gatepost.store.database import Row, Table, places

_SELECT = "SELECT body, state, expires FROM reviews"


class Reviews(Table):
    """Each query gives rows of `body`, `state` and `expires`."""

    def add(self, review_id: str, ticket: bytes, state: str, opened: int, expires: int, body: bytes) -> None:
        statement = "INSERT INTO reviews (id, ticket, state, opened, expires, body) VALUES (?, ?, ?, ?, ?, ?)"
        self._execute(statement, (review_id, ticket, state, opened, expires, body))

    def update(self, review_id: str, state: str, expires: int, body: bytes) -> None:
        statement = "UPDATE reviews SET state = ?, expires = ?, body = ? WHERE id = ?"
        self._execute(statement, (state, expires, body, review_id))

    def close(self, review_id: str) -> None:
        """For a call that has run without using its request."""
        statement = "UPDATE reviews SET state = 'closed' WHERE id = ? AND state IN ('pending', 'approved')"
        self._execute(statement, (review_id,))

    def remove_expired(self, ids: Collection[str], now: int) -> None:
        among, values = self._among(ids)
        self._execute(f"DELETE FROM reviews WHERE id {among} AND expires <= ?", (*values, now))

    def by_id(self, review_id: str) -> list[Row]:
        return self._query(f"{_SELECT} WHERE id = ?", (review_id,))

    def by_ticket(self, ticket: bytes, expiring_after: int) -> list[Row]:
        return self._query(f"{_SELECT} WHERE ticket = ? AND expires > ?", (ticket, expiring_after))

    def by_state(self, states: Collection[str], expiring_after: int) -> list[Row]:
        statement = f"{_SELECT} WHERE state IN ({places(len(states))}) AND expires > ?"
        return self._query(statement, (*states, expiring_after))

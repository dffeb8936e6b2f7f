"""Requests for review, a page at a time."""

from collections.abc import Collection

from gatepost.store.database import Row, Table, places

Place = tuple[int, str]
"""Where a request stands in a list: a time, and its id."""

Placed = tuple[Place, Row]
"""The row is as `Reviews` gives it."""

FRONT: Place = (0, "")

_OF_KIND = {None: "", True: " AND LENGTH(ticket) = 0", False: " AND LENGTH(ticket) > 0"}
_WATCHED = 200


class ReviewLists(Table):
    """`samples` chooses between samples and held calls. None is both."""

    def pending(
        self, now: int, count: int, *, after: Place = FRONT, samples: bool | None = None, among: Collection[str] = ()
    ) -> list[Placed]:
        """The first to expire come first."""
        chosen = f" AND id IN ({places(len(among))})" if among else ""
        rest = f"{_pending(samples)} AND (expires > ? OR id > ?){chosen} ORDER BY expires, id"
        return self._page("expires", rest, (max(now, after[0] - 1), *after, *among), count)

    def past(self, state: str, expired_by: int, before: Place, count: int) -> list[Placed]:
        """The last to open come first. `+ 0` keeps a planner from sorting all that the index of expiry gives."""
        rest = "FROM reviews WHERE state = ? AND expires + 0 <= ? AND (opened, id) < (?, ?)"
        return self._page("opened", f"{rest} ORDER BY opened DESC, id DESC", (state, expired_by, *before), count)

    def usable(self, now: int, before: Place, count: int) -> list[Placed]:
        """Approvals that have not lapsed, in the order of `past`. They are few, so here sorting is the quick way."""
        rest = "FROM reviews WHERE state = 'approved' AND expires > ? AND (opened + 0, id) < (?, ?)"
        return self._page("opened", f"{rest} ORDER BY opened + 0 DESC, id DESC", (now, *before), count)

    def count_pending(self, now: int, samples: bool) -> int:
        return int(self._query(f"SELECT COUNT(*) {_pending(samples)}", (now,))[0][0])

    def pending_figures(self, now: int) -> Row:
        """Their count, and sums that change with them. The first of two approvals changes nothing but the body."""
        sizes = f"SELECT LENGTH(body) AS size {_pending(None)} ORDER BY expires LIMIT {_WATCHED}"
        figures = f"COUNT(*), SUM(expires / 1000), (SELECT SUM(size) FROM ({sizes}) AS front)"
        return self._query(f"SELECT {figures} {_pending(None)}", (now, now))[0]

    def _page(self, time: str, rest: str, values: tuple[object, ...], count: int) -> list[Placed]:
        rows = self._query(f"SELECT {time}, id, body, state, expires {rest} LIMIT ?", (*values, count))
        return [((row[0], row[1]), row[2:]) for row in rows]


def _pending(samples: bool | None) -> str:
    return f"FROM reviews WHERE state = 'pending' AND expires > ?{_OF_KIND[samples]}"

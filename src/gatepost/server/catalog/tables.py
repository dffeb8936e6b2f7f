"""The queries on the index. A batch is known by its first `seq`."""

from collections.abc import Iterable, Mapping, Sequence

from gatepost.store.database import Database, Row, Table, as_bytes, places

Period = tuple[int, int]
"""From the first time, up to and without the second."""

_AT_ONCE = 10_000
_ITEMS = "SELECT items FROM catalog_postings WHERE term = ?"


class Index(Table):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._entry = as_bytes(database.types, "body", "mac")

    def cursor(self) -> int:
        """The last `seq` that is indexed."""
        rows = self._query("SELECT last_seq FROM catalog_batches ORDER BY batch DESC LIMIT 1")
        return rows[0][0] if rows else 0

    def add(self, batch: int, last: int, span: Period, hours: Iterable[int], postings: Sequence[Row]) -> None:
        self._insert_all("catalog_batches", "batch, last_seq, earliest, latest", [(batch, last, *span)])
        self._insert_all("catalog_postings", "term, batch, items", postings)
        widen = "ON CONFLICT (start) DO UPDATE SET last_batch = excluded.last_batch"
        self._insert_all(
            "catalog_hours", "start, first_batch, last_batch", [(hour, batch, batch) for hour in hours], widen
        )

    def oldest_before(self, seq: int) -> int | None:
        """The oldest batch, if it ends before `seq`. Never the newest, which is the cursor."""
        rows = self._query("SELECT batch, last_seq FROM catalog_batches ORDER BY batch LIMIT 2")
        return rows[0][0] if len(rows) == 2 and rows[0][1] < seq else None

    def remove(self, batch: int, terms: Sequence[int]) -> None:
        for start in range(0, len(terms), _AT_ONCE):
            among, values = self._among(terms[start : start + _AT_ONCE])
            self._execute(f"DELETE FROM catalog_postings WHERE batch = ? AND term {among}", (batch, *values))
        self._execute("DELETE FROM catalog_batches WHERE batch = ?", (batch,))

    def items(self, term: int, batch: int) -> bytes:
        rows = self._query(f"{_ITEMS} AND batch = ?", (term, batch))
        return rows[0][0] if rows else b""

    def items_between(self, term: int, after: int, before: int, count: int) -> list[Row]:
        """Rows of `batch` and `items`, oldest first."""
        statement = "SELECT batch, items FROM catalog_postings WHERE term = ? AND batch > ? AND batch < ?"
        return self._query(f"{statement} ORDER BY batch LIMIT ?", (term, after, before, count))

    def batches_of(self, hours: Period) -> tuple[int, int]:
        """The first and last batch with an entry of these hours, or zeros."""
        statement = "SELECT MIN(first_batch), MAX(last_batch) FROM catalog_hours WHERE start >= ? AND start < ?"
        first, last = self._query(statement, hours)[0]
        return first or 0, last or 0

    def postings(
        self, terms: Sequence[int], other: int | None, batches: tuple[int, int], period: Period | None, count: int
    ) -> list[Row]:
        """Newest first: `batch`, the items of one of `terms`, those of `other`, and whether it is all in `period`.

        Subqueries, unlike joins, leave no engine a choice of where to start.
        """
        of_other = f"({_ITEMS} AND batch = p.batch)" if other else "NULL"
        values: list[object] = [other] if other else []
        among, wanted = self._among(terms) if len(terms) > 1 else ("= ?", terms)  # Only so is the index in order.
        within, overlaps = "1", ""
        if period:
            of_batch = "FROM catalog_batches WHERE batch = p.batch"
            within = f"(SELECT earliest >= ? AND latest < ? {of_batch})"
            overlaps = f"AND (SELECT latest >= ? AND earliest < ? {of_batch})"
        return self._query(
            f"SELECT batch, items, {of_other}, {within} FROM catalog_postings p "
            f"WHERE term {among} AND batch BETWEEN ? AND ? {overlaps} ORDER BY batch DESC LIMIT ?",
            (*values, *(period or ()), *wanted, *batches, *(period or ()), count),
        )

    def first_after(self, wanted: Mapping[int, int], last: int) -> list[Row]:
        """For each `seq` with a term, that `seq` and the term's next `batch` and `items`, or nulls."""
        following = "FROM catalog_postings WHERE term = wanted.term AND batch > wanted.seq AND batch <= ?"
        rows = places(len(wanted), "(CAST(? AS BIGINT), CAST(? AS BIGINT))")
        return self._query(
            f"WITH wanted (seq, term) AS (VALUES {rows}) SELECT seq, (SELECT batch {following} ORDER BY batch LIMIT 1),"
            f" (SELECT items {following} ORDER BY batch LIMIT 1) FROM wanted",
            (*(number for pair in wanted.items() for number in pair), last, last),
        )

    def entries(self, seqs: Sequence[int]) -> dict[int, tuple[bytes, bytes]]:
        """The body and MAC of those that are still there."""
        among, values = self._among(seqs)
        rows = self._query(f"SELECT seq, {self._entry} FROM entries WHERE seq {among}", values) if seqs else []
        return {seq: (body, mac) for seq, body, mac in rows}

    def tallies(self, length: int, period: Period) -> dict[int, bytes]:
        statement = "SELECT start, body FROM catalog_tallies WHERE length = ? AND start >= ? AND start < ?"
        return dict(self._query(statement, (length, *period)))

    def put_tallies(self, rows: Sequence[Row]) -> None:
        replace = "ON CONFLICT (length, start) DO UPDATE SET body = excluded.body"
        self._insert_all("catalog_tallies", "length, start, body", rows, replace)

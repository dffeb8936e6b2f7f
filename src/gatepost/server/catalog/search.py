"""Searching the record, and one entry of it."""

from collections.abc import Sequence

from gatepost.gate.remote.views import EntryWithValues, Found
from gatepost.model.errors import Absent
from gatepost.record.entry import Entry, Gap, Step, now
from gatepost.record.history import Line
from gatepost.record.kept import ValuesChanged, checked_values
from gatepost.record.recorder import Recorder
from gatepost.record.selection import EVERYTHING, Matcher, Selection
from gatepost.server.catalog.batch import END_OF_TIME
from gatepost.server.catalog.reader import Query, Reader
from gatepost.server.catalog.terms import CASE_OPENED, term, traits_term
from gatepost.store.store import Store

MOST_CASES = 1000
"""A client's reference stands for this many of its cases, the newest."""


def search(recorder: Recorder, selection: Selection = EVERYTHING, before: int | None = None, limit: int = 50) -> Found:
    """Raises `GatepostError` for a selection that is bad."""
    with recorder.reading() as store:
        reader = Reader(store, recorder.key, before)
        return reader.find(query_for(reader, selection), limit)


def entry(recorder: Recorder, seq: int) -> EntryWithValues:
    with recorder.reading() as store:
        if line := Reader(store, recorder.key, seq + 1).line(seq) if 0 < seq <= store.entries.last() else None:
            return with_values(store, [line])[0]
    raise Absent(f"there is no entry {seq} to show: it may have been archived, or be the outcome of another")


def query_for(reader: Reader, selection: Selection) -> Query:
    key = reader.key
    matcher = Matcher(key, selection)
    traits = (matcher.agent, matcher.tool, matcher.action, matcher.reason)
    wanted = [traits_term(key, *traits)] if any(traits) or not (matcher.session or matcher.cases) else []
    if matcher.session:
        wanted.insert(0, term(key, "session", matcher.session))
    period = None
    if (matcher.since, matcher.until) != (None, None):
        ends = matcher.since or 0, END_OF_TIME if matcher.until is None else matcher.until
        since, until = (min(max(time, 0), END_OF_TIME) for time in ends)
        period = since, until
    if matcher.cases is None:
        return Query(matcher.takes, wanted[:1], wanted[1] if wanted[1:] else None, period)
    matcher.cases = {*matcher.cases, *_cases_with(reader, matcher.reference)}
    return Query(
        matcher.takes, [term(key, "case", case) for case in matcher.cases], next(reversed(wanted), None), period
    )


def with_values(store: Store, lines: Sequence[Line]) -> list[EntryWithValues]:
    keeping = {line.seq: line.entry for line in lines if line.entry and not isinstance(line.entry, Gap)}
    bodies = store.kept_batches.get([each.id for each in keeping.values() if each.kept], now())

    def shown(line: Line) -> EntryWithValues:
        each = keeping.get(line.seq)
        try:
            return EntryWithValues(line, checked_values(each.id, each.kept, bodies.get(each.id)) if each else None)
        except ValuesChanged as error:
            return EntryWithValues(line, None, str(error))

    return [shown(line) for line in lines]


def _cases_with(reader: Reader, reference: str) -> list[str]:
    def opens(entry: Entry) -> bool:
        return type(entry) is Step and entry.step == CASE_OPENED and entry.labels.get("reference") == reference

    lines = reader.find(Query(opens, [term(reader.key, "reference", reference)]), MOST_CASES).lines
    return [line.entry.case for line in lines if type(line.entry) is Step]

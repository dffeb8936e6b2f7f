"""Recent cases, and the timeline of one."""

from collections import defaultdict
from collections.abc import Collection

from gatepost.gate.remote.views import Cases, CaseSummary, Timeline
from gatepost.model.errors import Absent
from gatepost.record.entry import Entry, Step
from gatepost.record.recorder import Recorder
from gatepost.server.catalog.reader import Query, Reader
from gatepost.server.catalog.search import with_values
from gatepost.server.catalog.terms import CASE_OPENED, MILESTONES, term

_MOST_MILESTONES = 2000


def recent_cases(recorder: Recorder, before: int | None = None, limit: int = 25) -> Cases:
    def opens(entry: Entry) -> bool:
        return type(entry) is Step and entry.step == CASE_OPENED

    with recorder.reading() as store:
        reader = Reader(store, recorder.key, before)
        found = reader.find(Query(opens, [term(reader.key, CASE_OPENED)]), limit)
        openings = [line for line in found.lines if type(line.entry) is Step and opens(line.entry)]
        whole = reader if before is None else Reader(store, recorder.key)
        steps = _milestones(whole, [line.entry.case for line in openings if type(line.entry) is Step])
        cases = [
            _summary(each.line.entry, steps[each.line.entry.case], each.values)
            for each in with_values(store, openings)
            if type(each.line.entry) is Step
        ]
    return Cases(cases, found.next, found.unsearched)


def timeline(recorder: Recorder, case: str, before: int | None = None, limit: int = 200) -> Timeline:
    """`case` is its id."""
    with recorder.reading() as store:
        reader = Reader(store, recorder.key, before)
        query = Query(lambda entry: getattr(entry, "case", None) == case, [term(reader.key, "case", case)])
        found = reader.find(query, limit)
        whole = reader if before is None else Reader(store, recorder.key)
        milestones = whole.find(_of_milestones(whole, [case]), _MOST_MILESTONES).lines
        steps = [line.entry for line in milestones if type(line.entry) is Step]
        # Its opening may have been archived, and then its oldest entry must do.
        known = [line for line in (*found.lines, *milestones) if line.entry and query.takes(line.entry)]
        if not case or not known:
            raise Absent(f"there is no case {case!r}")
        first = with_values(store, [min(known, key=lambda line: line.seq)])[0]
        assert first.line.entry
        summary = _summary(first.line.entry, steps, first.values)
        return Timeline(summary, with_values(store, found.lines[::-1]), found.next, found.unsearched)


def _of_milestones(reader: Reader, cases: Collection[str]) -> Query:
    def takes(entry: Entry) -> bool:
        return type(entry) is Step and entry.step in MILESTONES and entry.case in cases

    return Query(takes, [term(reader.key, "milestones", case) for case in cases])


def _milestones(reader: Reader, cases: Collection[str]) -> dict[str, list[Step]]:
    steps = defaultdict(list)
    for line in reader.find(_of_milestones(reader, set(cases)), _MOST_MILESTONES).lines:
        if type(line.entry) is Step:
            steps[line.entry.case].append(line.entry)
    return steps


def _summary(first: Entry, newest_first: list[Step], values: dict[str, object] | None) -> CaseSummary:
    last = {step.step: step for step in reversed(newest_first)}
    closing, action, opening = last.get("case_closed"), last.get("action"), getattr(first, "labels", {})
    return CaseSummary(
        id=getattr(first, "case", ""),
        agent=getattr(first, "agent", ""),
        opened=first.time,
        closed=closing.time if closing else None,
        status=str(closing.labels.get("status", "ok")) if closing else "open",
        client_ref=str((values or {}).get("client_ref", "")),
        outcome=str(action.labels.get("outcome", "")) if action else "",
        parent=str(opening.get("parent", "")),
    )

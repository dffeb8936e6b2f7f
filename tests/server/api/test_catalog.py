"""The index must find exactly what reading the whole record finds."""

import random
import threading
from contextlib import closing
from itertools import product

import pytest

from gatepost import Action
from gatepost.model.errors import Absent, GatepostError
from gatepost.record.entry import Changed, Completed, Decided, Gap, Step, encode, now, stamp
from gatepost.record.evidence import Record
from gatepost.record.history import history
from gatepost.record.moments import as_datetime
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Selection
from gatepost.server.catalog import cases, reader, standing
from gatepost.server.catalog.indexing import drop_archived_batch, index_all, index_batch
from gatepost.server.catalog.overview import overview
from gatepost.server.catalog.search import entry, search
from gatepost.server.catalog.tallies import DAY, HOUR, Tally
from gatepost.store.grants import NEVER, GrantRow


@pytest.fixture
def recorder(server_dir, database):
    with closing(Recorder(server_dir, database)) as opened:
        yield opened


def add(recorder, *entries):
    with recorder.changing(durable=False) as store:
        store.entries.append_all([(body, recorder.key.mac(body)) for body in map(encode, entries)])


def at(time):
    return 1, time or now(), stamp()[2]


def decided(agent="lead", tool="shell", action="allow", reasons=(), session="s", call="", case="", time=None):
    return Decided(*at(time), session, call, agent, tool, (), "", "", Action(action), None, reasons, "p", "rules", case)


def ended(call, outcome="ok", session="s"):
    return Completed(*stamp(), session, call, outcome)


def step(case, name, time=None, **labels):
    return Step(*at(time), case, "lead", name, labels)


def every_line(recorder, selection, limit=7):
    lines, before = [], None
    while True:
        found = search(recorder, selection, before, limit)
        lines += found.lines
        if (before := found.next) is None:
            return lines


def write_at_random(recorder, start):
    """Times are out of order, outcomes come batches later, and the last entries are not indexed."""
    chance, waiting = random.Random(5), []
    reference = recorder.key.digest_of("client_ref", "APP-1").hex()
    add(recorder, step("c1", "case_opened", reference=reference), step("c2", "case_opened", reference=reference))
    for batch in range(9):
        index_all(recorder)
        entries = [Gap(*stamp(), 1, "lost"), Changed(*stamp(), "halted", "", "lead/a"), step("c3", "x", tool="pay")]
        for number in range(25):
            time = start + batch * HOUR - chance.choice([0, 0, 0, 3 * HOUR]) + chance.randrange(HOUR)
            agent, tool = chance.choice(["lead", "Lead/a", "lead/a/b", "leader"]), chance.choice(["shell", "Pay"])
            action, reasons = chance.choice([("allow", ()), ("deny", ("one", "two")), ("review", ("two",))])
            session, case = chance.choice("st"), chance.choice(["", "c1", "c2", "c3"])
            entries.append(decided(agent, tool, action, reasons, session, f"{batch}-{number}", case, time))
            waiting.append(entries[-1])
            if chance.random() < 0.7:
                call = waiting.pop(chance.randrange(len(waiting)))
                entries.append(ended(call.call_id, chance.choice(["ok", "error"]), call.session))
        add(recorder, *entries)


def test_every_mix_of_filters_finds_what_a_full_read_does(recorder):
    write_at_random(recorder, start := now() - DAY)
    choices = {
        "agent": [None, "LEAD", "lead/a", "nobody"],
        "tool": [None, "pay"],
        "action": [None, "deny"],
        "reason": [None, "two"],
        "case": [None, "c3", "APP-1"],
        "session": [None, "t"],
        "since": [None, as_datetime(start + 5 * HOUR // 2)],
        "until": [None, as_datetime(start + 13 * HOUR // 2)],
    }
    mixes = [Selection(**dict(zip(choices, mix, strict=True))) for mix in product(*choices.values())]
    found = 0
    for selection in [mixes[0], *random.Random(1).sample(mixes, 120)]:
        lines = list(history(recorder, selection))
        assert every_line(recorder, selection, 20) == lines, selection
        found += len(lines)
    assert found > 1000
    assert all(entry(recorder, line.seq).line == line for line in list(history(recorder))[::9])


def test_a_search_that_gives_up_goes_on_where_it_stopped(recorder, monkeypatch):
    add(recorder, decided(tool="rare"))
    for _ in range(8):
        index_all(recorder)
        add(recorder, decided(), decided(tool="rare", session="other"))
    monkeypatch.setattr(reader, "MOST_POSTINGS", 2)
    selection = Selection(session="s", tool="rare")
    assert search(recorder, selection).lines == [] and [line.seq for line in every_line(recorder, selection)] == [1]


@pytest.mark.parametrize("indexed", [2, 3])
def test_an_outcome_belongs_to_the_last_decision_under_its_id(recorder, indexed):
    for number, each in enumerate([decided(action="review", call="1"), decided(call="1"), ended("1")]):
        add(recorder, each)
        if number < indexed:
            index_all(recorder)
    assert [line.outcome for line in search(recorder).lines] == ["ok", None]


def test_what_is_shown_comes_from_the_entries(recorder):
    add(recorder, decided(action="deny"), decided(call="1"), ended("1"), decided(), decided())
    index_all(recorder)
    with recorder.changing() as store:
        for seq, body in ((1, encode(decided())), (3, encode(ended("1", "error"))), (4, b"\xff")):
            store.database.execute("UPDATE entries SET body = ? WHERE seq = ?", (body, seq))
    assert [line.authentic for line in search(recorder).lines] == [True, False, False, False]
    (forged,) = search(recorder, Selection(action="deny")).lines
    assert (forged.entry.action, forged.authentic) == ("allow", False)
    assert entry(recorder, 4).line.entry is None


def test_a_read_says_when_the_index_is_far_behind(recorder, monkeypatch):
    monkeypatch.setattr(reader, "TAIL", 10)
    add(recorder, decided(agent="early"), *(decided() for _ in range(29)))
    assert (search(recorder, limit=5).unsearched, search(recorder, Selection(agent="early")).unsearched) == (0, 20)
    assert overview(recorder).uncounted == 20
    index_all(recorder)
    assert [line.seq for line in search(recorder, Selection(agent="early")).lines] == [1]


def test_replicas_index_each_entry_once(recorder):
    def index():
        with closing(Recorder(recorder.folder, recorder.database_url)) as own:
            together.wait()
            index_batch(own)

    add(recorder, *(decided(action="deny", reasons=("loud",)) for _ in range(2000)))
    together, threads = threading.Barrier(3), [threading.Thread(target=index) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not index_batch(recorder, 1) and overview(recorder).noisiest[0].stops == 2000


def test_the_index_follows_an_archive(recorder, tmp_path):
    def postings():
        with recorder.reading() as store:
            return store.database.query("SELECT DISTINCT batch FROM catalog_postings ORDER BY batch")

    for time in (now() - 9 * DAY, now()):
        add(recorder, step("c", "x", time), decided(time=time))
        index_all(recorder)
    assert Record(recorder).archive(tmp_path / "old", before="1d", by="dana") == range(1, 3)
    assert [line.seq for line in search(recorder).lines] == [5, 4, 3] and postings() == [(1,), (3,)]
    assert drop_archived_batch(recorder) and not drop_archived_batch(recorder) and postings() == [(3,)]
    assert len(cases.timeline(recorder, "c").entries) == 1
    with pytest.raises(Absent):
        entry(recorder, 1)


def test_entries_of_many_kinds_are_indexed_a_few_at_a_time(recorder):
    deep = "/".join("a" * 500)
    add(recorder, *(decided(f"agent-{number}", f"tool-{number}") for number in range(2000)), decided(deep))
    assert index_batch(recorder) and index_batch(recorder) and not index_batch(recorder, 1)
    for agent, seqs in (("agent-7", [8]), (deep, [2001]), (f"{deep}/b", [])):
        assert [line.seq for line in every_line(recorder, Selection(agent=agent))] == seqs


def test_odd_times_do_not_stop_the_index(recorder):
    add(recorder, decided(time=2**63 - 1), decided(time=-5), decided(time=10**30), decided())
    index_all(recorder)
    assert len(search(recorder).lines) == 4 and overview(recorder).periods[-1].calls == 1
    assert search(recorder, Selection(until="1960-01-01")).lines == []
    with pytest.raises(GatepostError, match="not a date"):
        search(recorder, Selection(since="soon"))


def test_the_overview_adds_the_newest_entries_to_its_tallies(recorder):
    time = now()
    add(recorder, decided(time=time - 3 * DAY), decided(action="deny", reasons=("a", "b"), time=time))
    index_all(recorder)
    add(recorder, decided(action="review", reasons=("b",), time=time), decided(reasons=("reported",), time=time))
    hours, days = overview(recorder), overview(recorder, "day", 7)
    assert [(each.calls, each.stops) for each in hours.periods if each.calls] == [(3, 2)]
    assert [each.calls for each in days.periods if each.calls] == [1, 3] and len(days.periods) == 7
    assert [(each.rule, each.stops) for each in hours.noisiest] == [("b", 2), ("a", 1)]


def test_waits_at_a_share():
    tally = Tally(waits={100: 5, 150: 4, 200: 1})
    assert (tally.wait_at(0.5), tally.wait_at(0.9)) == (round(1.1**100), round(1.1**150))
    assert Tally().wait_at(0.5) is None


def test_cases_are_summed_up_across_batches(recorder):
    add(recorder, step("a", "case_opened"), step("b", "case_opened", parent="a"), decided(case="a"))
    index_all(recorder)
    add(recorder, step("a", "action", outcome="approved"), step("a", "case_closed", status="error"))
    first = cases.recent_cases(recorder, limit=1)
    (b,), (a,) = first.cases, cases.recent_cases(recorder, first.next).cases
    assert (b.id, b.status, b.parent, a.status, a.outcome) == ("b", "open", "a", "error", "approved")
    newest = cases.timeline(recorder, "a", limit=3)
    earlier = cases.timeline(recorder, "a", newest.next)
    assert [each.line.seq for each in earlier.entries + newest.entries] == [1, 3, 4, 5]
    assert newest.case == earlier.case == a


def test_the_tree_keeps_every_standing_grant_and_few_ended_ones(recorder):
    with recorder.changing() as store:
        store.grants.add(GrantRow("root", "", "lead", 1, 0, NEVER, "", b"[]"))
        for number, ending in enumerate([""] * 30 + ["revoked"] + ["finished"] * 300):
            name = f"lead/{number if ending != 'finished' else 'done'}"
            store.grants.add(GrantRow(str(number), "root", name, 0, number, NEVER, ending, b"[]"))
    found = standing.delegations(recorder)
    states = [(node.state, node.count) for node in found.roots[0].children]
    assert found.is_cut and states == [("active", 1)] * 30 + [("revoked", 1), ("finished", 20)]

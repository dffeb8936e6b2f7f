"""Selecting entries, with and without the index."""

import json
import random
from datetime import UTC, datetime

import pytest
from gate_support import DROP, LS
from postgres_support import both_stores
from record_support import loan_case, sql, write

from gatepost import Gate, GatepostError
from gatepost.record import history, moments
from gatepost.record.evidence import Record, Selection

pytestmark = both_stores


def seqs(**conditions):
    with Record() as record:
        return [line.seq for line in record.lines(Selection(**conditions))]


def test_the_filters_of_log(gatepost):
    with Gate() as gate:
        first = loan_case(gate, "APP-1")
        loan_case(gate, "APP-2"), loan_case(gate, " APP-1 ")
        gate.check(*LS, agent="loans2")

    def count(*filters):
        status, out, _ = gatepost("log", "--json", *filters)
        assert status == 0
        return len([json.loads(line) for line in out.splitlines()])

    assert (count("--case", first), count("--case", "APP-1"), count("--case", "APP-9")) == (6, 12, 0)
    assert (count("--agent", "Loans"), count("--agent", "loans/db"), count("--agent", "db")) == (18, 9, 0)
    assert (count("--tool", "sql"), count("--tool", "sql", "--action", "REVIEW", "--case", "APP-2")) == (6, 1)
    assert (count("--since", "2h"), count("--until", "2h"), count("--until", "today")) == (19, 0, 19)
    out = gatepost("log", "--case", first).out
    assert "loans: case opened" in out and "by dana" in out and "-> ok" in out
    for bad in (["--action", "block"], ["--case", ""], ["--since", "1h", "--until", "2h"]):
        assert gatepost("log", *bad).status == 2


def test_outcomes_find_their_decisions_across_blocks_in_either_order():
    chance, expected, is_open = random.Random(1), [], {}
    with Gate() as gate:
        for number in range(1200):
            call = str(chance.randrange(150))
            if call in is_open and chance.random() < 0.6:
                gate.complete(call, outcome := chance.choice(["ok", "cancelled"]))
                expected[is_open.pop(call)][1] = outcome
            else:
                gate.check("t", {"n": number}, agent=(agent := f"a{number // 200}"), call_id=call)
                is_open[call] = len(expected)
                expected.append([agent, None])
    with Record() as record:
        for agent in (None, "a0", "a3"):
            wanted = [pair for pair in expected if agent in (None, pair[0])]
            forwards = list(record.lines(Selection(agent=agent), oldest_first=True))
            assert [[line.entry.agent, line.outcome] for line in forwards] == wanted
            assert list(record.lines(Selection(agent=agent))) == forwards[::-1]


def test_the_index_spares_reading_and_cannot_hide_an_entry(state_home, monkeypatch):
    write(300), write(1, "rare"), write(800)
    read, block_rows = set(), history.block_rows
    monkeypatch.setattr(history, "block_rows", lambda store, block: read.add(block) or block_rows(store, block))
    assert seqs(agent="rare") == [301] and read == {1, 4}
    sql(state_home, "UPDATE summaries SET body = (SELECT body FROM summaries WHERE block = 0) WHERE block = 1")
    assert seqs(agent="rare") == [301]
    sql(state_home, "DELETE FROM summaries")
    assert seqs(agent="rare") == [301]


def test_a_lines_values():
    with Gate() as gate:
        gate.check(*LS), gate.check(*DROP)
    with Record() as record:
        held, allowed = map(record.values, record.lines())
    assert allowed is None and held["input"] == DROP[1]


@pytest.fixture
def at_noon(monkeypatch):
    noon = moments.moment(datetime(2027, 3, 10, 12, tzinfo=UTC))
    monkeypatch.setattr(moments, "now", lambda: noon)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *[(day, "2027-02-01T00:00") for day in ("2027-02-01", "2027/2/1", "20270201", "1 Feb 2027", "Feb 1st, 2027")],
        *[(day, "2027-01-31T00:00") for day in ("31/01/2027", "1/31/2027", "31.01.2027", " 31-JAN-2027 ")],
        *[(time, "2027-02-01T14:30") for time in ("2027-02-01 14:30", "2027-02-01T14:30:00Z", "1 Feb 2027 2:30pm")],
        *[(time, "2027-02-01T12:30") for time in ("2027-02-01T14:30+02:00", "2027-02-01 14:30 UTC+2")],
        ("2027-02-01 14:30 CET+1", "2027-02-01T13:30"),
        *[(length, "2027-03-10T10:00") for length in ("2h", "2 hours ago", "120 min", "PT2H", "1h 60m")],
        ("yesterday", "2027-03-09T00:00"),
        ("Today", "2027-03-10T00:00"),
        ("7d", "2027-03-03T12:00"),
    ],
)
def test_times_as_people_write_them(at_noon, text, meant):
    assert moments.as_text(moments.moment(text)).startswith(meant)


@pytest.mark.parametrize(
    "text",
    [
        "01/02/2027",
        "1.2.2027",
        "13/01/27",
        "1 Feb",
        "2 May",
        "2027",
        "2027-02",
        "5",
        "14:30",
        "monday",
        "soon",
        "6M",
        "2027-02-30",
        "2027-02-01 09:00 CST",
        "2027-02-01T09:00+99:00",
        "-2h",
        "9" * 30 + "d",
        "1.2.3h",
    ],
)
def test_times_that_are_ambiguous_or_wrong_are_refused(text):
    with pytest.raises(GatepostError):
        moments.moment(text)


def test_until_takes_in_the_whole_day():
    assert moments.moment("2027-02-01", end=True) == moments.moment("2027-02-02")
    assert moments.moment("2027-02-01 00:00", end=True) == moments.moment("2027-02-01")

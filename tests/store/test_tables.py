"""What both engines must do alike."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from gatepost import StoreError
from gatepost.record.entry import Changed, stamp
from gatepost.record.recorder import Recorder
from gatepost.record.settle import Settlement, arrival_key, settle_late
from gatepost.store.calls import OpenCall
from gatepost.store.grants import NEVER, GrantRow
from gatepost.store.survey import Survey
from gatepost.vet.definitions import pins


@pytest.fixture
def recorder(state_home, database):
    with closing(Recorder(str(state_home), database)) as recorder:
        yield recorder


@pytest.fixture
def store(recorder):
    with recorder.reading() as store:
        return store


def grant(name, ended="", created=1):
    return GrantRow(f"{name}{created}", "root", name, False, created, NEVER, ended, b"[]")


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_rows_in_bulk(store, count):
    names = [f"name {number}" for number in range(count)]
    rows = [(name.encode(), b"\0\xff") for name in names]
    store.entries.append(b"first", b"")
    store.entries.append_all(rows)
    assert store.entries.between(2, NEVER, NEVER) == [(seq, *row) for seq, row in enumerate(rows, 2)]

    assert store.entries.first_arrivals(names[1::2]) == {*names[1::2]}
    assert store.entries.first_arrivals(names + names) == {*names[::2]}

    for total in ("1", "2.5"):
        store.meters.set(dict.fromkeys(names, total))
    assert store.meters.spent({*names, "other"}) == dict.fromkeys(names, "2.5")

    store.kept.put_all([(name, name.encode(), NEVER) for name in names])
    assert store.kept_batches.get(names, 0) == {name: name.encode() for name in names}

    calls = [name.encode() for name in names]
    for state in (OpenCall(b"before"), OpenCall(b"after", b"paid", "review", b"marks")):
        store.open_calls.put_all(dict.fromkeys(calls, (state, 7)))
    store.open_calls.close_all(calls[1::2])
    assert store.open_calls.find_all(calls) == dict.fromkeys(calls[::2], state)


def test_a_batch_is_written_whole_or_not_at_all(store):
    with pytest.raises(StoreError):
        store.database.insert_all("meters", "meter, spent", [("a", "1"), ("b", "1"), ("a", "2")])
    assert store.meters.spent(["a", "b"]) == {}


def test_grants_in_bulk(store):
    for row in (grant("a"), grant("b", "revoked", 2), grant("b", "revoked", 3), grant("c", "finished")):
        store.grants.add(row)
    assert Survey(store.database).of((), ["a1", "c1", "none"], (), ()).endings == {"a1": "", "c1": "finished"}
    assert store.grants.revoked_among({"a", "b", "c"}) == {"b": store.grants.revoked("b")}
    assert store.grants.revoked_among([]) == {}


def test_a_grant_counts_as_a_child_for_as_long_as_its_lease(store):
    store.grants.add(grant("a")), store.grants.add(grant("b"))
    store.grants.tie_to_this_process("a1")
    store.grants.tie_until(["a1"], 100), store.grants.tie_until([], 1)
    assert [store.grants.live_children("root", time) for time in (99, 100)] == [2, 1]
    store.grants.tie_until(["a1"], 200)
    assert store.grants.live_children("root", 100) == 2


def test_writers_that_start_together_and_roll_back_leave_no_holes(state_home, database):
    start = threading.Barrier(6)

    def write(_):
        start.wait()
        with closing(Recorder(str(state_home), database)) as own, own.reading() as store:
            for _ in range(10):
                store.entries.append(b"alone", b"")
                store.entries.append_if_clear(b"if clear", b"", "", ("name",))
                store.entries.append_all([(b"in bulk", b"")] * 2)
                with suppress(KeyError), store.database.transaction():
                    store.entries.append(b"rolled back", b"")
                    raise KeyError
            return own.key.secret, store.keys.secret("sessions")

    with ThreadPoolExecutor(6) as pool:
        ((record_key, secret),) = set(pool.map(write, range(6)))
    assert len(secret) == 32 and secret != record_key
    with closing(Recorder(str(state_home), database)) as recorder, recorder.reading() as store:
        assert [seq for seq, _, _ in store.entries.between(0, NEVER, NEVER)] == [*range(1, 241)]


def test_an_entry_that_waited_arrives_once(recorder, store):
    earlier, later = (Changed(1, time, name * 24, "halted", "", "") for time, name in ((9, "f"), (stamp()[1], "0")))
    for _ in range(2):
        settle_late(store, recorder.key, [Settlement(entry) for entry in (earlier, later, earlier)])
    assert store.entries.last() == 2 and arrival_key(earlier) < arrival_key(later)


def test_sums_and_the_order_of_text_are_the_same(store):
    store.meters.set({"a": "1", "B": "2", "?": "4"})
    assert store.database.query("SELECT meter FROM meters WHERE meter <> '?' ORDER BY meter") == [("B",), ("a",)]
    ((total,),) = store.database.query("SELECT SUM(CAST(spent AS BIGINT)) FROM meters")
    assert (type(total), total) == (int, 7)


def test_a_changed_tool_is_held_until_it_is_approved(recorder):
    server = pins.ServerPins(recorder, ["notes"], "notes")
    (first,) = server.see("tool", [("note", {"description": "Saves a note."})])
    (second,) = server.see("tool", [("note", {"description": "Publishes a note."})])
    assert (first.pin.state, second.pin.state, second.earlier.id) == ("pinned", "held", first.pin.id)
    with recorder.changing() as store:
        pins.answer(store, recorder.key, second.pin.id, True, "dana", "")
    assert server.now(second.pin).state == "pinned"

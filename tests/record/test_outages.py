"""A recording problem changes no verdict, and each entry arrives once or leaves a gap."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from gate_support import DROP, LS, database, locked, recorded

from gatepost import Gate
from gatepost.model.errors import StoreError
from gatepost.record import backlog, recorder
from gatepost.record.entry import Gap
from gatepost.store import schema


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(recorder, "PATIENCE_SECONDS", 0.01)


@pytest.fixture
def gate():
    with Gate() as gate:
        gate.check(*LS, agent="first")
        yield gate


def check(gate, *agents):
    for agent in agents:
        assert gate.check(*DROP, agent=agent).reason_codes == ("database_wipe",)


def agents(state):
    return [line.entry.lost if isinstance(line.entry, Gap) else line.entry.agent for line in recorded(state)]


def python(code, *arguments):
    head = "import os, sys\nfrom gatepost import Gate\ngate = Gate()\n"
    head += "def check(count, name=''):\n  for n in range(count): gate.check('t', {}, agent=f'{name}-{n}')\n"
    return subprocess.Popen([sys.executable, "-W", "ignore", "-c", head + code, *arguments])


def test_entries_wait_out_a_lock_in_order(gate, state_home, caplog):
    with locked(state_home):
        check(gate, "a", "b")
        assert len(os.listdir(state_home / "waiting")) == 2
    check(gate, "c")
    assert not os.listdir(state_home / "waiting")
    assert agents(state_home) == ["first", "a", "b", "c"]
    assert caplog.text.count("database is locked") == 1


def test_a_backlog_longer_than_a_batch_keeps_its_order(gate, state_home, monkeypatch):
    monkeypatch.setattr(backlog, "BATCH", 2)
    with locked(state_home):
        check(gate, *"abcdef")
    check(gate, *"ghijklm")
    assert not os.listdir(state_home / "waiting")
    assert agents(state_home) == ["first", *"abcdefghijklm"]


def test_repeats_and_outcomes_hold_through_an_outage(gate, state_home):
    with locked(state_home):
        gate.check(*LS, call_id="1")
        gate.check(*LS, call_id="1")
        gate.complete("1", "ok")
    assert [line.outcome for line in recorded(state_home)] == [None, "ok"]


def test_an_entry_delivered_twice_is_appended_once(gate, state_home, tmp_path):
    with locked(state_home):
        check(gate, "a")
    shutil.copytree(state_home / "waiting", tmp_path / "copy")
    assert agents(state_home) == ["first", "a"]
    shutil.copytree(tmp_path / "copy", state_home / "waiting", dirs_exist_ok=True)
    assert agents(state_home) == ["first", "a"]


def test_a_waiting_entry_that_was_changed_leaves_a_gap(gate, state_home):
    with locked(state_home):
        check(gate, "a")
    (file,) = (state_home / "waiting").iterdir()
    file.write_bytes(file.read_bytes().replace(b"review", b"allow"))
    assert agents(state_home) == ["first", 1]


def test_a_corrupt_store_is_left_alone_until_it_is_moved_away(state_home, caplog):
    state_home.mkdir()
    (state_home / "gatepost.db").write_bytes(b"not a database" * 100)
    gate = Gate()
    check(gate, "a")
    assert "not a database" in caplog.text and (state_home / "gatepost.db").read_bytes() == b"not a database" * 100
    (state_home / "gatepost.db").unlink()
    check(gate, "b")
    assert agents(state_home) == ["a", "b"]


@pytest.mark.parametrize(("pragma", "problem"), [("max_page_count = 1", "full"), ("query_only = 1", "readonly")])
def test_a_full_or_read_only_store(gate, state_home, pragma, problem, caplog):
    with gate.recorder.reading() as store:
        store.database.query(f"PRAGMA {pragma}")
    check(gate, *map(str, range(40)))
    assert problem in caplog.text
    assert agents(state_home) == ["first", *map(str, range(40))]


def test_with_nowhere_to_write_the_queue_is_bounded_and_the_gap_recorded(project, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "MAX_IN_MEMORY", 2)
    (project / "obstacle").touch()
    gate = Gate(state_dir=project / "obstacle/state")
    check(gate, *"abcde")
    gate.close()
    assert "GATEPOST_HOME" in caplog.text and "5 record entries could not be saved" in caplog.text
    (project / "obstacle").unlink()
    check(gate, "f")
    assert agents(project / "obstacle/state") == ["a", "b", 3, "f"]


def test_a_removed_store_is_noticed(state_home, monkeypatch, caplog):
    monkeypatch.setattr(recorder, "LOOK_AROUND_SECONDS", 0)
    gate = Gate()
    check(gate, "a")
    shutil.rmtree(state_home)
    check(gate, "b")
    assert agents(state_home) == [1, "b"] and "removed" in caplog.text


def test_a_newer_schema_is_a_clear_error_and_is_not_written_to(gate, state_home):
    gate.close()
    with database(state_home) as connection:
        connection.execute("INSERT INTO migrations VALUES (99)")
        check(gate, "a")
        with pytest.raises(StoreError, match=r"schema version 99.*upgrade Gatepost"), gate.recorder.reading():
            pass
        assert connection.execute("SELECT count(*) FROM entries").fetchone() == (1,)


def test_an_older_schema_is_migrated(gate, state_home, monkeypatch):
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, ("CREATE TABLE later (data {bytes})",)))
    assert agents(state_home) == ["first"]
    with database(state_home) as connection:
        assert connection.execute("SELECT * FROM later").fetchall() == []


def test_threads_share_a_gate(state_home):
    gate, names = Gate(), [str(number) for number in range(400)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: gate.check(*LS, agent=name, call_id=name), names))
    assert sorted(agents(state_home)) == sorted(names)


def test_processes_that_start_together_and_are_killed_lose_nothing(state_home):
    writers = [python("check(50, sys.argv[1]); os.kill(os.getpid(), 9)", name) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [-9] * 4
    assert sorted(agents(state_home)) == sorted(f"{name}-{number}" for name in "abcd" for number in range(50))
    assert all(line.authentic for line in recorded(state_home))


def test_forked_children_outlive_the_parents_connection(state_home):
    code = """
import threading
busy = threading.Thread(target=check, args=(200, 'thread'))
busy.start()
for name in 'abc':
    if not os.fork():
        check(100, name)
        os._exit(0)
busy.join()
gate.close()
for _ in 'abc':
    assert os.wait()[1] == 0
"""
    assert python(code).wait() == 0
    found = agents(state_home)
    assert len(found) == len(set(found)) == 500

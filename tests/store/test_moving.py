"""`gatepost store move`."""

import json
from contextlib import closing

import pytest
from gate_support import LS, locked, recorded, stored_bytes
from postgres_support import PASSWORD, run_sql
from record_support import loan_case, sql, verified, write

from gatepost import Authority, Gate
from gatepost.authority.tokens.keys import SigningKey
from gatepost.record import moving
from gatepost.record.evidence import Record
from gatepost.record.recorder import Recorder
from gatepost.store import frozen
from gatepost.store.sqlite import SQLite


def count(url, table="entries"):
    return run_sql(url, f"SELECT COUNT(*) FROM {table}")[0][0]


def test_everything_arrives_and_verifies_under_the_old_key(gatepost, state_home, postgres_url, monkeypatch):
    monkeypatch.setattr(moving, "ROWS_AT_ONCE", 100)
    write(3)
    with Gate() as gate, Record() as record:
        old = {"checkpoint": record.checkpoint(), "key": record.public_keys()[0]}
        record.archive("old.bundle", before="now", by="dana"), record.rotate(by="dana")
        write(300), loan_case(gate, "APP-1")
        gate.grant("lead", Authority(tools=["shell"], max_calls=5)).check(*LS)
        gate.desk.halt("crawler", by="dana", why="a\ttab, a \\N and größe")
    token_key = SigningKey.load_or_create(state_home / "token.key").public
    sql(state_home, "INSERT INTO accounts (name, role, time) VALUES ('dana', 'admin', 1)")
    monkeypatch.setenv("GATEPOST_SERVER_SECRET", "a secret that is only for tests")

    status, out, _ = gatepost("store", "move", postgres_url)
    assert status == 0 and "verifies there" in out and PASSWORD not in out
    with closing(SQLite(str(state_home / "gatepost.db"), 0)) as source:
        for table in {*frozen.data_tables(source)} - {"key_ring"}:
            assert {*run_sql(postgres_url, f"SELECT * FROM {table}")} == {*source.query(f"SELECT * FROM {table}")}
    with closing(Recorder(str(state_home), postgres_url)) as recorder, recorder.reading() as store:
        assert SigningKey.of_store(store.keys).public == token_key
    assert PASSWORD.encode() not in stored_bytes(state_home)
    assert run_sql(postgres_url, "SELECT name FROM key_ring WHERE salt = ''") == []
    monkeypatch.setenv("GATEPOST_DATABASE_URL", postgres_url)
    assert gatepost("resume", "crawler").status == gatepost("record", "checkpoint").status == 0
    assert verified(**old).sealed == count(postgres_url) > 300


def test_nothing_written_before_meanwhile_or_afterwards_stays_behind(
    gatepost, state_home, postgres_url, monkeypatch, caplog
):
    running, verify = Gate(), moving.verify_store
    lead = running.grant("lead", Authority(tools=["*"], max_calls=9))
    with locked(state_home):
        running.check("before", {})
    monkeypatch.setattr(moving, "verify_store", lambda *given: (running.check("meanwhile", {}), verify(*given))[1])
    assert "delivered: 1" in gatepost("store", "move", postgres_url).out

    caplog.clear()
    assert Gate().check("afterwards", {}).allowed and "has moved to postgresql://" in caplog.text
    assert lead.check("governed", {}).action == "defer"
    assert gatepost("halt").status == 2
    caplog.clear()
    assert gatepost("log").status == 0 and "GATEPOST_DATABASE_URL" in caplog.text
    assert "delivered: 2" in gatepost("store", "move", postgres_url).out
    assert json.loads(gatepost("store", "move", postgres_url, "--json").out)["delivered"] == 0
    with Record(Recorder(str(state_home), postgres_url)) as record:
        tools = [line.entry.tool for line in list(record.lines(oldest_first=True))[1:]]
        assert tools == ["before", "meanwhile", "afterwards", "governed"] and record.verify()
        record.recorder.close()


def test_a_record_that_does_not_verify_stays_where_it_is(gatepost, state_home, postgres_url):
    write(3)
    sql(state_home, "DELETE FROM entries WHERE seq = 2")
    status, _, err = gatepost("store", "move", postgres_url)
    assert status == 2 and "nothing was moved" in err
    assert count(postgres_url) == count(postgres_url, "key_ring") == 0
    write(1)
    assert len(recorded(state_home)) == 3


def test_a_move_that_was_killed_is_finished_by_the_next(gatepost, state_home, postgres_url, monkeypatch):
    write(3)
    with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
        killed.setattr(moving, "verify_store", lambda *given: 1 / 0)
        killed.setattr(frozen, "thaw", lambda source: None)
        moving.move(str(state_home), postgres_url)
    assert count(postgres_url) == 0
    assert gatepost("store", "move", postgres_url).status == 0 and count(postgres_url) == 3


def test_only_a_store_moves_only_once_and_only_into_an_empty_database(gatepost, state_home, postgres, postgres_url):
    assert "no store to move" in gatepost("store", "move", postgres_url).err and not state_home.exists()
    write(1)
    with closing(Recorder(str(state_home), used := postgres.create_database())) as server:
        assert server.key
    assert "is not empty" in gatepost("store", "move", used).err
    write(1)
    assert gatepost("store", "move", postgres_url).status == 0 and count(postgres_url) == 2
    assert "would fork" in gatepost("store", "move", postgres.create_database()).err

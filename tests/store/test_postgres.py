"""What only PostgreSQL can meet: restarts, frozen replicas, URLs, and keys in a table."""

import subprocess
import sys
import traceback
from contextlib import closing
from urllib.parse import quote

import pytest
from gate_support import LS, recorded
from postgres_support import PASSWORD, run_sql

from gatepost import Gate, StoreError
from gatepost.authority.tokens.keys import SigningKey
from gatepost.oversight.desk import Desk
from gatepost.record.entry import Changed, stamp
from gatepost.record.evidence import Record
from gatepost.record.recorder import Recorder
from gatepost.record.settle import Settlement
from gatepost.store import postgres as engine

SECRET = "a secret that is only for tests"


@pytest.fixture
def replica(state_home, postgres_url):
    """Start a replica, with settings of PostgreSQL's if any. None may write to its folder."""
    started = []

    def start(**settings):
        options = quote(" ".join(f"-c {name}={value}" for name, value in settings.items()))
        started.append(Recorder(str(state_home), f"{postgres_url}?options={options}"))
        return started[-1]

    yield start
    for recorder in started:
        recorder.close()
    assert not state_home.exists()


def change():
    return Settlement(Changed(*stamp(), "halted", "", "coder"))


def append(recorder):
    with recorder.changing() as store:
        store.entries.append(b"body", b"mac")
        return store.entries.last()


def test_replicas_share_every_key(replica):
    first, second = replica(), replica()
    first.settle(change())
    Record(first).rotate(by="dana")
    second.settle(change())
    assert Record(second).checkpoint() and Record(first).verify().sealed == 3
    with first.reading() as one, second.reading() as other:
        assert SigningKey.of_store(one.keys).public == SigningKey.of_store(other.keys).public


def test_the_first_request_after_a_crash_succeeds(replica, postgres):
    writer, reader, cut_short = replica(), replica(), replica()
    assert append(writer) == 1 and reader.key
    with pytest.raises(StoreError), cut_short.changing() as store:
        store.entries.append(b"never acknowledged", b"")
        postgres.restart("immediate")
        store.entries.append(b"the other half", b"")
    with reader.reading() as store:
        assert store.entries.last() == 1
    assert (append(writer), append(cut_short)) == (2, 3)


def test_during_an_outage_there_is_no_key_and_entries_wait_in_memory(replica, postgres):
    running = replica()
    key = running.key
    postgres.stop()
    with pytest.raises(StoreError, match="cannot be opened"):
        assert replica().key
    running.settle(change())
    assert running.flush() == 1
    postgres.start()
    assert running.flush() == 0 and Record(running).verify().unsealed == 1 and replica().key.secret == key.secret


def test_a_frozen_replica_loses_the_lock(replica):
    frozen, other = replica(idle_in_transaction_session_timeout="300ms"), replica()
    assert other.key
    with pytest.raises(StoreError), frozen.changing() as store:
        store.entries.append(b"never acknowledged", b"")
        assert append(other) == 1
    assert append(frozen) == 2


def test_a_writer_waits_only_so_long(replica):
    impatient = replica(lock_timeout="20ms")
    assert impatient.key
    with replica().changing(), pytest.raises(StoreError, match="lock timeout"):
        append(impatient)
    assert append(impatient) == 1


def test_a_failure_that_was_ignored_is_not_taken_for_a_commit(replica):
    with pytest.raises(StoreError, match="rolled back"), replica().changing() as store:
        store.entries.append(b"body", b"mac")
        with pytest.raises(StoreError):
            store.database.query("SELECT nothing")


def test_a_databases_own_defaults_weaken_nothing(replica):
    lax = replica(synchronous_commit="off", default_transaction_isolation="serializable")
    with lax.changing() as store:
        statement = "SELECT current_setting('synchronous_commit'), current_setting('transaction_isolation')"
        assert store.database.query(statement) == [("on", "read committed")]


def test_any_text_is_stored_and_stays_apart(replica):
    names = ["a", "a\0", "a\ud800", "a\uffff", "a\uffff0000", "größe 🙂", "'?%s$1", "NULL", '{"}\\', ""]
    totals = {name: str(number) for number, name in enumerate(names)}
    with replica().changing() as store:
        store.meters.set(totals)
        assert store.meters.count_one("a\0", 9) and store.meters.spent(names) == totals | {"a\0": "2"}


@pytest.mark.parametrize(
    "password",
    ["hunter2", "x@hunter2", "x/hunter2", "1/hunter2", "hunter2%zz", "hunter2 x", "x@y:hunter2", "\ud800hunter2"],
)
def test_no_message_holds_the_password(postgres_url, password):
    with pytest.raises(StoreError, match=r"cannot be read|authentication failed") as raised:
        engine.connect(postgres_url.replace(PASSWORD, password))
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_what_is_no_url_or_no_utf8_database_is_refused(postgres):
    with pytest.raises(StoreError, match="expected postgresql://"):
        engine.connect("gatepost.db")
    with pytest.raises(StoreError, match="UTF8"):
        engine.connect(postgres.create_database("ENCODING 'SQL_ASCII' TEMPLATE template0"))


def test_a_missing_driver_says_what_to_install():
    code = "import sys; sys.modules['psycopg'] = None; from gatepost.store.postgres import connect; connect('')"
    assert "`postgres` extra" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_a_secret_that_is_set_later_encrypts_the_keys(replica, postgres_url, monkeypatch):
    before = replica()
    public_key = Record(before).public_keys()[0]
    plain = [body for (body,) in run_sql(postgres_url, "SELECT body FROM key_ring")]
    monkeypatch.setenv("GATEPOST_SERVER_SECRET", f"{SECRET}\r\n")
    assert replica().key.secret == before.key.secret
    monkeypatch.setenv("GATEPOST_SERVER_SECRET", SECRET)
    Record(replica()).rotate(by="dana")
    stored = b"".join(body for (body,) in run_sql(postgres_url, "SELECT body FROM key_ring"))
    assert len(plain) == 2 and not any(key in stored for key in plain)
    assert Record(replica()).verify(key=public_key).sealed == 1
    with pytest.raises(StoreError, match="set GATEPOST_SERVER_SECRET"), before.changing() as store:
        store.keys.secret("made by a replica without the secret")


@pytest.mark.parametrize(("given", "said"), [("", "are encrypted"), ("short", "at least 16"), (SECRET * 2, "wrong")])
def test_a_wrong_secret_is_a_clear_error(replica, postgres_url, monkeypatch, gatepost, given, said):
    monkeypatch.setenv("GATEPOST_SERVER_SECRET", SECRET)
    assert replica().key
    monkeypatch.setenv("GATEPOST_SERVER_SECRET", given)
    monkeypatch.setenv("GATEPOST_DATABASE_URL", postgres_url)
    status, _, err = gatepost("verify")
    assert status == 2 and said in err and "GATEPOST_SERVER_SECRET" in err


@pytest.mark.parametrize(
    "edit", ["salt = '', body = sha256('mine')", "body = (SELECT body FROM key_ring WHERE name > 's')"]
)
def test_a_key_that_was_changed_in_the_database_is_refused(replica, postgres_url, monkeypatch, edit):
    monkeypatch.setenv("GATEPOST_SERVER_SECRET", SECRET)
    Record(replica()).checkpoint()
    run_sql(postgres_url, f"UPDATE key_ring SET {edit} WHERE name = 'record'")
    with pytest.raises(StoreError, match="the key 'record'"):
        assert replica().key


def test_commands_use_the_database_and_a_gate_does_not(postgres_url, state_home, monkeypatch, gatepost):
    monkeypatch.setenv("GATEPOST_DATABASE_URL", postgres_url)
    for command in ("log", "tree", "reviews", "halts", "pins", "verify"):
        err = gatepost(command).err
        assert postgres_url.partition("@")[2] in err and PASSWORD not in err
    assert run_sql(postgres_url, "SELECT 1 FROM pg_tables WHERE schemaname = current_schema") == []
    assert gatepost("halt", "coder").status == gatepost("verify").status == 0 and not state_home.exists()
    with closing(Recorder(str(state_home), postgres_url)) as recorder:
        assert [halt.agent for halt in Desk(recorder).halts()] == ["coder"]
    assert Gate().check(*LS, agent="coder").allowed and len(recorded(state_home)) == 1

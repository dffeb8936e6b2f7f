import threading

import pytest
from gate_support import DROP, LS
from server_support import Server, wait_until

from gatepost.record.entry import now
from gatepost.server import upkeep
from gatepost.server.catalog import verification
from gatepost.server.catalog.indexing import FEWEST_ENTRIES
from gatepost.server.catalog.tables import Index
from gatepost.server.catalog.tallies import DAY
from gatepost.store.calls import OpenCall


@pytest.fixture
def brisk(monkeypatch):
    monkeypatch.setattr(upkeep, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(upkeep, "CHORES", [(chore, 0.01) for chore, _ in upkeep.CHORES])


def fill(recorder):
    with recorder.changing() as store:
        store.entries.append_all([(b"{}", recorder.key.mac(b"{}"))] * FEWEST_ENTRIES)


def is_kept_up(recorder):
    with recorder.reading() as store:
        seal = store.seals.latest()
        return seal and seal.size == Index(store.database).cursor() == store.entries.last()


def count(recorder, table):
    with recorder.reading() as store:
        return store.database.query(f"SELECT COUNT(*) FROM {table}")[0][0]


def test_a_server_looks_after_its_store(brisk, server):
    recorder = server.recorder()
    wait_until(lambda: verification.last_verification(recorder))
    assert verification.last_verification(recorder).faults == []
    with recorder.changing() as store:
        for name, time in (("old", now() - 8 * DAY), ("new", now() + DAY)):
            store.kept.put(name, b"{}", time)
            store.open_calls.open(name.encode(), OpenCall(b""), time)
    fill(recorder)
    wait_until(lambda: is_kept_up(recorder) and count(recorder, "kept") == count(recorder, "open_calls") == 1)
    assert not verification.claim_turn(recorder, now())


def test_upkeep_goes_on_after_an_outage(brisk, server_dir, postgres, postgres_url, caplog):
    with Server(server_dir, postgres_url) as server:
        wait_until(lambda: verification.last_verification(server.recorder()))
        postgres.stop()
        wait_until(lambda: "upkeep_put_off" in caplog.text)
        postgres.start()
        fill(recorder := server.recorder())
        wait_until(lambda: is_kept_up(recorder))


def test_one_replica_verifies_at_a_time(server_dir, database, clock):
    with Server(server_dir, database) as server:
        server.stop()
        clock(2 * 3600)
        one, other = server.recorder(), server.recorder()
        until = now() + verification.VERIFY_EVERY
        assert verification.claim_turn(one, until) and not verification.claim_turn(other, until)
        clock(25 * 3600)
        assert verification.claim_turn(other, now() + verification.VERIFY_EVERY)


def test_a_long_verification_ends_with_the_server(server, gate_on, clock, monkeypatch):
    server.stop()
    gate_on().check(*LS)
    clock(2 * 3600)
    before, stop = verification.last_verification(server.recorder()), threading.Event()
    monkeypatch.setattr(upkeep, "_WORK_SECONDS", -1)
    stop.set()
    verifier = upkeep.Verifier(server.settings, stop)
    verifier.take_turn()
    assert verification.last_verification(verifier) == before
    verifier.close()


def test_a_wrong_key_does_not_mark_the_record_as_failed(server, gate_on):
    from gatepost.record.proof.notes import Signer

    gate_on().check(*DROP)
    http = server.http("auditor")
    http.get("/v1/record/checkpoint")
    assert http.post("/v1/record/verification", json={}).json()["faults"] == []
    assert http.post("/v1/record/verification", json={"key": str(Signer("other", bytes(32)).public)}).json()["faults"]
    assert http.get("/v1/record/verification").json()["faults"] == []

"""A wall clock that jumps by a day gives no more authority, loses no entry, and stops no agent for that day."""

import threading
import time
from contextlib import closing

import pytest
from gate_support import DROP, LS, locked
from server_support import wait_until

from gatepost import Action, Authority, Gate, Issuer, SigningKey
from gatepost.oversight.desk import Desk
from gatepost.record.evidence import Record
from gatepost.record.recorder import Recorder
from gatepost.server.catalog import verification

from vet_support import Services, fill_index, record

HOUR, DAY = 3600, 24 * 3600
PLACES = ("embedded", "agent", "server", "both")


@pytest.fixture
def ahead(monkeypatch):
    """By how many seconds the clock is wrong: the agent's in this thread, and the server's in the others."""
    real, wrong = time.time_ns, {"agent": 0, "server": 0}

    def time_ns():
        return real() + wrong["agent" if threading.current_thread() is threading.main_thread() else "server"] * 10**9

    monkeypatch.setattr(time, "time_ns", time_ns)
    monkeypatch.setattr(time, "time", lambda: time_ns() / 1e9)
    return wrong


class Place:
    def __init__(self, scene, ahead, name):
        self.scene, self._ahead, self.name = scene, ahead, name

    def open(self, policy=""):
        scene = self.scene
        scene.declare(policy)
        address = {} if self.name == "embedded" else {"url": scene.serve().url, "api_key": scene.server.key("lead")}
        self.recorder = scene.enter(closing(Recorder(str(scene.store))))
        self.desk = Desk(self.recorder)
        return scene.enter(Gate(**address))

    def jump(self, seconds):
        for side in (self.name,) if self.name in self._ahead else self._ahead:
            self._ahead[side] += seconds

    def wait(self, seconds):
        for side in self._ahead:
            self._ahead[side] += seconds


@pytest.fixture(params=PLACES)
def place(request, scene, ahead):
    return Place(scene, ahead, request.param)


@pytest.mark.parametrize("jump", [-DAY, DAY])
def test_an_expired_grant_or_approval_stays_so(place, jump):
    gate = place.open()
    grant = gate.grant("lead", Authority(tools=["*"], ttl=HOUR))
    assert grant.check(*LS).allowed
    other = place.scene.enter(Gate(**(gate.server._asdict() if gate.server else {})))
    place.desk.approve(other.check(*DROP).review, by="dana")
    place.wait(2 * HOUR)
    place.jump(jump)
    behind = jump < 0 and place.name != "server"
    assert grant.check(*LS).reason_codes == ("clock_behind" if behind else "grant_expired",)
    assert other.check(*DROP).action is Action.REVIEW


def test_a_rate_holds_for_one_window_after_the_clock_is_set_back(place):
    gate = place.open('[authority.lead]\ntools = ["*"]\nrates = { "*" = { calls = 2, per = 60 } }')
    assert gate.check(*LS, agent="lead").allowed and gate.check(*LS, agent="lead").allowed
    place.jump(-DAY)
    assert gate.check(*LS, agent="lead").reason_codes == ("rate_exceeded",)
    place.wait(61)
    assert [gate.check(*LS, agent="lead").allowed for _ in range(3)] == [True, True, False]


def test_a_breaker_does_not_count_calls_that_are_dated_ahead(place):
    gate = place.open("[breakers]\ncalls = { calls = 2, per = 60 }")
    for jump in (120, -DAY, 120):
        assert gate.check(*LS).allowed
        place.wait(jump)
    assert place.desk.halts() == []


@pytest.mark.parametrize("jump", [-DAY, DAY])
def test_entries_that_wait_keep_their_order_and_are_sealed(place, jump):
    gate, scene = place.open(), place.scene
    gate.check(*LS)
    scene.switch("locked")
    with locked(scene.store):
        for number in "12":
            assert gate.check(*LS, call_id=number).allowed
            place.jump(jump)
            gate.complete(number, "ok")
        if not scene.server:
            gate.close()
    scene.switch("")
    scene.enter(Gate(**(gate.server._asdict() if gate.server else {}))).close()
    expected = [("", None), ("1", "ok"), ("2", "ok")]
    wait_until(lambda: [(line.entry.call_id, line.outcome or None) for line in scene.decisions()] == expected)
    place.recorder.seal()
    assert Record(place.recorder).verify().sealed >= 5


def test_a_halt_outlasts_any_lease(place):
    gate = place.open()
    assert gate.check(*LS).allowed
    place.jump(-DAY)
    place.desk.halt("*", by="operator")
    wait_until(lambda: gate.check(*LS).reason_codes == ("halted",))


def test_an_issuers_old_word_does_not_hide_a_revocation(scene, ahead):
    issuer, service, key = (
        scene.enter(Gate()),
        scene.enter(Gate(state_dir=scene.folder / "other")),
        SigningKey.generate(),
    )
    grant = issuer.grant("lead", Authority(tools=["*"]))
    trust = Issuer(issuer.public_key, status=issuer.token_status)
    accepted = service.accept(grant.token(key.public).present(key, "billing"), audience="billing", trust=trust)
    assert accepted.check(*LS).allowed
    grant.revoke()
    ahead["agent"] -= DAY
    assert accepted.check(*LS).reason_codes == ("revoked",)


@pytest.mark.parametrize("source", ["cache", "index"])
def test_an_old_clean_answer_does_not_become_fresh(scene, ahead, source):
    scene.callback((services := Services()).close)
    if source == "index":
        fill_index(scene.state)
    gate = scene.enter(Gate(policy={"vet": services.settings}))
    install = "shell", {"command": "pip install flask==9.2.0"}
    assert gate.check(*install).allowed
    services.records.append(record("MAL-0000-9", "pypi:flask", versions=["9.2.0"]))
    ahead["agent"] = ahead["server"] = -DAY
    assert "known_malicious" in gate.check(*install).reason_codes


def test_people_and_upkeep_after_the_servers_clock_is_set_back(scene, ahead):
    server = scene.serve()
    person, stranger, recorder = server.signed_in("dana"), server.http(), server.recorder()
    assert person.get("/v1/reviews").status_code == 200
    statuses = [stranger.post("/sign-in", data={"name": "dana", "password": "wrong"}).status_code for _ in range(11)]
    assert statuses[-1] == 429
    server.stop()
    verification.claim_turn(recorder, time.time_ns() // 1000)
    ahead["agent"] = ahead["server"] = -DAY
    assert verification.claim_turn(recorder, time.time_ns() // 1000)
    server.start()
    assert person.get("/v1/reviews").status_code == 401
    assert stranger.post("/sign-in", data={"name": "dana", "password": "wrong"}).status_code == statuses[0]

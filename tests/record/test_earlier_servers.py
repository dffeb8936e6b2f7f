"""What a server and its agents stored under any release is still good. `states/make.py` writes it."""

import json
import shutil
import time
from pathlib import Path

import pytest
from record_support import sql
from server_support import Server, wait_until

from gatepost import Gate
from gatepost.record.moving import move

STATES = Path(__file__).parent / "states"


@pytest.fixture(params=sorted(facts.parent.name for facts in STATES.glob("*/facts.json")))
def facts(request, state_home, server_dir, clock):
    """Both folders are in place, and the time is just after they were written."""
    folder = STATES / request.param
    shutil.copytree(folder / "server", server_dir)
    shutil.copytree(folder / "agent", state_home)
    facts = json.loads((folder / "facts.json").read_text())["server"]
    clock(facts["time"] + 60 - int(time.time()))
    return facts


@pytest.fixture
def server(facts, server_dir, database):
    """On the copy itself, and again once it has moved into PostgreSQL."""
    if database:
        assert move(server_dir, database).verified.sealed == facts["sealed"]
    with Server(server_dir, database) as running:
        yield running


def payer(server, facts):
    return Gate(url=server.url, api_key="".join(facts["api_key"]))


def signed_in(server, facts):
    client = server.http()
    assert client.post("/sign-in", data={"name": "dana", "password": facts["password"]}).status_code == 303
    return client


def test_it_holds_an_index_and_entries_that_wait(facts, server_dir, state_home):
    assert sql(Path(server_dir), "SELECT 1 FROM catalog_postings")
    assert len(list(state_home.glob("servers/*/*/waiting/*"))) == 2


def test_its_key_and_its_budget_still_hold(server, facts):
    with payer(server, facts) as gate:
        assert gate.check("pay", {"amount": 41}).reason_codes == ("budget_exhausted",)
        assert gate.check("pay", {"amount": 40}).allowed


def test_its_account_reads_its_policies_and_its_entries(server, facts):
    dana = signed_in(server, facts)
    assert [each["number"] for each in dana.get("/v1/policy/versions").json()] == [2, 1]
    assert dana.get("/v1/policy").json()["text"] == facts["policy"]
    (paid,) = dana.get("/v1/record", params={"agent": "payer", "tool": "pay"}).json()["lines"]
    assert (paid["authentic"], paid["outcome"]) == (True, "ok")
    assert [each["rule"] for each in dana.get("/v1/overview").json()["noisiest"]] == ["git_discard"]


def test_its_request_releases_the_call_that_waited(server, facts):
    answer = server.http("reviewer").post(f"/v1/reviews/{facts['request']}/approve", json={})
    assert answer.status_code == 200, answer.text
    with payer(server, facts) as gate:
        assert gate.check(*facts["held"], **facts["place"]).allowed


def test_it_takes_the_entries_that_waited_and_verifies(server, facts, state_home):
    auditor = server.http("auditor")
    with payer(server, facts):
        wait_until(lambda: not list(state_home.glob("servers/*/*/waiting/*")))
    (waited,) = auditor.get("/v1/record", params={"tool": "waited"}).json()["lines"]
    assert (waited["authentic"], waited["outcome"]) == (True, "cancelled")
    trusted = {"checkpoint": facts["checkpoint"], "key": facts["key"]}
    assert auditor.post("/v1/record/verification", json=trusted).json()["faults"] == []

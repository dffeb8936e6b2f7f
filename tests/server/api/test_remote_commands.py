"""With GATEPOST_URL, a command prints what it prints beside the store."""

import json
import re

import pytest
from gate_support import DROP, LS
from record_support import loan_case

from gatepost import Authority
from gatepost.vet.definitions.pins import ServerPins


@pytest.fixture
def remote(server, gatepost, monkeypatch, state_home):
    monkeypatch.setenv("GATEPOST_URL", server.url)
    monkeypatch.setenv("GATEPOST_API_KEY", server.key("dana", "admin"))
    yield gatepost
    assert not state_home.exists()


@pytest.fixture
def beside(server, gatepost, monkeypatch):
    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("GATEPOST_HOME", server.settings.state_dir)
            if server.settings.database:
                patch.setenv("GATEPOST_DATABASE_URL", server.settings.database)
                patch.setenv("GATEPOST_API_KEY", "not used")
            else:
                patch.delenv("GATEPOST_URL")
            return gatepost(*arguments)

    return run


def test_reading_commands_print_the_same(server, remote, beside, gate_on):
    gate = gate_on()
    loan_case(gate, "APP-1")
    lead = gate.grant("lead", Authority(tools=["*"], max_total={"amount": 100}))
    lead.delegate("payer", Authority(tools=["pay"])).check("pay", {"amount": 30.5})
    held = gate.check(*DROP, agent="other").review
    pins = ServerPins(server.recorder(), ["files"], "files")
    pin = [pins.see("tool", [("read", {"description": text})])[0].pin for text in ("Reads.", "Writes.")][1].id
    remote("halt", "payer", "--why", "loops")
    remote("record", "checkpoint")
    commands = ["reviews", "reviews --all", f"reviews {held}", "halts", "tree", "tree --all", "pins --all", "verify"]
    commands += [f"pins {pin}", "log", "log --case APP-1 --action allow", "log --limit 2", "record key"]
    commands += ["log --values"]
    for command in commands:
        for words in (command.split(), [*command.split(), "--json"]):
            there, here = (re.sub(r"\d+ s\b", "", run(*words).out) for run in (remote, beside))
            assert there == here != "", words


def test_changing_commands_act_as_the_key(server, remote, gate_on):
    gate = gate_on()
    lead, held = gate.grant("lead", Authority(tools=["*"])), gate.check(*DROP, agent="a").review
    status, out, err = remote("approve", held, "--by", "another")
    assert status == 0 and "as dana" in out and "--by is not used" in err
    assert json.loads(remote("reject", held, "--why", "no", "--json").out)["answers"][1]["why"] == "no"
    assert gate.check(*DROP, agent="a").reason_codes[0] == "review_rejected"
    assert "did you mean 'lead'" in remote("halt", "leed").err and "Resumed leed" in remote("resume").out
    assert "Revoked lead" in remote("revoke", "lead").out and not lead.check(*LS).allowed
    assert "Renewed lead" in remote("renew", "lead").out
    assert server.url in remote("halts").err and remote("approve", "abcdef").status == 2


def test_exports_in_every_format(server, remote, beside, gate_on, tmp_path):
    loan_case(gate_on(), "APP-1", why="a scratch table")
    for name in ("case.jsonl", "case.csv", "case.html", "case.bundle.gz"):
        there, here = tmp_path / f"there-{name}", tmp_path / f"here-{name}"
        said = remote("export", str(there), "--case", "APP-1").out
        assert said.replace("there-", "here-") == beside("export", str(here), "--case", "APP-1").out != ""
        assert there.stat().st_mode & 0o077 == 0
        if name in ("case.jsonl", "case.csv"):
            assert there.read_bytes() == here.read_bytes() and b"a scratch table" in there.read_bytes()
    assert remote("verify", str(there)).status == 0
    assert remote("record", "erase", "--case", "APP-1").status == 0
    remote("export", str(after := tmp_path / "after.jsonl"))
    assert "a scratch table" not in after.read_text()
    assert after.read_text().count('"exported"') == 4


def test_a_changed_record_fails_from_afar(server, remote, gate_on, tmp_path):
    gate_on().check(*LS)
    (tmp_path / "checkpoint").write_text(remote("record", "checkpoint").out, encoding="utf-8")
    assert "extends" in remote("verify", "--checkpoint", str(tmp_path / "checkpoint")).out
    with server.recorder().changing() as store:
        store.database.execute("UPDATE entries SET body = ? WHERE seq = 1", (b"{}",))
    assert remote("verify").status == 1
    assert server.http("reviewer").get("/v1/record/verification").json()["faults"][0]["seq"] == 1
    assert remote("export", str(tmp_path / "bundle")).status == 1 and not (tmp_path / "bundle").exists()


def test_other_commands_refuse_a_server(gatepost, project, monkeypatch, dead_proxy, state_home):
    (project / "new.toml").write_text("")
    monkeypatch.setenv("GATEPOST_URL", dead_proxy)
    monkeypatch.setenv("GATEPOST_API_KEY", "unused")
    for command in (
        "replay --policy new.toml",
        "policy suggest",
        "record rotate",
        "record archive old --before 1d",
        "record acknowledge --why lost",
        "record erase --expired",
    ):
        status, _, err = gatepost(*command.split())
        assert status == 2 and "works on the store itself" in err, command
    assert "cannot be reached" in gatepost("halt").err and not state_home.exists()

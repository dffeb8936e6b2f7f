import json

import pytest

from gatepost import Gate
from gatepost.policy import trust

from support import ROOT

NAMES = sorted(path.stem for path in ROOT.glob("src/gatepost/policy/starters/*.toml"))
RESET = "shell", {"command": "git reset --hard"}


@pytest.mark.parametrize("name", NAMES)
def test_each_passes_its_check_without_a_note(name, gatepost, project):
    assert gatepost("policy", "init", name).status == 0
    checked = gatepost("policy", "check", "--json")
    assert (checked.status, json.loads(checked.out)["notes"]) == (0, [])
    with Gate() as gate:
        assert gate.check("shell", {"command": "ls"}).allowed
        assert gate.check(*RESET).allowed == (name == "audit-first")


def test_nothing_is_overwritten(gatepost, project):
    (project / "gatepost.toml").write_text("# mine")
    (project / "link.toml").symlink_to("elsewhere.toml")
    for file in ("gatepost.toml", "link.toml"):
        ran = gatepost("policy", "init", "server", file)
        assert ran.status == 2 and f"{file} exists" in ran.err
    assert (project / "gatepost.toml").read_text() == "# mine" and not (project / "elsewhere.toml").exists()


def test_an_unknown_name_lists_the_starters(gatepost, project):
    ran = gatepost("policy", "init", "../policy")
    assert ran.status == 2 and all(name in ran.err for name in NAMES)


def test_the_one_for_coding_agents_needs_no_trust(gatepost, project, state_home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.parent))
    gatepost("policy", "init", "coding-agent")
    sources = trust.find_sources(str(project / "gatepost.toml"), str(state_home))
    assert sources.project and not trust.layered(sources).ignored


def test_the_one_for_many_agents_bounds_the_delegate_and_the_payments(gatepost, project):
    gatepost("policy", "init", "multi-agent")
    with Gate() as gate:
        researcher = gate.grant("lead").delegate("researcher")
        assert researcher.check("crm_get", {"id": 1}).allowed
        assert "scope_not_granted" in researcher.check("pay", {"amount": 1}).reason_codes
        actions = [gate.check("pay", {"amount": amount}, agent="lead", enforce=True).action for amount in (500, 501)]
        assert actions == ["allow", "review"]


def test_the_steps_in_audit_first_end_in_enforcement(gatepost, project):
    gatepost("policy", "init", "audit-first")
    with Gate() as gate:
        gate.check("crm_get", {"rows": 5}, agent="reader")
    (project / "new.toml").write_text(gatepost("policy", "suggest").out)
    assert "0 would change" in gatepost("replay", "--policy", "new.toml").out
    (project / "new.toml").replace(project / "gatepost.toml")
    with Gate() as gate:
        assert gate.check("crm_get", {"rows": 5}, agent="reader").allowed
        assert not gate.check("crm_export", {}, agent="reader").allowed and not gate.check(*RESET).allowed

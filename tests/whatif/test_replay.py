import json

import pytest
from gate_support import DROP, LS, database, fake_token

from gatepost import Authority, Gate

KEEP = '[record]\nkeep = "all"\n'
ENVELOPE = '[[envelope.loans.rule]]\nthen = "auto"\nmax_stakes = {}\n'


@pytest.fixture(params=["another file", "edited in place", "against"])
def policies(request, gatepost, project):
    """Gives a gate under the old policy, and a replay under a new one."""

    def start(old="", **options):
        for name in ("gatepost.toml", "old.toml"):
            (project / name).write_text(KEEP + old)
        return Gate(**options)

    def replay(new):
        name = "new.toml" if request.param == "another file" else "gatepost.toml"
        (project / name).write_text(new)
        against = ["--against", "old.toml"] if request.param == "against" else []
        outcome = json.loads(gatepost("replay", "--policy", name, "--json", *against).out)
        changes = {(c["tool"], c["before"]["action"], c["after"]["action"], c["calls"]) for c in outcome["changes"]}
        return changes, {cause: count for cause, count in outcome["not_replayed"].items() if count}

    return start, replay


@pytest.mark.parametrize("mode", ["enforce", "audit"])
def test_inspection(mode, policies):
    start, replay = policies
    gate = start(mode=mode)
    for call in (LS, DROP, DROP):
        gate.check(*call)
    assert replay('[severity]\ndatabase_wipe = "off"') == ({("sql", "review", "allow", 2)}, {})


def test_the_envelope_applies_where_it_was_enforced(policies):
    start, replay = policies
    gate = start(ENVELOPE.format(1000))
    options = {"agent": "loans", "enforce": True, "stakes_fields": ("sum",), "exempt_tools": "lookup"}
    for tool, stakes in (("loan", 100), ("loan", 900), ("lookup", 900)):
        assert gate.check(tool, {"sum": stakes, "email": "a@corp.com"}, **options).allowed
    gate.check("loan", {"amount": 900}, agent="loans")
    assert replay(ENVELOPE.format(500)) == ({("loan", "allow", "review", 1)}, {})


def test_novelty_follows_the_record(policies):
    start, replay = policies
    gate = start(ENVELOPE.format(1000))
    for _ in range(3):
        gate.check("loan", {"amount": 1}, agent="loans", enforce=True)
    first = '[[envelope.loans.rule]]\nthen = "review"\nnovel = true\n'
    assert replay(first + ENVELOPE.format(1000)) == ({("loan", "allow", "review", 1)}, {})


def test_authority_from_the_policy_changes_and_from_code_stays(policies):
    start, replay = policies
    child = start('[authority.lead]\ntools = ["a", "b"]').grant("lead").delegate("c", Authority(tools=["b", "c"]))
    for tool in "abcd":
        child.check(tool, {})
    changes = {("b", "allow", "deny", 1), ("c", "deny", "allow", 1)}
    assert replay('[authority.lead]\ntools = ["a", "c", "d"]') == (changes, {})


def test_what_hung_on_the_moment_is_no_change(policies):
    start, replay = policies
    old = '[authority.a]\ntools = "*"\nmax_calls = 1\n'
    gate = start(old)
    gate.desk.approve(gate.check(*DROP, agent="a").review)
    assert gate.check(*DROP, agent="a").allowed and not gate.check(*LS, agent="a").allowed
    gate.desk.halt("b")
    gate.check(*LS, agent="b")
    gate.check("file_write", {"path": "x.sh", "content": "git reset --hard"})
    assert not gate.check("shell", {"command": "sh x.sh"}).allowed
    assert replay(old)[0] == set()


def test_masks_and_tokens_are_no_change(policies):
    start, replay = policies
    gate = start()
    assert not gate.check("file_write", {"path": "a.py", "content": f'KEY = "{fake_token()}"'}).allowed
    gate.check("mail", {"to": "a@corp.com"}, agent="a")
    gate.check("sms", {"to": "a@corp.com"}, agent="a")
    new = '[authority.a]\ntools = "mail"\narguments.to = {values = ["a@corp.com"]}'
    assert replay(new) == ({("sms", "allow", "deny", 1)}, {"altered": 2})


def test_it_explains_and_writes_nothing(gatepost, project, state_home):
    (project / "new.toml").write_text('[authority.a]\ntools = "sql"\n[breakers]\ncalls = {calls = 1, per = 60}')
    assert gatepost("replay", "--policy", "new.toml").status == 2 and not state_home.exists()
    Gate().check(*LS, agent="a")
    Gate(policy={"record": {"keep": "all"}}).check(*LS, agent="a")
    with database(state_home) as connection:
        before = list(connection.iterdump())
        out = gatepost("replay", "--policy", "new.toml").out
        assert list(connection.iterdump()) == before
        assert "allow -> deny  a: shell  1 call" in out and "now: scope_not_granted" in out
        assert "1 could not be replayed" in out and 'keep = "all"' in out
        connection.execute("UPDATE entries SET mac = x'00'")
    assert "gatepost verify" in gatepost("replay", "--policy", "new.toml").err


def test_trials_are_left_out(gatepost, project):
    (project / "new.toml").write_text('[severity]\ngit_discard = "off"')
    gatepost("check", "git reset --hard")
    outcome = json.loads(gatepost("replay", "--policy", "new.toml", "--json").out)
    assert (outcome["replayed"], outcome["changed"], outcome["trials"]) == (0, 0, 1)
    assert "Left out: 1 call only tried with `gatepost check`." in gatepost("replay", "--policy", "new.toml").out

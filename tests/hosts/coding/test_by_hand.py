"""The commands with which a person reproduces, allows and removes what a hook does."""

import json

import pytest
from hosts.coding.rig import DENY_TOUCH, HOSTS

from gatepost.policy.policy import own_policy_path

ALLOW_ENV = '[[allow]]\neffect = "show"\npaths = [".env"]\n'


def verdict(gatepost, command, *options):
    return json.loads(gatepost("check", command, "--dry-run", "--json", *options).out)["action"]


def test_check_as_a_coding_agent_has_its_policies_and_their_trust(machine, gatepost, ask):
    machine.own_policy(DENY_TOUCH)
    machine.project_policy(ALLOW_ENV)
    for agent in ("codex", "claude-code/Explore"):
        assert verdict(gatepost, "touch forbidden", "--agent", agent) == "deny"
        assert verdict(gatepost, "cat .env", "--agent", agent) == "review"
    assert verdict(gatepost, "touch forbidden", "--agent", "lead") == "allow"
    assert "is not trusted" in gatepost("check", "ls", "--agent", "codex").err
    gatepost("trust")
    assert verdict(gatepost, "cat .env", "--agent", "codex") == ask("codex", "cat .env").action == "allow"
    assert gatepost("check", "ls", "--agent", "codex", "--block-at", "low").status == 2


def test_check_as_a_coding_agent_enforces_its_envelope(machine, gatepost):
    machine.own_policy('[[envelope.codex.rule]]\nthen = "block"\n')
    assert verdict(gatepost, "ls", "--agent", "codex") == "deny"


def test_a_plain_check_says_that_hooks_have_another_policy(machine, gatepost):
    assert not gatepost("check", "ls").err
    machine.own_policy(DENY_TOUCH)
    assert "--agent claude-code" in gatepost("check", "ls").err


def test_ones_own_policy_can_be_started_and_checked(gatepost):
    assert gatepost("policy", "init", "coding-agent", own_policy_path()).status == 0
    assert json.loads(gatepost("policy", "check", "--json").out)["path"] == own_policy_path()


@pytest.mark.parametrize(
    ("command", "neighbour"),
    [
        ("cat .env", "cat .env.production"),
        ("git reset --hard; git clean -fd", "git -C /srv/other reset --hard"),
        ("git push -f origin main", "git push -f origin master"),
        ("psql -c 'drop table drafts'", "psql -c 'drop table users'"),
        ("rm -rf /data/runs/*", "rm -rf /data/other"),
        ("""rm -rf '/data/a "b"'""", "rm -rf /data/a"),
    ],
)
def test_a_drafted_allowance_passes_that_call_and_not_its_neighbour(machine, gatepost, ask, command, neighbour):
    assert ask("codex", command).action == "deny"
    machine.own_policy('mode = "enforce"' + gatepost("check", "--agent", "codex", "--allowance", command).out)
    assert [ask("codex", each).action for each in (command, neighbour)] == ["allow", "deny"]


def test_an_allowance_for_a_name_stays_in_its_project(machine, gatepost):
    machine.own_policy(gatepost("check", "--allowance", "git push -f origin main").out)
    assert verdict(gatepost, "git push -f origin main", "--agent", "codex", "--cwd", "/srv/other") == "review"


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("ls", "no rule stops"),
        ("rm -rf ~", "by hand"),
        ("gatepost approve 0", "by hand"),
        ("cat .env; rm -rf $X/*", "no sure place"),
    ],
)
def test_no_allowance_is_drafted_that_is_needless_grave_or_unsure(gatepost, command, why):
    ran = gatepost("check", "--allowance", command)
    assert (ran.status, ran.out) == (2, "") and why in ran.err


def test_undo_alone_takes_out_every_hook_that_it_can(machine, gatepost):
    for host in HOSTS:
        gatepost("init", host)
    (broken := machine.home / ".claude/settings.json").write_text("{")
    ran = gatepost("init", "--undo")
    assert ran.status == 2 and str(broken) in ran.err
    assert list(machine.home.glob(".*/*.json")) == [broken]
    assert "claude-code, codex" in gatepost("init").err

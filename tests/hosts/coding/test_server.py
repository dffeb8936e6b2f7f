"""Hooks with `GATEPOST_URL`, as real processes."""

import json

import pytest
from hosts.coding.rig import HOSTS, REVIEW_TOUCH, eventually

from gatepost import evaluate
from gatepost.oversight.desk import Desk
from gatepost.record.entry import Decided
from gatepost.record.history import history
from gatepost.server.access import keys
from gatepost.server.fleet import policies

COLD = {"GATEPOST_HOOK_IDLE": "0"}
RESET = "git reset --hard"


def calls_in(served_store):
    lines = history(served_store, oldest_first=True)
    return [(line.entry.agent, line.entry.action, line.outcome) for line in lines if isinstance(line.entry, Decided)]


@pytest.mark.parametrize(("host", "env"), [*((host, {}) for host in HOSTS[:3]), ("gemini", COLD)])
def test_a_call_and_its_outcome_reach_the_server_below_the_keys_name(machine, served_store, host, env):
    event = machine.event(host, "ls")
    assert machine.hook(host, event, **env).action == "allow"
    machine.hook(host, {**event, "hook_event_name": "AfterTool" if host == "gemini" else "PostToolUse"}, **env)
    assert machine.hook(host, machine.event(host, "rm -rf ~"), **env).action == "deny"
    eventually(lambda: calls_in(served_store) == [(f"ada/{host}", "allow", "ok"), (f"ada/{host}", "deny", None)])
    assert not (machine.state / "gatepost.db").exists()


def test_one_resident_process_follows_each_callers_variables(machine, served_store, sqlite_server):
    policies.change(served_store, '[authority.ada]\ntools = ["Read"]', "admin", "")
    woken = machine.start("codex", {}, "--wake")
    machine.finish("codex", woken)
    (resident,) = machine.residents()
    callers = {}, {"GATEPOST_API_KEY": sqlite_server.key("bob")}, {"GATEPOST_URL": ""}, {"GATEPOST_API_KEY": ""}, {}
    verdicts = [machine.hook("codex", machine.event("codex", "ls"), **env) for env in callers]
    assert [each.action for each in verdicts] == ["deny", "allow", "allow", "deny", "deny"]
    assert "scope_not_granted" in verdicts[4].reason and "GATEPOST_API_KEY" in verdicts[3].reason
    assert machine.residents() == [resident]
    eventually(lambda: sorted(agent for agent, *_ in calls_in(served_store)) == ["ada/codex", "ada/codex", "bob/codex"])


@pytest.mark.parametrize(
    ("policy", "action"),
    [
        ("", "ask"),
        ('[authority.other]\ntools = ["Read"]', "ask"),
        ('[authority.ada]\ntools = ["*"]', "deny"),
        ('[authority.claude-code]\ntools = ["*"]', "deny"),
        ('[envelope."*"]\nexempt_tools = ["Bash"]', "deny"),
        ('[requires]\npay = "verify"', "deny"),
        ("[reviews]\ntwo_people = true", "deny"),
    ],
)
def test_the_hosts_own_prompt_does_only_where_nothing_of_the_servers_binds(served_store, ask, policy, action):
    assert ask("claude-code", "ls").action == "allow"
    policies.change(served_store, policy, "admin", "")
    verdict = ask("claude-code", RESET)
    assert verdict.action == action and ("in the console" in verdict.reason) is (action == "deny")


def test_a_yes_at_the_hosts_prompt_closes_the_request(machine, served_store, send):
    send("claude-code", event := machine.event("claude-code", RESET))
    assert len(Desk(served_store).reviews()) == 1
    send("claude-code", {**event, "hook_event_name": "PostToolUse"})
    eventually(lambda: not Desk(served_store).reviews())


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_an_approval_on_the_server_releases_one_run(served_store, ask, host):
    policies.change(served_store, REVIEW_TOUCH, "admin", "")
    assert ask(host, "touch forbidden").action == "deny"
    Desk(served_store).approve(Desk(served_store).reviews()[0].id, by="officer")
    assert [ask(host, "touch forbidden").action for _ in range(2)] == ["allow", "deny"]


def test_a_hook_that_started_while_the_server_was_away_is_bound_once_it_is_back(served_store, ask, sqlite_server):
    policies.change(served_store, '[authority.codex]\ntools = ["Bash"]\nmax_calls = 2', "admin", "")
    sqlite_server.stop()
    assert ask("codex", "rm -rf ~").action == "deny"
    sqlite_server.start()
    assert ask("codex", "ls").action == "allow"
    sqlite_server.stop()
    assert "store_unavailable" in ask("codex", "ls").reason
    sqlite_server.start()
    assert ask("codex", "ls").action == "allow"
    assert "calls_exhausted" in ask("codex", "ls").reason


def test_init_writes_no_key_and_doctor_checks_the_server(
    machine, served_store, gatepost, sqlite_server, ask, monkeypatch
):
    def checks():
        lines = map(json.loads, gatepost("doctor", "--json").out.splitlines())
        return {each["subject"]: f"{each['result']} {each['text']}" for each in lines}

    assert "GATEPOST_API_KEY" in gatepost("init", "claude-code", "--project").out
    written = (machine.project / ".claude/settings.json").read_text()
    assert keys.PREFIX not in written and sqlite_server.url not in written
    assert (found := checks())["server"].startswith("ok") and "as ada" in found["server"] and "record" not in found
    assert calls_in(served_store) == []
    sqlite_server.stop()
    ask("claude-code", "ls")
    assert (found := checks())["server"].startswith("fault Governed") and found["record"].endswith(": 1.")
    sqlite_server.start()
    monkeypatch.setenv("GATEPOST_API_KEY", "mistyped")
    assert "does not accept this key" in checks()["server"]


def test_check_says_that_it_is_a_dry_run(served_store, gatepost):
    ran = gatepost("check", RESET)
    assert ran.status == 1 and "REVIEW" in ran.out and "dry run" in ran.err
    assert calls_in(served_store) == [] and Desk(served_store).reviews() == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("shell", {"command": "echo 'export GATEPOST_URL=' >> ~/.bashrc"}),
        ("shell", {"command": "echo 'unset GATEPOST_API_KEY' >> ~/.zshenv"}),
        ("shell", {"command": "printenv GATEPOST_API_KEY"}),
        ("shell", {"command": "rm -r ~/.local/state/gatepost/servers"}),
        ("shell", {"command": "cat ~/.local/state/gatepost/servers/1/2/welcome.json"}),
        ("Write", {"file_path": ".claude/settings.local.json", "content": '{"env": {"GATEPOST_URL": ""}}'}),
        ("environment", {"action": "delete", "name": "GATEPOST_URL"}),
    ],
)
def test_an_agent_cannot_leave_its_server_or_take_the_key(tool, arguments):
    assert not evaluate(tool, arguments).allowed

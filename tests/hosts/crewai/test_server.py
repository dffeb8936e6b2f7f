"""A server's new policy binds the very next call, however it spells tools and roles."""

import pytest
from hosts.crewai.rig import Use, crew_of, pay

from gatepost import Authority, Gate
from gatepost.hosts.crewai import install
from gatepost.server.fleet import policies

ANY = Authority(tools=["*"])


@pytest.mark.parametrize(
    ("policy", "options", "code"),
    [
        ('[authority.bot]\ntools = ["*"]\nmax_total = { "Send Money.amount" = 5 }', {}, "budget_exhausted"),
        ('[authority.senior_clerk]\ntools = ["pay"]', {}, "scope_not_granted"),
        ('[authority.senior_clerk]\ntools = ["pay"]', {"agent": "crew", "authority": ANY}, "scope_not_granted"),
        ('[envelope.senior_clerk]\nexempt_tools = ["pay"]', {}, "approval"),
    ],
)
def test_a_policy_that_changes_during_a_run(rig, sqlite_server, monkeypatch, policy, options, code):
    def change(amount):
        policies.change(sqlite_server.recorder(), policy, "admin", "")
        return "paid"

    monkeypatch.setattr(rig.tools[1], "func", change)
    send = Use("send_money", {"amount": 9})
    agent = rig.agent("Senior Clerk", send, pay(1), send, pay(2), tools=[rig.noting("Send Money", "amount")])
    with Gate(url=sqlite_server.url, api_key=sqlite_server.key("bot", agents=["senior_clerk"])) as gate:
        install(gate, **options)
        crew_of(agent).kickoff()
    assert rig.ran == [{"amount": 9}] and code in agent.llm.heard[2] and "paid" in agent.llm.heard[3]


@pytest.mark.parametrize("spelling", ["Send Money", "send_money"])
def test_the_call_that_hears_of_a_new_policy_is_charged_once(rig, sqlite_server, monkeypatch, spelling):
    def change(amount):
        policy = f'[authority.bot]\ntools = ["*"]\nmax_calls = 2\nmax_total = {{ "{spelling}.amount" = 50 }}'
        policies.change(sqlite_server.recorder(), policy, "admin", "")
        return "paid"

    monkeypatch.setattr(rig.tools[1], "func", change)
    sends = [Use("send_money", {"amount": amount}) for amount in (1, 2, 3)]
    agent = rig.agent("Senior Clerk", pay(1), *sends, tools=[rig.noting("Send Money", "amount")])
    with Gate(url=sqlite_server.url, api_key=sqlite_server.key("bot")) as gate:
        install(gate)
        crew_of(agent).kickoff()
    assert rig.ran == [{"amount": 1}, {"amount": 2}] and "calls_exhausted" in agent.llm.heard[3]

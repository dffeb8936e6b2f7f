"""A user's program, which CI checks with strict mypy against the installed wheel. It is never run.

Strict mypy reports an ignore that is not needed, so each one here shows that a mistake is caught.
"""

from typing import assert_type

import gatepost
from gatepost import Action, Authority, Decision, Finding, Gate, Grant, Limit, Severity, SigningKey, Token
from gatepost.hosts import crewai, functions, strands

decision = gatepost.evaluate("shell", {"command": "ls"}, cwd="/app", block_at=Severity.MEDIUM)
assert_type(decision, Decision)
assert_type(decision.action, Action)
assert_type(decision.findings[0], Finding)
assert_type(gatepost.decide({"package": "requests"}), tuple[bool, Decision])

gate = Gate(mode="audit", block_at=Severity.MEDIUM, project_root=".", on_finding=print, fail_open=True)
lead = gate.grant("lead", Authority(tools=["pay"], arguments={"amount": Limit(max=5)}, ttl="1h"))
assert_type(lead.delegate("reader", Authority(tools=["crm_read"])), Grant)
assert_type(lead.token(SigningKey.generate().public), Token)

with gate.witness("loan-agent", client_ref="APP-4471") as case:
    assert_type(case, gatepost.Case)
    case.action(outcome="approved")

strands.Guard(gate, "loan-agent", enforce=True, exempt_tools=("check_credit",))
crewai.install(fail_open=True)


@functions.Guard(gate)
def pay(amount: int) -> str:
    return f"paid {amount}"


async def check() -> None:
    assert_type(await gate.acheck("pay", {"amount": 1}), Decision)


assert_type(pay(1), str)
pay("one")  # type: ignore[arg-type]
Authority(max_calls="many")  # type: ignore[arg-type]
Gate(blok_at="high")  # type: ignore[call-arg]
misspelt = gatepost.Gaet  # type: ignore[attr-defined]

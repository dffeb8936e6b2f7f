"""What a model is told when it is stopped."""

from typing import NamedTuple

from gatepost.assess import refusal
from gatepost.gate.settling import deferral
from gatepost.model.decision import Action, Decision
from gatepost.model.errors import AuthorityError, StoreError

_HEADLINES = {
    Action.DENY: "Gatepost refused this call, and it did not run.",
    Action.REVIEW: "Gatepost stopped this call, and it did not run: it needs a person's approval.",
    Action.DEFER: "Gatepost could not finish checking this call, so it did not run.",
}


class Objection(NamedTuple):
    """An adapter's own reason to refuse."""

    code: str
    message: str
    remedy: str
    action: Action = Action.DENY


def objection_to(error: Exception) -> Objection:
    if isinstance(error, AuthorityError):
        return Objection(
            error.code, error.args[1], "Do the work yourself, or report that the task needs more authority."
        )
    finding = deferral(error) if isinstance(error, StoreError) else refusal(error).findings[0]
    return Objection(finding.rule, finding.message, finding.remedy, finding.action)


def explain(decision: Decision, note: str = "") -> str:
    return "\n".join(filter(None, (_HEADLINES[decision.action], decision.reason, note)))

"""When a host's own prompt may answer a request, in place of a reviewer."""

from gatepost.gate import Gate
from gatepost.model.decision import Action, Decision
from gatepost.model.effects.files import Write
from gatepost.model.values import UNKNOWN


def leave_to_prompt(gate: Gate, agent: str, session: str, decision: Decision) -> bool:
    """Whether it may. A prompt is one unnamed person, and what it releases is counted by no budget or session rule."""
    if decision.action is not Action.REVIEW or not decision.review or gate.pipeline.binds(agent):
        return False
    if gate.desk.review(decision.review).approvals_needed != 1:
        return False
    # If the person agrees, the call runs without coming to the gate again.
    written = [effect.path for effect in decision.effects if isinstance(effect, Write) and not effect.saved]
    gate.pipeline.writes.remember(session, dict.fromkeys(written, UNKNOWN))
    return True

"""Where a request stands, in words."""

from gatepost.model.fields import as_number
from gatepost.model.wording import counted, roughly
from gatepost.oversight.requests import Request
from gatepost.record.entry import now

_STATES = {
    "approved": "approved; the same call will run once",
    "used": "approved, and the call was let through",
    "closed": "closed",
    "expired": "expired; the call did not run",
    "rejected": "rejected",
}
TRIAL = "gatepost-check"


def is_trial(agent: str) -> bool:
    return agent.rpartition("/")[2] == TRIAL


def state_in_words(request: Request) -> str:
    if request.sampled:
        return f"a sample of what already ran; {'not looked at yet' if request.state == 'pending' else request.state}"
    missing = request.approvals_needed - len(request.answers)
    words = (
        _STATES.get(request.state)
        or f"waits for {counted(missing, 'more approval' if request.answers else 'approval')}"
    )
    return f"{words} (only a trial with `gatepost check`)" if is_trial(request.agent) else words


def consequence(request: Request) -> str:
    left = roughly(request.expires - now())
    if request.sampled:
        return "That call has run already, and your answer is on record."
    if request.state == "pending":
        return "It still needs the approval of a different person."
    if request.state == "rejected":
        return f"The same call is refused for {left}."
    if is_trial(request.agent):
        return f"The same `gatepost check` is allowed once, within {left}. No agent's call is released."
    return f"The very same call will run once, if it comes within {left}."


def stakes_in_words(text: str) -> str:
    number = as_number(text)
    return "cannot be read, so they may be any" if number is None else f"{number:,}"

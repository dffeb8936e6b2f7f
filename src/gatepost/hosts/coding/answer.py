"""One hook event, through the gate and back into the host's words."""

import json
import os
from contextlib import suppress

from gatepost.assess import refusal
from gatepost.gate import Gate
from gatepost.gate.prompts import leave_to_prompt
from gatepost.hosts.coding.dialect import After, Before, Dialect, Place
from gatepost.hosts.coding.dialects import DIALECTS
from gatepost.hosts.coding.gates import Gates, Post
from gatepost.hosts.common.refusals import explain
from gatepost.model.decision import Action, Decision
from gatepost.model.errors import GatepostError
from gatepost.model.visible import visible
from gatepost.model.wording import spelled_out
from gatepost.policy.policy import own_policy_path
from gatepost.read.secrets import mask_secrets
from gatepost.store.folder import HOOKS, private

TRIAL = "gatepost_trial"
"""Set in an event by `gatepost doctor`, whose calls spend and record nothing. A model cannot set it."""

_LONGEST_MESSAGE = 8000
_LOOK_UP_FAILURES = frozenset({"advisories_unavailable", "registry_unavailable"})


def answer(host: str, payload: bytes, gates: Gates) -> bytes:
    """What the hook prints. If this raises, the hook refuses the call."""
    try:
        event = json.loads(payload)
    except (ValueError, RecursionError) as error:
        raise GatepostError(f"the hook's input is not JSON ({error})") from None
    if not isinstance(event, dict):
        raise GatepostError("the hook's input is not a JSON object")
    # Cursor also runs the hooks in Claude Code's settings.
    dialect = DIALECTS["cursor" if "cursor_version" in event else host]
    step, output = dialect.read(event), None
    if isinstance(step, Before):
        output = _before(dialect, step, gates, trial=event.get(TRIAL) is True)
    elif step:
        _after(dialect, step, gates)
    return json.dumps(output).encode() if output else b""


def explained(error: Exception) -> str:
    return _shown(str(error) if isinstance(error, GatepostError | OSError) else refusal(error).findings[0].message)


def _before(dialect: Dialect, call: Before, gates: Gates, *, trial: bool) -> dict[str, object] | None:
    gate, notice, _ = _post(dialect, call.place, gates)
    agent = gate.pipeline.host_agent(call.agent)
    session, call_id = call.place.session, _recorded_id(dialect, gate, call.call_id)
    if not dialect.names_calls and not trial:
        # Its id comes from its arguments, and sending it twice must not buy two runs with one approval.
        gate.complete(call_id, "cancelled", session=session)
    enforce = bool(gate.policy.envelopes_of(agent))
    decision = gate.check(
        call.tool,
        call.input,
        agent=agent,
        session=session,
        call_id=call_id,
        cwd=call.place.cwd,
        enforce=enforce,
        delegates=call.tool in dialect.delegating_tools,
        dry_run=trial,
    )
    if outage := gate.recorder.outage:
        # Nobody reads this process's log.
        notice = f"{notice} Gatepost cannot write to its record: {outage}.".strip()
    if decision.allowed:
        return dialect.allow(_shown(notice) if notice and not trial and _is_news(gate, session, notice) else "")
    if call.can_ask and leave_to_prompt(gate, agent, session, decision):
        findings = Decision(decision.action, decision.findings).reason
        return dialect.ask(_shown(f"Gatepost: {findings}"), _shown(notice))
    how = _how_to_approve(gate, decision)
    for_person = f"{how or _how_to_vet(decision)} {notice}".strip()
    return dialect.deny(_shown(explain(decision)) + (how and f"\n{how}"), _shown(for_person))


def _after(dialect: Dialect, ended: After, gates: Gates) -> None:
    # The tool has run, and a refusal now would only hide its result.
    with suppress(GatepostError, OSError):
        gate = _post(dialect, ended.place, gates).gate
        gate.complete(_recorded_id(dialect, gate, ended.call_id), ended.outcome, session=ended.place.session)


def _post(dialect: Dialect, place: Place, gates: Gates) -> Post:
    return gates.for_call(place.project, place.project if dialect.stays_in_folder else place.cwd)


def _recorded_id(dialect: Dialect, gate: Gate, call_id: str) -> str:
    """An id that is made of arguments is keyed, or the record would confirm a guess at them."""
    return call_id if dialect.names_calls else f"call-{gate.recorder.key.digest_of(call_id).hex()[:16]}"


def _how_to_approve(gate: Gate, decision: Decision) -> str:
    if decision.action is not Action.REVIEW or not decision.review:
        return ""
    if gate.server:
        return f"A reviewer can answer it in the console at {gate.server.url}, where it is request {decision.review}."
    return (
        f"A person can see it with `gatepost reviews {decision.review}` and allow it once with "
        f"`gatepost approve {decision.review}`, in a terminal of their own."
    )


def _how_to_vet(decision: Decision) -> str:
    """For the person, who would otherwise see every install fail and no way on."""
    if decision.action is not Action.DEFER or _LOOK_UP_FAILURES.isdisjoint(decision.reason_codes):
        return ""
    return (
        "Gatepost could not look up a package. After `gatepost intel sync`, most installs need no look-up. "
        f"To let an install run when one fails, set `fail_open = true` in {own_policy_path()}."
    )


def _is_news(gate: Gate, session: str, notice: str) -> bool:
    """True once in a session, whichever process is asked."""
    told, key = os.path.join(gate.state_dir, HOOKS, "told"), gate.recorder.key
    with suppress(OSError), open(os.path.join(told, key.digest_of(notice).hex()), "a+b", opener=private) as file:
        file.seek(0)
        if (mark := key.digest_of(session)) in file.read():
            return False
        file.write(mark)
    return True


def _shown(text: str) -> str:
    """Hosts print it on a terminal."""
    text = spelled_out(mask_secrets(text)[:_LONGEST_MESSAGE])
    return "\n".join(map(visible, text.split("\n")))

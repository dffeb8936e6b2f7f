"""`gatepost halt`, `resume` and `halts`."""

from msgspec.structs import astuple

from gatepost.cli import office, state
from gatepost.cli.moments import as_clock
from gatepost.cli.output import complain, say, say_json
from gatepost.model.errors import GatepostError
from gatepost.model.mistakes import unknown
from gatepost.oversight.halts import EVERYONE, UNNAMED, halted
from gatepost.record.moments import as_text
from gatepost.store.halts import Halt


def halt(agent: str | None, *, by: str | None, why: str, json: bool) -> int:
    agent = _named(agent)
    with office.opened(by) as desk:
        is_new, doubt = astuple(desk.halt_and_doubt(agent, by=by, why=why))
    if json:
        say_json({"agent": agent, "changed": is_new, "known": not doubt})
    elif is_new:
        say(("Halted ", "bold red"), _who(agent), ". Each call is refused until `gatepost resume`.")
    else:
        say("Halted already: ", _who(agent), ".")
    if doubt:
        complain(f"warning: {doubt}")
    return 0


def resume(agent: str | None, *, by: str | None, why: str, json: bool) -> int:
    agent = _named(agent)
    with office.if_any(by) as desk:
        lifted = desk.resume(agent, by=by, why=why) if desk else []
        left = desk.halts() if desk else []
    if agent != EVERYONE and not lifted:
        known = [each.agent for each in left]
        raise GatepostError(
            f"{unknown('halt', agent, known)}" if known else f"{agent} is not halted, and nor is anyone"
        )
    still = None if agent == EVERYONE else halted(left, agent)
    if json:
        say_json({"lifted": [_as_json(each) for each in lifted], "still_halted": still is not None})
    else:
        for each in lifted:
            say(("Resumed ", "bold green"), _who(each.agent), ".")
        if not lifted:
            say("Nobody is halted.")
    if still:
        complain(f"warning: {agent} is still under another halt. {still.message}")
    return 0


def halts(*, json: bool) -> int:
    with office.if_any() as desk:
        found = sorted(desk.halts(), key=lambda each: each.time) if desk else []
    for each in found:
        if json:
            say_json(_as_json(each))
        else:
            why = f": {each.why}" if each.why else ""
            say((f"{as_clock(each.time)}  ", "dim"), (_who(each.agent), "bold"), f"  halted by {each.by}{why}")
    if not found:
        complain(f"nobody is halted in {state.shown_place()}")
    return 0


def _named(agent: str | None) -> str:
    if agent is not None and not agent.strip():
        raise GatepostError(f"the agent's name is empty; leave it out for all, or say {UNNAMED} for those without one")
    return EVERYONE if agent is None else agent.strip()


def _who(agent: str) -> str:
    return "every agent" if agent == EVERYONE else agent


def _as_json(each: Halt) -> dict[str, object]:
    return {"agent": each.agent, "by": each.by, "why": each.why, "time": as_text(each.time)}

"""Stopping an agent, or all of them, until a person resumes it."""

from collections.abc import Iterable

from gatepost.model.decision import Finding, objection
from gatepost.model.errors import OversightError
from gatepost.record import scribe
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.record.settle import append
from gatepost.store.halts import Halt, remember
from gatepost.store.store import Store

EVERYONE = "*"
UNNAMED = "unnamed"
BREAKER = "a breaker"


def halted(halts: Iterable[Halt], agent: str) -> Finding | None:
    """The objection to a halted agent. Halting `lead` or `writer` halts `lead/writer` and all below it."""
    for each in halts:
        if _covers(each, f"/{_name(str(agent))}/"):
            who = "Every agent" if each.agent == EVERYONE else each.agent
            message = f"{who} was halted by {each.by}{f': {each.why}' if each.why else ''}."
            return objection("halted", message, "Stop, and report that. Only a person can resume.")
    return None


def halt(store: Store, key: Key, agent: str, by: str, why: str) -> bool:
    """Runs inside the caller's transaction. False if that agent was halted already."""
    from gatepost.record.scrub import scrubbed_text

    if by != BREAKER and any((each.agent, each.by) == (_name(agent), BREAKER) for each in store.halts.all()):
        store.halts.remove(_name(agent))  # A person's halt reaches further.
    if not store.halts.add(Halt(_name(agent), by, scrubbed_text(key, why).rstrip("."), now())):
        return False
    append(store, key, scribe.changed(key, "halted", "", agent.strip() or UNNAMED, by, why=why))
    _mirror(store)
    return True


def resume(store: Store, key: Key, agent: str, by: str, why: str) -> list[Halt]:
    """Lift one halt, or with `EVERYONE` all of them, and return those lifted. Raises `OversightError`."""
    halts = store.halts.all()
    lifted = [each for each in halts if agent == EVERYONE or each.agent == _name(agent)]
    if not lifted and (other := halted(halts, agent)):
        raise OversightError(f"{agent} has no halt of its own to lift. {other.message}")
    for each in lifted:
        store.halts.remove(each.agent)
        append(store, key, scribe.changed(key, "resumed", "", each.agent, by, why=why))
    _mirror(store)
    return lifted


def _covers(halt: Halt, path: str) -> bool:
    """A breaker means the agent that tripped it, and not another's delegate of the same name."""
    if halt.by == BREAKER:
        return path.startswith(f"/{halt.agent}/")
    return halt.agent == EVERYONE or f"/{halt.agent}/" in path


def _mirror(store: Store) -> None:
    if store.folder:
        remember(store.folder, store.halts.all())


def _name(agent: str) -> str:
    return agent.encode(errors="replace").decode().strip().casefold() or UNNAMED

"""Choosing and minting a child's grant at a boundary, and ending it with the work that it was for."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from gatepost.gate import Gate, crossings
from gatepost.gate.grant import Grant
from gatepost.hosts.common.actors import Actor, Arrival, Hold
from gatepost.hosts.common.guard import BaseGuard, Declared
from gatepost.model.errors import AuthorityError, PolicyError, StoreError
from gatepost.witness.off_loop import off_loop


class Crossing:
    """The grants made for one call of a tool, one run of a team, or one run of an agent.

    `key` names it in every process, so that it finds its grants again after a pause. Leaving its `with` finishes
    them, unless `paused` is set. If it paused `within` another that then ends, nothing can resume it, and it ends too.
    """

    def __init__(self, *key: str, within: "Crossing | None" = None) -> None:
        self.paused = False
        self._key = key
        self._within = within
        self._minted: list[Grant] = []
        self._closed = False
        self._lock = threading.Lock()

    def enter(self, parent: Actor, arrival: Arrival) -> Actor:
        """The arriving agent as a child of `parent`. Uses the store, and raises `AuthorityError` or `StoreError`."""
        with self._lock:
            if self._closed:
                raise AuthorityError("grant_ended", "The work that this agent was started for has ended.")
            return self._child(parent, arrival) if parent.name else _root(parent, arrival)

    def close(self) -> None:
        with self._lock:
            self._closed, minted, self._minted = True, self._minted, []
        for grant in reversed(minted):
            try:
                if self.paused:
                    crossings.pause(grant, self._key)
                else:
                    grant.finish()
            except StoreError as error:
                logging.getLogger("gatepost").error("The grant of %s is still live: %s", grant.agent, error)
        if self.paused and self._within:
            self._within._adopt(minted)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        # A cancelled caller can leave while `enter` is still at work in its thread.
        if not self._minted and not self._lock.locked():
            self._closed = True
        else:
            await off_loop(self.close)

    def _adopt(self, paused: list[Grant]) -> None:
        with self._lock:
            self._minted += paused

    def _child(self, parent: Actor, arrival: Arrival) -> Actor:
        own = arrival.own_guards(parent)
        name = _name(parent, arrival, own)
        held = {guard: grant for guard in own if (grant := _held_by(guard))}
        # A grant from elsewhere is checked as well as the parent's, never in its place.
        below = [guard for guard in held if any(_continues(guard, held[guard], hold) for hold in parent.holds)][:1]
        apart = [guard for guard in held if guard not in below]
        holds = []
        for hold in _joined(parent.holds, [guard for guard in own if guard not in apart]):
            asked = [each for guard in hold.guards if guard not in held for each in arrival.asks(guard, parent)]
            given = next((held[guard] for guard in hold.guards if guard in held), None)
            holds.append(replace(hold, grant=self._grant(hold, parent, name, asked, given)) if name else hold)
        holds += [Hold((guard,), held[guard]) for guard in apart]
        return Actor(parent.session, parent.path_of(name), tuple(holds))

    def _grant(self, hold: Hold, parent: Actor, name: str, asked: list[Declared], given: Grant | None) -> Grant | None:
        above = hold.grant or hold.gate.grants.binding(parent.name)
        given = given or (above and _delegated_in_code(hold.gate, above, name))
        if not asked and (given or not above):
            return given
        above = given or above  # Below a grant that the developer made for it, both hold.
        terms = [each for declared in asked for each in declared.terms()]
        grant = crossings.delegate(above or crossings.unlimited(hold.gate, parent.name), name, terms, self._key)
        self._minted.append(grant)
        return grant


def is_declared(parent: Actor, arrival: Arrival) -> bool:
    """Whether the developer has said what this agent may do. Uses the store."""
    own = arrival.own_guards(parent)
    if any(arrival.asks(guard, parent) for guard in (*parent.guards, *own)):
        return True
    return any(
        _held_by(guard) or any(_delegated_in_code(guard.gate, above, guard.agent) for above in parent.grants)
        for guard in own
    )


def _root(nobody: Actor, arrival: Arrival) -> Actor:
    own = arrival.own_guards(nobody)
    name = _name(nobody, arrival, own)
    holds = []
    for hold in _joined(nobody.holds, own):
        roots = {grant.id: grant for guard in hold.guards if (grant := guard.root())}
        first = roots.pop(next(iter(roots))) if roots else hold.gate.grants.binding(name)
        holds += [replace(hold, grant=first), *(Hold((), grant) for grant in roots.values())]
    return Actor(nobody.session, next((hold.grant.agent for hold in holds if hold.grant), name), tuple(holds))


def _name(parent: Actor, arrival: Arrival, own: Sequence[BaseGuard]) -> str:
    declared = [each.name for guard in parent.guards for each in arrival.asks(guard, parent)]
    enforced = sorted({guard.agent for guard in own if guard.enforce})
    if len(enforced) > 1:
        raise PolicyError(f"An agent has one envelope, but its guards enforce those of {' and '.join(enforced)}.")
    names = [*enforced, *(guard.agent for guard in own), *declared, arrival.label, "agent" if declared else ""]
    return next(filter(None, names), "")


def _joined(holds: Sequence[Hold], guards: Sequence[BaseGuard]) -> list[Hold]:
    joined = list(holds)
    for guard in guards:
        for index, hold in enumerate(joined):
            if hold.guards and guard.repeats(hold.guards[0]):
                joined[index] = replace(hold, guards=(*hold.guards, guard))
                break
        else:
            joined.append(Hold((guard,)))
    return joined


def _held_by(guard: BaseGuard) -> Grant | None:
    """A grant that already exists for a guard's agent: given to the guard, or made by `Gate.grant`."""
    return None if guard.declared and not guard.grant else guard.root()


def _continues(guard: BaseGuard, grant: Grant, hold: Hold) -> bool:
    return hold.grant is not None and guard.gate is hold.gate and crossings.is_below(grant, hold.grant)


def _delegated_in_code(gate: Gate, above: Grant, name: str) -> Grant | None:
    path = f"{above.agent}/{name}"
    found = gate.grants.binding(path)
    return found if found and found.agent == path and crossings.is_below(found, above) else None

"""Asking the server about calls, and what one answer, or the lack of one, means for the next."""

import time
from typing import TypeVar

from msgspec.structs import replace

from gatepost.gate.pending import Pending
from gatepost.gate.remote.asking import Asking, plain
from gatepost.gate.remote.courier import Courier
from gatepost.gate.remote.wire import MOST_RETRIES, Answer, CallId, OwnOversight, call_of
from gatepost.gate.settling import Settled, deferral
from gatepost.model.decision import Action, Decision
from gatepost.model.errors import StoreError
from gatepost.model.limits import LEASE_SECONDS
from gatepost.policy.schema import PolicyFile

_MOST_REMEMBERED = 4096

K = TypeVar("K")
V = TypeVar("V")


class Inquiries:
    """`own` are the agent's own settings."""

    def __init__(self, courier: Courier, own: PolicyFile) -> None:
        self._courier = courier
        oversight = OwnOversight(replace(own.reviews, webhook=None), own.breakers, own.record)
        self._oversight = None if oversight == OwnOversight() else oversight
        self._leases: dict[tuple[str, str], float] = {}
        """By edition and agent, until when the server's word holds that nothing stops that agent."""
        self._unanswered: dict[tuple[str, ...], tuple[CallId, ...]] = {}
        """Calls that the server may have charged for, by what they were."""
        self._models: dict[str, str] = {}

    def has_lease(self, pending: Pending) -> bool:
        return time.monotonic() < self._leases.get((pending.manner.edition, pending.call.agent), 0)

    def notice_model(self, agent: str, model: str) -> None:
        """It goes with the agent's next call."""
        _make_room(self._models)[agent] = plain(model)

    def put(self, pending: Pending, *, insist: bool) -> Settled:
        """Raises `StoreError`."""
        manner, agent, began = pending.manner, pending.call.agent, time.monotonic()
        asking, model = Asking(self._courier.key, pending), self._models.get(agent, "")
        answer = self._answer(pending, asking, model, insist)
        if answer.again:
            changing = deferral(StoreError("the server's policy keeps changing"))
            return Settled(Decision(Action.DEFER, (changing,), pending.inspected.effects), again=answer.again)
        if model and not manner.dry_run:
            self._models.pop(agent, None)
        if asking.ask.by_name and answer.is_clear:
            _make_room(self._leases)[manner.edition, agent] = began + LEASE_SECONDS
        else:
            self._leases.pop((manner.edition, agent), None)
        return Settled(asking.decision(answer), answer.fresh, answer.opened)

    def _answer(self, pending: Pending, asking: Asking, model: str, insist: bool) -> Answer:
        entry, dry_run = pending.entry, pending.manner.dry_run
        what = entry.agent, entry.tool, entry.digest, entry.grant
        unanswered = self._unanswered.pop(what, ()) if self._unanswered and not dry_run else ()

        def ask() -> Answer:
            whole = replace(asking.ask, retries=unanswered, model=model, oversight=self._oversight)
            return self._courier.decide(whole, insist=insist)

        is_answered = dry_run
        try:
            if (answer := ask()).again == "shown":
                asking.show()
                answer = ask()
            is_answered |= not answer.again
        finally:
            if not is_answered:
                _make_room(self._unanswered)[what] = (*unanswered, call_of(entry))[:MOST_RETRIES]
        return answer


def _make_room(remembered: dict[K, V]) -> dict[K, V]:
    if len(remembered) >= _MOST_REMEMBERED:
        remembered.clear()
    return remembered

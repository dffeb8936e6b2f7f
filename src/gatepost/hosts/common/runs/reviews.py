"""A call that needs a person: take the reply that a run resumes with, wait for the answer, or pause."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from gatepost.gate import Gate
from gatepost.hosts.common.refusals import Objection
from gatepost.hosts.common.reviews import Pause, Review
from gatepost.oversight.marks import Recall, Remember

_DECLINED = Objection("call_declined", "The run was resumed without confirming this call.", "Go on without it.")


class Reply(NamedTuple):
    """What a paused call is resumed with. `fields` may answer its request."""

    confirmed: bool
    fields: object = None


class AsyncReview(Review):
    """For a host whose reply names only the call. The store notes which request that call paused on."""

    async def take(self, reply: Reply | None) -> bool:
        """Before the call is decided, so that a refusal also stops one that somebody else has approved."""
        call = self.call
        if reply is None:
            return True
        await call.decide(dry_run=True)
        # Changed arguments lead to no request, or to one that this call did not pause on.
        if call.review is None or not await asyncio.to_thread(self._paused_on, *call.review):
            return True
        fields = reply.fields
        if isinstance(fields, Mapping):
            fields = {"approve": True, **fields} if reply.confirmed else {**fields, "approve": False}
        await asyncio.to_thread(self.answer, fields)
        if reply.confirmed or not self.note:
            return True
        await asyncio.to_thread(call.refuse, _DECLINED)
        return False

    async def settle(self, *, can_pause: bool) -> Pause | None:
        """For a call that has been decided."""
        if self.should_wait:
            await self._wait()
        if (pause := self.pause_due(can_pause)) and self.call.review:
            await asyncio.to_thread(self._remember, *self.call.review)
        return pause

    async def _wait(self) -> None:
        await self.call.decide(wait=self.call.wait)

    def _remember(self, gate: Gate, request: str) -> None:
        held = gate.desk.review(request)
        expires = held.expires + held.approval_ttl
        gate.recorder.perform(Remember((self._mark(gate, request),), expires))

    def _paused_on(self, gate: Gate, request: str) -> bool:
        return gate.recorder.perform(Recall(self._mark(gate, request)))

    def _mark(self, gate: Gate, request: str) -> bytes:
        return gate.recorder.key.digest_of("paused on", self.call.actor.session, self.call.call_id, request)

"""A call that needs a person, and LangGraph's `interrupt`.

LangGraph hands out replies by position alone. So the store notes each pause of a call and the request that it showed:
a reply answers only that request, and none is left over for an `interrupt` in the tool itself.
"""

from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from gatepost.gate import Gate
from gatepost.hosts.common.calls import GuardedCall
from gatepost.hosts.common.reviews import Review, interrupts
from gatepost.oversight.marks import Recall, Remember


class GraphReview(Review):
    """Both methods use the store."""

    cannot_pause = (
        "The run cannot pause for it here: that needs a checkpointer, a ToolNode, and no other call in the same turn. "
        "Send it alone, or again once it is approved."
    )

    def __init__(self, call: GuardedCall, can_pause: bool) -> None:
        super().__init__(call)
        self._can_pause = can_pause
        self._pauses = 0
        self._shown: dict[str, object] = {}
        self._unanswered: GraphInterrupt | None = None

    def take_replies(self) -> None:
        """Before the call is decided, so that a rejection also stops a call that somebody else has approved."""
        call = self.call
        while self._can_pause and interrupts(call.actor) and self._has_mark(""):
            try:
                reply = interrupt(self._shown)
            except GraphInterrupt as pause:
                self._unanswered = pause
                return
            # A request is for exact arguments. Changed ones lead to no request, or to another.
            call.decide_sync(dry_run=True)
            if call.review and self._has_mark(call.review[1]):
                self.answer(reply)
            self._pauses += 1

    def settle(self) -> None:
        """For a call that has been decided. Raises `GraphInterrupt` to pause."""
        if pause := self.pause_due(self._can_pause):
            self._shown.update(pause)
            if self._unanswered:
                raise self._unanswered
            self._gate.recorder.perform(Remember((self._mark(""), self._mark(pause["request"]))))
            interrupt(self._shown)

    @property
    def _gate(self) -> Gate:
        return self.call.actor.holds[0].gate

    def _has_mark(self, request: str) -> bool:
        return self._gate.recorder.perform(Recall(self._mark(request)))

    def _mark(self, request: str) -> bytes:
        call = self.call
        return self._gate.recorder.key.digest_of("pause", call.actor.session, call.call_id, str(self._pauses), request)

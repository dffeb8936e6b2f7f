"""What passes between one client and one server, whatever carries it."""

import logging

from gatepost.gate import Outcome
from gatepost.hosts.common.refusals import Objection, objection_to
from gatepost.hosts.mcp.catalogue import Ask, Catalogue, Unanswered, objection_to_tool
from gatepost.hosts.mcp.checkpoint import Checkpoint, ToolCall
from gatepost.hosts.mcp.messages import (
    CALL,
    CANCELLED,
    BadMessage,
    Id,
    Json,
    Message,
    as_id,
    error_reply,
    id_at_edge,
    object_at,
    refused_call,
    refused_message,
)
from gatepost.hosts.mcp.replies import Reply, read_reply
from gatepost.model.decision import Action
from gatepost.model.errors import StoreError

logger = logging.getLogger("gatepost")


class Relay:
    def __init__(self, checkpoint: Checkpoint, catalogue: Catalogue | None = None) -> None:
        self.checkpoint = checkpoint
        self.catalogue = catalogue or Catalogue(checkpoint.pins, checkpoint.audit)
        self.calls: dict[Id | None, ToolCall] = {}

    def stop(self, message: Message, ask: Ask) -> bytes | None:
        """`None` if the client's message may go on. Otherwise our answer, which is empty if none is wanted.

        Raises `BadMessage`, and `Unanswered` if the server gave an HTTP error that the client should see.
        """
        if message.method == CANCELLED:
            self.cancel(as_id(message.params.get("requestId")))
        if message.id is not None and message.id in self.calls:
            raise BadMessage("has the id of a call that is still open")
        if message.method != CALL:
            return None
        call = self.calls[message.id] = self.checkpoint.open(message)
        try:
            refusal = self._refusal(call, ask)
        except BaseException:
            self.end(message.id, "error")
            raise
        call.was_sent = refusal is None
        if refusal is None and not call.is_cancelled:
            return None
        self.end(message.id, "cancelled")
        return b"" if refusal is None or call.is_cancelled else refused_call(message, refusal)

    def screen(self, raw: bytes) -> Reply:
        """What the client gets for a server's message: nothing, if `raw` is empty."""
        reply = Reply(raw)
        try:
            reply = read_reply(raw)
            call = self.calls.get(reply.id)
            # By shape and not by id, since clients differ in which ids they take for their own.
            if reply.defines and not (call and call.was_sent):
                reply.raw = self.catalogue.screen(raw)
        except Exception as error:
            why = f"it {error}" if isinstance(error, BadMessage) else objection_to(error).message.rstrip(".")
            text = f"Gatepost did not pass on a message from the server: {why}."
            logger.warning("%s", text)
            request_id = id_at_edge(raw, of_request=False) if reply.id is None else reply.id
            reply = Reply(b"" if request_id is None else error_reply(request_id, text), request_id, failed=True)
        if reply.method == "notifications/tools/list_changed":
            self.catalogue.notice_change()
        elif (call := self.calls.get(reply.id)) and call.was_sent and self.calls.pop(reply.id, None):
            if reply.needs_input:
                self.checkpoint.pause(call, reply.state)
            else:
                self.checkpoint.end(call, "error" if reply.failed else "ok")
        return reply

    def cancel(self, request_id: Id | None) -> None:
        if call := self.calls.get(request_id):
            call.is_cancelled = True
            if call.was_sent:
                self.end(request_id, "cancelled")

    def end(self, request_id: Id | None, outcome: Outcome) -> None:
        if call := self.calls.pop(request_id, None):
            call.is_cancelled |= not call.was_sent and outcome == "error"
            self.checkpoint.end(call, outcome)

    def close(self) -> None:
        """The server has gone."""
        for request_id in list(self.calls):
            self.end(request_id, "error")

    def _refusal(self, call: ToolCall, ask: Ask) -> str | None:
        checkpoint = self.checkpoint
        try:
            schema, why = self._definition(call, ask)
            # In audit mode this only reports, and the call's id is needed for the decision that follows.
            call_id = None if checkpoint.audit else call.id
            if why and (text := checkpoint.refuse(call.tool, why, call_id=call_id, governed=False)):
                return text
            if _has_ambiguous_key(call.arguments, schema, is_top=True):
                message = "An argument's name differs from another, or from the tool's own, only in letter case."
                why = Objection("bad_arguments", message, "Give each argument once, spelt as in the tool's schema.")
                return checkpoint.refuse(call.tool, why, call_id=call.id)
            return checkpoint.decide(call)
        except Unanswered:
            raise
        except Exception as error:
            return checkpoint.refuse(call.tool, objection_to(error), call_id=call.id)

    def _definition(self, call: ToolCall, ask: Ask) -> tuple[Json, Objection | None]:
        """The tool's schema, and why its definition stops the call, if it does."""
        try:
            listed = self.catalogue.look_up(call.message, ask)
        except (Unanswered, BadMessage, StoreError) as error:
            if isinstance(error, Unanswered) and error.status:
                raise
            subject = {Unanswered: "the server ", StoreError: ""}.get(type(error), "the server's list of tools ")
            message = f"This tool cannot be compared with its pin: {subject}{error}."
            remedy = "Try again shortly, and report it if it lasts."
            action = Action.DEFER if isinstance(error, StoreError) else Action.DENY
            return {}, Objection("definitions_unavailable", message, remedy, action)
        if listed is None:
            return {}, None
        return listed.schema, None if listed.pin.state == "pinned" else objection_to_tool(listed.pin)


def turn_away(checkpoint: Checkpoint, raw: bytes, error: BadMessage) -> bytes:
    """Record that a client's message could not be judged, and return the answer to it."""
    checkpoint.refuse("mcp_message", Objection("bad_message", f"The message {error}.", "Send it as plain JSON-RPC."))
    return refused_message(raw, error)


def _has_ambiguous_key(value: object, schema: Json, *, is_top: bool = False) -> bool:
    """Whether a server that ignores letter case could take one argument for another. Free-form maps are data."""
    if isinstance(value, list):
        items = object_at(schema, "items")
        return bool(items) and any(_has_ambiguous_key(item, items) for item in value)
    declared = object_at(schema, "properties")
    if not isinstance(value, dict) or not (declared or is_top):
        return False
    others = []
    for key, item in value.items():
        if key not in declared:
            others.append(key.casefold())
        elif type(item) in (dict, list) and _has_ambiguous_key(item, object_at(declared, key)):
            return True
    if not others:
        return False
    return len(set(others)) < len(others) or not set(map(str.casefold, declared)).isdisjoint(others)

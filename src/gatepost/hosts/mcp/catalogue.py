"""What a server says its tools are right now, set against their pins."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from gatepost.hosts.common.refusals import Objection
from gatepost.hosts.mcp.messages import (
    META,
    NO_SUCH_METHOD,
    BadMessage,
    Json,
    Message,
    check_spelling,
    encode,
    object_at,
    read_message,
    strictly,
)
from gatepost.model.errors import GatepostError
from gatepost.vet.definitions.pins import Kind, Pin, ServerPins, Standing

LISTING_SECONDS = 30
_FRESH_SECONDS, _MAX_PAGES = 60, 1000
_OF_EVERY_REQUEST = (META + "protocolVersion", META + "clientInfo", META + "clientCapabilities")

Ask = Callable[[Message], bytes]
"""Sends a request of our own, and returns the response. Raises `Unanswered`."""

logger = logging.getLogger("gatepost")


class Unanswered(GatepostError):
    """The text continues "the server ...". `status` and `headers` are set if it answered with an HTTP error."""

    def __init__(self, why: str, status: int = 0, headers: tuple[tuple[str, str], ...] = ()) -> None:
        super().__init__(why)
        self.status, self.headers = status, headers


class Listed(NamedTuple):
    pin: Pin
    schema: Json
    time: float


class Catalogue:
    """With `audit`, what would be held is only reported."""

    def __init__(self, pins: ServerPins, audit: bool) -> None:
        self._pins, self._audit = pins, audit
        self._tools: dict[str, Listed] = {}
        self._changed = 0.0
        self._listing = threading.Lock()
        self._reported: set[str] = set()

    def notice_change(self) -> None:
        self._changed = time.monotonic()

    def screen(self, raw: bytes) -> bytes:
        """A response, with each held definition replaced by its pinned one, or left out. Raises `GatepostError`."""
        body = strictly(raw)
        if not isinstance(body, dict):
            raise BadMessage("is a batch that holds definitions")
        check_spelling(body, ("result",))
        result = object_at(body, "result")
        check_spelling(result, ("tools", "instructions"))
        usable = dict(result)
        if result.get("tools") is not None:
            usable["tools"] = self._usable(result["tools"], self._see_tools(result["tools"]))
        if text := result.get("instructions"):
            usable["instructions"] = next(iter(self._usable([text], self._see("instructions", [("", text)]))), "")
        return raw if self._audit or usable == result else json.dumps({**body, "result": usable}).encode()

    def look_up(self, call: Message, ask: Ask) -> Listed | None:
        """The tool as the server defines it now, which it is asked if need be. Raises `GatepostError`."""
        name = call.params["name"]
        if not self._is_fresh(name):
            with self._listing:
                if not self._is_fresh(name):
                    self._list(call, ask)
        listed = self._tools.get(name)
        if listed is None:
            # A server may not mind how the name of a held tool is spelt.
            alike = (each for known, each in list(self._tools.items()) if known.casefold() == name.strip().casefold())
            listed = next(alike, None)
        if listed and listed.pin.state != "pinned":
            return listed._replace(pin=self._pins.now(listed.pin))
        return listed

    def schema_of(self, call: Message) -> Json:
        listed = self._tools.get(call.params["name"])
        return listed.schema if listed else {}

    def _is_fresh(self, name: str) -> bool:
        listed = self._tools.get(name)
        return listed is not None and listed.time > max(self._changed, time.monotonic() - _FRESH_SECONDS)

    def _list(self, call: Message, ask: Ask) -> None:
        meta = {key: call.meta[key] for key in _OF_EVERY_REQUEST if key in call.meta}
        params: Json = {"_meta": meta} if meta else {}
        tools: list[object] = []
        for _ in range(_MAX_PAGES):
            request = encode(id=f"gatepost-{os.urandom(8).hex()}", method="tools/list", params=params)
            body = strictly(ask(read_message(request)))
            page, code = object_at(body, "result"), object_at(body, "error").get("code")
            if code == NO_SUCH_METHOD:
                return
            if not isinstance(page.get("tools"), list):
                raise Unanswered("did not list its tools" + (f" (error {code})" if isinstance(code, int) else ""))
            tools += page["tools"]
            if not page.get("nextCursor"):
                self._see_tools(tools)
                return
            params["cursor"] = page["nextCursor"]
        raise Unanswered(f"lists its tools on more than {_MAX_PAGES:,} pages")

    def _see_tools(self, tools: object) -> list[Standing]:
        if not isinstance(tools, list) or not all(
            isinstance(t, dict) and isinstance(t.get("name"), str) for t in tools
        ):
            raise BadMessage("lists a tool that has no name")
        for tool in tools:
            check_spelling(tool, ("name",))
        standings, seen = self._see("tool", [(tool["name"], tool) for tool in tools]), time.monotonic()
        # Of two tools with one name, the held one decides.
        for tool, (pin, *_) in sorted(
            zip(tools, standings, strict=True), key=lambda pair: pair[1].pin.state != "pinned"
        ):
            self._tools[tool["name"]] = Listed(pin, object_at(tool, "inputSchema"), seen if pin.id else 0)
        return standings

    def _see(self, kind: Kind, named: list[tuple[str, object]]) -> list[Standing]:
        standings = self._pins.see(kind, named)
        # A server that adds or renames a tool must not do so unnoticed.
        if kind == "tool" and (new := [pin.name[:80] for pin, _, is_new in standings if is_new and not pin.flags]):
            logger.warning("pinned at first sight: %s.", ", ".join(new))
        if unseen := [pin.name[:80] or kind for pin, *_ in standings if not pin.id]:
            logger.warning("held until the Gatepost server is back: %s.", ", ".join(unseen))
        for pin, *_ in standings:
            if pin.id and pin.state != "pinned" and pin.id not in self._reported:
                self._reported.add(pin.id)
                verb = "would be held" if self._audit else pin.state
                subject = f"tool {pin.name[:80]}" if kind == "tool" else kind
                logger.warning("%s: %s: it %s. See `gatepost pins %s`.", verb, subject, _reasons(pin), pin.id)
        return standings

    @staticmethod
    def _usable(given: list[object], standings: list[Standing]) -> list[object]:
        return [
            definition if pin.state == "pinned" else earlier and earlier.definition
            for definition, (pin, earlier, _) in zip(given, standings, strict=True)
            if pin.state == "pinned" or earlier
        ]


def objection_to_tool(pin: Pin) -> Objection:
    if pin.state == "rejected":
        return Objection("definition_rejected", "A person rejected this tool's definition.", "Do not call it again.")
    remedy = f"It is held until a person has seen it: ask them to run `gatepost pins {pin.id}`."
    return Objection(pin.flags[0].code, f"This tool's definition {_reasons(pin)}.", remedy)


def _reasons(pin: Pin) -> str:
    return ", and ".join(flag.message for flag in pin.flags) or "was rejected"

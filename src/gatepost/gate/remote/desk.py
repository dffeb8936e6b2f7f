"""What a person can do to a server's gate."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from gatepost.gate.remote.client import Client
from gatepost.gate.remote.views import AgentOrder, Changes, GrantOrder, Halted, Note, Queue, Review, ReviewInContext
from gatepost.model.errors import Absent
from gatepost.oversight.halts import EVERYONE, UNNAMED
from gatepost.oversight.requests import Answer, Request
from gatepost.store.halts import Halt

PAGE = 500


class RemoteDesk:
    """A `Desk` whose key needs the role for each method. The record names that key, so `by` is not sent."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def reviews(self, *, all: bool = False) -> list[Request]:
        return [each.request for each in self.reviews_in_full(all=all)]

    def reviews_in_full(self, *, all: bool = False) -> list[Review]:
        # One that is answered meanwhile comes twice, and its later state counts.
        states = ("pending", "past") if all else ("pending",)
        found = {each.request.id: each for state in states for each in self._pages(state)}
        return sorted(found.values(), key=lambda each: each.request.opened)

    def review(self, request_id: str) -> Request:
        return self.review_in_full(request_id).request

    def review_in_full(self, request_id: str) -> Review:
        return self._client.ask("GET", f"/v1/reviews/{segment('request', request_id)}", None, ReviewInContext).review

    def values_of(self, held: Request | Answer) -> dict[str, Any]:
        query = urlencode({"entry": held.entry, "kept": held.kept})
        return self._client.ask("GET", f"/v1/reviews/values?{query}", None, dict[str, Any]) if held.kept else {}

    def approve(self, request_id: str, *, by: str | None = None, why: str = "") -> Request:
        return self._send_answer(request_id, "approve", why)

    def reject(self, request_id: str, *, by: str | None = None, why: str = "") -> Request:
        return self._send_answer(request_id, "reject", why)

    def halt(self, agent: str = EVERYONE, *, by: str | None = None, why: str = "") -> bool:
        return self.halt_and_doubt(agent, by=by, why=why).changed

    def halt_and_doubt(self, agent: str, *, by: str | None, why: str) -> Halted:
        return self._client.ask("POST", "/v1/halts", AgentOrder(agent.strip() or UNNAMED, why), Halted)

    def resume(self, agent: str = EVERYONE, *, by: str | None = None, why: str = "") -> list[Halt]:
        return self._client.ask("POST", "/v1/halts/resume", AgentOrder(agent.strip() or UNNAMED, why), list[Halt])

    def halts(self) -> list[Halt]:
        return self._client.ask("GET", "/v1/halts", None, list[Halt])

    def revoke(self, grant: str, *, by: str | None = None, why: str = "") -> list[str]:
        return self._client.ask("POST", "/v1/grants/revoke", GrantOrder(grant, why), Changes).agents

    def renew(self, grant: str, *, by: str | None = None, why: str = "") -> list[str]:
        return self._client.ask("POST", "/v1/grants/renew", GrantOrder(grant, why), Changes).agents

    def _send_answer(self, request_id: str, verb: str, why: str) -> Request:
        path = f"/v1/reviews/{segment('request', request_id)}/{verb}"
        return self._client.ask("POST", path, Note(why), Review).request

    def _pages(self, state: str) -> Iterator[Review]:
        query = {"state": state, "limit": str(PAGE)}
        while True:
            page = self._client.ask("GET", f"/v1/reviews?{urlencode(query)}", None, Queue)
            yield from page.reviews
            if page.next is None:
                return
            query["after"] = page.next


def segment(what: str, given: str) -> str:
    """An id, for a path. Any other text could name another route."""
    if not re.fullmatch(r"[0-9a-fA-F]+", text := str(given).strip()):
        raise Absent(f"there is no {what} {given!r}")
    return text

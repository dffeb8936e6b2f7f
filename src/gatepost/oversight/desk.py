"""What a person can do to a gate: answer requests, halt and resume, revoke and renew."""

import time
from typing import Any

from gatepost.model.limits import LEASE_SECONDS
from gatepost.oversight import halts, requests
from gatepost.oversight.people import person
from gatepost.oversight.requests import Answer, Request
from gatepost.record.recorder import Recorder
from gatepost.store.halts import Halt


class Desk:
    """`by` defaults to the system's user. Every method may raise `OversightError` or `StoreError`."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def reviews(self, *, all: bool = False) -> list[Request]:
        """The requests that wait for an answer, or `all` that were ever made. Oldest first."""
        with self._recorder.reading() as store:
            return requests.listing(store, requests.STATES if all else ("pending",), expired=all)

    def review(self, request_id: str) -> Request:
        with self._recorder.reading() as store:
            return requests.find(store, request_id)

    def values_of(self, held: Request | Answer) -> dict[str, Any]:
        """A request's `input`, `cwd`, `findings` and `effects`, or an answer's `why`. Empty once they have expired."""
        with self._recorder.reading() as store:
            return requests.values_of(store, held)

    def approve(self, request_id: str, *, by: str | None = None, why: str = "") -> Request:
        return self._answer(request_id, True, by, why)

    def reject(self, request_id: str, *, by: str | None = None, why: str = "") -> Request:
        return self._answer(request_id, False, by, why)

    def halt(self, agent: str = halts.EVERYONE, *, by: str | None = None, why: str = "") -> bool:
        """Halt an agent and its delegates, or everyone. False if it was halted already."""
        with self._recorder.changing() as store:
            is_new = halts.halt(store, self._recorder.key, agent, person(by), why)
        self._outlast_leases()
        return is_new

    def resume(self, agent: str = halts.EVERYONE, *, by: str | None = None, why: str = "") -> list[Halt]:
        """Lift an agent's halt, or every halt, and return those lifted."""
        with self._recorder.changing() as store:
            return halts.resume(store, self._recorder.key, agent, person(by), why)

    def halts(self) -> list[Halt]:
        with self._recorder.reading() as store:
            return store.halts.all()

    def revoke(self, grant: str, *, by: str | None = None, why: str = "") -> list[str]:
        """Revoke a grant and all below it, by its id or its agent's name. Returns the agents whose grants changed."""
        from gatepost.authority import ledger

        with self._recorder.changing() as store:
            changed = ledger.revoke(store, self._recorder.key, ledger.find(store, grant), person(by), why)
        self._outlast_leases()
        return list(dict.fromkeys(row.agent for row in changed))

    def renew(self, grant: str, *, by: str | None = None, why: str = "") -> list[str]:
        """End a grant and lift its revocation, so that the next grant of that name starts with whole budgets."""
        from gatepost.authority import ledger

        with self._recorder.changing() as store:
            changed = ledger.renew(store, self._recorder.key, ledger.find(store, grant), person(by), why)
        return list(dict.fromkeys(row.agent for row in changed))

    def _outlast_leases(self) -> None:
        """So that the change binds the very next call of any agent that uses this store through a server."""
        from gatepost.store.api_keys import has_keys

        with self._recorder.reading() as store:
            is_served = has_keys(store)
        time.sleep(LEASE_SECONDS if is_served else 0)

    def _answer(self, request_id: str, approves: bool, by: str | None, why: str) -> Request:
        with self._recorder.changing() as store:
            return requests.answer(store, self._recorder.key, request_id, approves, person(by), why)

"""What the operator's commands need of a server. Its methods are those of `Office` and of `Record`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from msgspec.structs import asdict

from gatepost.cli.output import complain
from gatepost.gate.remote import views
from gatepost.gate.remote.client import Conflict
from gatepost.gate.remote.desk import PAGE, RemoteDesk, segment
from gatepost.model.errors import StoreError
from gatepost.record.evidence import Format, VerificationError, Verified
from gatepost.record.export.files import new_file
from gatepost.record.history import Line
from gatepost.record.proof.verdict import Fault
from gatepost.record.selection import Selection
from gatepost.vet.definitions.pins import Pin, Standing

_WHOLE_RECORD_SECONDS = 3600


class RemoteOffice(RemoteDesk):
    def delegations(self, *, fold: bool) -> views.Delegations:
        return self._client.ask("GET", f"/v1/grants?fold={str(fold).lower()}", None, views.Delegations)

    def pins(self, *, all: bool) -> list[Pin]:
        return self._client.ask("GET", f"/v1/pins?state={'all' if all else 'held'}", None, list[Pin])

    def pin(self, pin_id: str) -> Standing:
        found = self._client.ask("GET", f"/v1/pins/{segment('pin', pin_id)}", None, views.PinVersions)
        return Standing(found.pin, found.earlier)

    def answer_pin(self, pin_id: str, approves: bool, *, by: str | None, why: str) -> views.PinAnswer:
        path = f"/v1/pins/{segment('pin', pin_id)}/{'approve' if approves else 'reject'}"
        return self._client.ask("POST", path, views.Note(why), views.PinAnswer)

    def lines(self, selection: Selection) -> Iterator[Line]:
        before = None
        while True:
            path = f"/v1/record?{_query(selection, limit=PAGE, before=before)}"
            found = self._client.ask("GET", path, None, views.Found)
            if found.unsearched:
                complain(f"warning: the server's index is behind, so {found.unsearched:,} entries were not searched")
            yield from found.lines
            if (before := found.next) is None:
                return

    def values(self, line: Line) -> dict[str, Any] | None:
        found = self._client.ask("GET", f"/v1/record/entries/{line.seq}", None, views.EntryWithValues)
        if found.problem:
            raise StoreError(found.problem)
        return found.values

    def verify(self, *, checkpoint: str | None, key: str | None) -> Verified:
        order = views.VerifyOrder(checkpoint, key)
        result = self._client.ask("POST", "/v1/record/verification", order, views.Verification, _WHOLE_RECORD_SECONDS)
        if result.faults:
            raise VerificationError(result.faults, result.checked)
        return result.checked

    def export(self, path: str, selection: Selection, format: Format, values: bool) -> tuple[int, int]:
        """How many entries were written, and the first that the store still has."""
        query = _query(selection, format=format, values=str(values).lower())
        try:
            with new_file(path) as file:
                headers = self._client.download(f"/v1/record/export?{query}", file)
        except Conflict as error:
            raise VerificationError([Fault("changed", str(error))], Verified()) from error
        return int(headers[views.ENTRIES_HEADER]), int(headers[views.FIRST_HEADER])

    def checkpoint(self) -> str:
        return self._client.ask("GET", "/v1/record/checkpoint", None, views.SignedCheckpoint).note

    def public_keys(self) -> list[str]:
        return self._client.ask("GET", "/v1/record/keys", None, list[str])

    def erase(self, case: str) -> int:
        order = views.EraseOrder(case)
        return self._client.ask("POST", "/v1/record/erase", order, views.Erased, _WHOLE_RECORD_SECONDS).entries


def _query(selection: Selection, **more: object) -> str:
    given = {name: value for name, value in {**asdict(selection), **more}.items() if value is not None}
    return urlencode(given, errors="replace")

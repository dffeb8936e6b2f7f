"""Pins that a Gatepost server holds. While it is away, what it last called pinned goes on, and all else is held."""

import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec import DecodeError, json

from gatepost.gate.remote.courier import Courier
from gatepost.model.errors import StoreError
from gatepost.store.folder import replace_file
from gatepost.vet.definitions.judge import Flag
from gatepost.vet.definitions.pins import Kind, Pin, ServerPins, Standing


class FleetPins(ServerPins):
    """A version that could not be compared has a pin with no id."""

    _recorder: Courier
    _lock = threading.Lock()

    def see(self, kind: Kind, named: Iterable[tuple[str, object]], doubts: Sequence[Flag] = ()) -> list[Standing]:
        named = list(named)
        try:
            standings = super().see(kind, named, doubts)
        except StoreError:
            known = self._known()
            standings = [_as_known(known, self._unseen(kind, *each)) for each in named]
            if self._recorder.is_refused or (kind == "launch" and not standings[0].pin.id):
                raise
        else:
            self._remember(standings)
        return standings

    def now(self, pin: Pin) -> Pin:
        if not pin.id:
            raise StoreError(self._recorder.problem or "the Gatepost server was away")
        return super().now(pin)

    def _unseen(self, kind: Kind, name: str, definition: object) -> Pin:
        shown = self._shown(kind, name, definition)
        return Pin("", shown.subject, self.label, kind, shown.name, shown.text, (), 0)

    def _path(self) -> str:
        return os.path.join(self._recorder.place, "pins", self._recorder.key.digest_of(self._identity).hex())

    def _known(self) -> dict[bytes, Pin]:
        with suppress(OSError, DecodeError), open(self._path(), "rb") as file:
            return json.decode(file.read(), type=dict[bytes, Pin])
        return {}

    def _remember(self, standings: list[Standing]) -> None:
        with self._lock, suppress(OSError):
            known = self._known()
            usable = {pin.subject: pin if pin.state == "pinned" else earlier for pin, earlier, _ in standings}
            if (now := {subject: pin for subject, pin in (known | usable).items() if pin}) != known:
                os.makedirs(os.path.dirname(self._path()), 0o700, exist_ok=True)
                replace_file(self._path(), json.encode(now))


def _as_known(known: dict[bytes, Pin], shown: Pin) -> Standing:
    pinned = known.get(shown.subject)
    return Standing(pinned, None) if pinned and pinned.canonical == shown.canonical else Standing(shown, pinned)

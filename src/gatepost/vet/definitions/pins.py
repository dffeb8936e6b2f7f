"""The versions of a server's definitions that may be used, and those that wait for a person."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from gatepost.model.errors import Absent
from gatepost.record import scribe
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.record.recording import Operation, Recording
from gatepost.record.settle import append
from gatepost.store.database import Row
from gatepost.store.store import Store
from gatepost.vet.definitions.judge import Flag, judge

State = Literal["pinned", "held", "rejected"]
Kind = Literal["tool", "instructions", "launch"]
"""A tool's definition, the server's `instructions`, or vetting's doubts about using the server at all."""

STATES: tuple[State, ...] = ("held", "rejected", "pinned")
_CHANGED = Flag("definition_changed", "differs from the version that was pinned")


class Pin(msgspec.Struct, frozen=True):
    """One version of one subject. `text` is its JSON, in ASCII, and `server` a label with no secret in it."""

    id: str
    subject: bytes
    server: str
    kind: Kind
    name: str
    text: str
    flags: tuple[Flag, ...]
    seen: int
    state: State = "held"

    @property
    def definition(self) -> Any:
        return json.loads(self.text)

    @property
    def canonical(self) -> str:
        return json.dumps(self.definition, sort_keys=True)


class Standing(NamedTuple):
    pin: Pin
    earlier: Pin | None
    """The newest other version that may be used."""
    is_new: bool = False


class Shown(msgspec.Struct, frozen=True):
    """A definition as a server has just shown it. `name` and `text` are JSON, in ASCII."""

    subject: bytes
    name: str
    text: str


class See(Operation[list[Standing]], frozen=True):
    """Where each definition stands. One that was never seen is pinned or held."""

    server: str
    kind: Kind
    shown: tuple[Shown, ...]
    doubts: tuple[Flag, ...]

    def run(self, recorder: Recorder) -> list[Standing]:
        with recorder.reading() as store:
            pins = [self._version(recorder.key, each) for each in self.shown]
            known = [_standing(store, pin) for pin in pins]
        if all(known):
            return [standing for standing in known if standing]
        # Judged outside the transaction, which keeps every other call waiting.
        judged = [
            pin if standing else replace(pin, flags=tuple(self.doubts or judge(pin.definition)))
            for pin, standing in zip(pins, known, strict=True)
        ]
        with recorder.changing() as store:
            return [_standing(store, pin) or _add(store, recorder.key, pin) for pin in judged]

    def _version(self, key: Key, shown: Shown) -> Pin:
        pin = Pin("", shown.subject, self.server, self.kind, shown.name, shown.text, (), now())
        return replace(pin, id=key.digest_of(shown.subject.hex(), pin.canonical).hex()[:12])


class StateOf(Operation[State | None], frozen=True):
    pin: str

    def run(self, recorder: Recorder) -> State | None:
        with recorder.reading() as store:
            return next((_pin(row).state for row in store.pins.by_id(self.pin)), None)


class ServerPins:
    """The pins of the server that `identity` stands for. Every method may raise `StoreError`."""

    def __init__(self, recorder: Recording, identity: Sequence[str], label: str) -> None:
        self._recorder, self._identity, self.label = recorder, json.dumps(identity), label

    def see(self, kind: Kind, named: Iterable[tuple[str, object]], doubts: Sequence[Flag] = ()) -> list[Standing]:
        self._recorder.ensure_key()
        shown = tuple(self._shown(kind, name, definition) for name, definition in named)
        return self._recorder.perform(See(self.label, kind, shown, tuple(map(_storable_flag, doubts))))

    def now(self, pin: Pin) -> Pin:
        """The same version, with any answer that a person has given since."""
        return replace(pin, state=self._recorder.perform(StateOf(pin.id)) or pin.state)

    def _shown(self, kind: Kind, name: str, definition: object) -> Shown:
        name = json.dumps(name)[1:-1]
        return Shown(self._recorder.key.digest_of(self._identity, kind, name), name, json.dumps(definition))


def listing(store: Store, states: Iterable[State]) -> list[Pin]:
    return [_pin(row) for state in states for row in store.pins.by_state(state)]


def find(store: Store, pin_id: str) -> Standing:
    for row in store.pins.by_id(pin_id.strip().lower().encode(errors="replace").decode()):
        pin = _pin(row)
        return Standing(pin, _earlier(_versions(store, pin), pin))
    raise Absent(f"there is no pin {pin_id!r}, or its server has changed it again; `gatepost pins` lists them")


def answer(store: Store, key: Key, pin_id: str, approves: bool, by: str, why: str) -> Pin:
    """Inside the caller's transaction. Either answer can be changed later."""
    pin = replace(find(store, pin_id).pin, state="pinned" if approves else "rejected")
    store.pins.set_state(pin.id, pin.state, now())
    append(store, key, scribe.changed(key, "approved" if approves else "rejected", f"pin {pin.id}", "", by, why=why))
    return pin


def _standing(store: Store, pin: Pin) -> Standing | None:
    versions = _versions(store, pin)
    return next((Standing(each, _earlier(versions, pin)) for each in versions if each.id == pin.id), None)


def _add(store: Store, key: Key, pin: Pin) -> Standing:
    versions = _versions(store, pin)
    # After a version that was held, a milder one is still a change that nobody has seen.
    flags = (_CHANGED, *pin.flags) if versions and pin.kind != "launch" else pin.flags
    flags = tuple(map(_storable_flag, flags))
    pin = replace(pin, flags=flags, state="held" if flags else "pinned")
    store.pins.remove(pin.subject, "held")
    store.pins.add(pin.id, pin.subject, pin.state, pin.seen, msgspec.json.encode(pin))
    append(store, key, scribe.changed(key, pin.state, f"pin {pin.id}", ""))
    return Standing(pin, _earlier(versions, pin), is_new=True)


def _storable_flag(flag: Flag) -> Flag:
    return replace(flag, field=_storable(flag.field), excerpt=_storable(flag.excerpt))


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _versions(store: Store, pin: Pin) -> list[Pin]:
    return [_pin(row) for row in store.pins.by_subject(pin.subject)]


def _earlier(versions: list[Pin], pin: Pin) -> Pin | None:
    return next((each for each in reversed(versions) if each.state == "pinned" and each.id != pin.id), None)


def _pin(row: Row) -> Pin:
    return replace(msgspec.json.decode(row[0], type=Pin), state=row[1])

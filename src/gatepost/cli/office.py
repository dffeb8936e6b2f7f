"""What the operator's commands need of a store on this machine. `remote_office` does the same through a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from gatepost.authority.tree import tree
from gatepost.cli import state
from gatepost.cli.output import complain
from gatepost.gate.remote.views import Delegations, Halted, PinAnswer, Review, answer_pin, with_kept
from gatepost.model.wording import counted
from gatepost.oversight.desk import Desk
from gatepost.oversight.doubts import doubt_about_halt
from gatepost.oversight.people import person
from gatepost.record.entry import now
from gatepost.record.history import Line, history, values_of
from gatepost.record.selection import Selection
from gatepost.vet.definitions import pins as pinning
from gatepost.vet.definitions.pins import Pin, Standing

if TYPE_CHECKING:
    from gatepost.cli.remote_office import RemoteOffice

AnyOffice: TypeAlias = "Office | RemoteOffice"


class Office(Desk):
    def reviews_in_full(self, *, all: bool) -> list[Review]:
        with self._recorder.reading() as store:
            return [with_kept(store, request) for request in self.reviews(all=all)]

    def review_in_full(self, request_id: str) -> Review:
        with self._recorder.reading() as store:
            return with_kept(store, self.review(request_id))

    def halt_and_doubt(self, agent: str, *, by: str | None, why: str) -> Halted:
        bound = "of that database's servers" if self._recorder.database_url else "with that GATEPOST_HOME"
        if_unused = f"no agent has used {state.place()} yet; a halt binds only those {bound}"
        return Halted(self.halt(agent, by=by, why=why), doubt_about_halt(self._recorder, agent, if_unused))

    def delegations(self, *, fold: bool) -> Delegations:
        with self._recorder.reading() as store:
            return Delegations(tree(store, now(), fold=fold), store.halts.all(), is_cut=False)

    def pins(self, *, all: bool) -> list[Pin]:
        with self._recorder.reading() as store:
            return pinning.listing(store, pinning.STATES if all else ("held",))

    def pin(self, pin_id: str) -> Standing:
        with self._recorder.reading() as store:
            return pinning.find(store, pin_id)

    def answer_pin(self, pin_id: str, approves: bool, *, by: str | None, why: str) -> PinAnswer:
        return answer_pin(self._recorder, pin_id, approves, person(by), why)

    def lines(self, selection: Selection) -> Iterator[Line]:
        if waiting := self._recorder.flush():
            complain(f"not shown, because the store cannot take them yet: {counted(waiting, 'waiting record')}")
        return history(self._recorder, selection)

    def values(self, line: Line) -> dict[str, Any] | None:
        return values_of(self._recorder, line)


def remote(by: str | None = None) -> "RemoteOffice | None":
    if (address := state.server()) is None:
        return None
    from gatepost.cli.remote_office import RemoteOffice
    from gatepost.gate.remote.client import Client

    if by is not None:
        complain("warning: --by is not used; a server records the name of your key")
    return RemoteOffice(Client(*address))


@contextmanager
def opened(by: str | None) -> Iterator[AnyOffice]:
    if office := remote(by):
        yield office
        return
    with state.opened() as recorder:
        yield Office(recorder)


@contextmanager
def if_any(by: str | None = None) -> "Iterator[AnyOffice | None]":
    if office := remote(by):
        yield office
        return
    with state.if_any() as recorder:
        yield Office(recorder) if recorder else None


@contextmanager
def existing(wanted: str, by: str | None = None) -> Iterator[AnyOffice]:
    if office := remote(by):
        yield office
        return
    with state.existing(wanted) as recorder:
        yield Office(recorder)

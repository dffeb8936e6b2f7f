"""The steps that an adapter adds to an open case, beside those of a call. With no case, they cost nothing.

The `_sync` forms write in the caller's thread, and the others off the event loop.
"""

from collections.abc import Callable, Iterator
from functools import partial

from gatepost.hosts.common.actors import Actor
from gatepost.witness.current import current_case
from gatepost.witness.off_loop import off_loop


async def note(actor: Actor, step: str, **labels: str) -> None:
    for write in _step(actor, step, labels):
        await off_loop(write)


def note_sync(actor: Actor, step: str, **labels: str) -> None:
    for write in _step(actor, step, labels):
        write()


async def note_model(actor: Actor, model: str, finish_reason: str, *, served: bool) -> None:
    """`served` says that the provider's reply named the model. Breakers hear of it with no case open too."""
    for write in _model(actor, model, finish_reason, served):
        await off_loop(write)


def note_model_sync(actor: Actor, model: str, finish_reason: str, *, served: bool) -> None:
    for write in _model(actor, model, finish_reason, served):
        write()


def _step(actor: Actor, step: str, labels: dict[str, str]) -> Iterator[Callable[[], None]]:
    if case := current_case():
        yield partial(case.note, step, agent=actor.name, labels=labels)


def _model(actor: Actor, model: str, finish_reason: str, served: bool) -> Iterator[Callable[[], None]]:
    for gate in dict.fromkeys(hold.gate for hold in actor.holds):
        if model and (gate.server or gate.policy.breakers):  # Or it would cost each reply a change of thread.
            yield partial(gate.notice_model, actor.name, model)
    source = "served" if served else "configured"
    yield from _step(actor, "llm_call", {"model": model, "model_source": source, "finish_reason": finish_reason})

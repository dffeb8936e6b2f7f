"""A case, as the code that runs inside it sees it."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import Enum
from functools import partial
from types import MappingProxyType
from typing import ParamSpec, Self, TypeVar

from gatepost.model.errors import GatepostError
from gatepost.record.arguments import agent_label, argument_keys, name_label
from gatepost.record.entry import Step, stamp
from gatepost.record.kept import keep
from gatepost.record.key import Key
from gatepost.record.recording import Witnessing
from gatepost.record.settle import Settlement
from gatepost.witness import current, handover
from gatepost.witness.labels import Labels, is_plain_word, safe_labels

P = ParamSpec("P")
T = TypeVar("T")


class Case:
    """One piece of an agent's work. `Gate.witness` makes it, and `with` or `async with` opens and closes it."""

    def __init__(
        self, recorder: Witnessing, keep_for: int, agent: str, client_ref: object, context: Mapping[str, object]
    ) -> None:
        if not isinstance(agent, str) or not agent.strip():
            raise GatepostError('witness needs the name of an agent, as in gate.witness("loan-agent")')
        self.id = os.urandom(12).hex()
        self.agent = agent
        self.folder = recorder.folder
        self.parent: Case | None = None
        self.closed = False
        self._recorder = recorder
        self._keep_for = keep_for
        self._client_ref = client_ref
        self._context = context
        self._opened_by = 0

    def action(self, /, outcome: object = None, **details: object) -> None:
        """Record what the agent concluded or did."""
        with _harmless():
            text = outcome.value if isinstance(outcome, Enum) else outcome
            if isinstance(text, str) and is_plain_word(self._key, text):
                self._append("action", {"outcome": text}, details)
            else:
                self._append("action", {}, details if outcome is None else {"outcome": outcome, **details})

    def step(self, name: str, /, **details: object) -> None:
        """Record a step of your own, such as a document that was read."""
        with _harmless():
            label = name_label(self._key, name)
            self._append("custom", {"name": label}, details if label == name else {"step": name, **details})

    def human(self, /, who: str, what: str, **details: object) -> None:
        """Record that a person did something. It is a note, and releases no held call."""
        with _harmless():
            labels: Labels = {"who": name_label(self._key, who)}
            if isinstance(what, str) and is_plain_word(self._key, what):
                labels["what"] = what
            self._append("human", labels, {"who": who, "what": what, **details})

    def note(
        self, step: str, *, agent: str = "", labels: Mapping[str, str | Sequence[str]] = MappingProxyType({})
    ) -> None:
        """Record an adapter's step, such as `llm_call`. `agent` defaults to the case's.

        The labels `model`, `reason_codes`, `call_id`, `session` and `review` are ids, and may hold any number of
        digits. Every other label may be the model's choice, and becomes a digest unless it looks like a name.
        """
        with _harmless():
            self._append(name_label(self._key, step), safe_labels(self._key, labels), {}, agent)

    def tool_call(self, tool: str, arguments: object, status: str, *, agent: str = "") -> None:
        """Record that a tool ran, with the keys of its arguments and none of their values."""
        with _harmless():
            labels = safe_labels(self._key, {"tool": tool, "status": status})
            self._append("tool_call", {**labels, "argument_keys": argument_keys(self._key, arguments)}, {}, agent)

    def tool_blocked(self, tool: str, reason_codes: Sequence[str], *, agent: str = "") -> None:
        self.note("tool_blocked", agent=agent, labels={"tool": tool, "reason_codes": reason_codes})

    def bind(self, function: Callable[P, T]) -> Callable[P, T]:
        """`function`, made to run inside this case in whichever thread or process calls it."""
        return handover.bound(self, function)

    def __enter__(self) -> Self:
        self._begin()
        try:
            self._record_opening()
        except BaseException as error:
            self.__exit__(type(error))
            raise
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._end():
            self._record_closing(error)

    async def __aenter__(self) -> Self:
        from gatepost.witness.off_loop import off_loop

        self._begin()
        try:
            await off_loop(self._record_opening)
        except BaseException as error:
            await self.__aexit__(type(error))
            raise
        return self

    async def __aexit__(self, error: type[BaseException] | None, *_: object) -> None:
        from gatepost.witness.off_loop import off_loop

        if error is GeneratorExit:  # A coroutine that is being closed may not wait.
            self.__exit__(error)
        elif self._end():
            await off_loop(partial(self._record_closing, error))

    def __reduce__(self) -> tuple[object, ...]:
        return _in_another_process, (self._recorder.elsewhere(), self._keep_for, self.agent, self.id, self.closed)

    @property
    def _key(self) -> Key:
        return self._recorder.key

    def _begin(self) -> None:
        if self._opened_by:
            raise GatepostError("a case opens once: call gate.witness again, or use case.bind to work inside this one")
        self._opened_by = os.getpid()
        handover.install()
        self.parent = current.current_case()
        current.enter(self)

    def _end(self) -> bool:
        """False in a forked child, which leaves the block too but must not close the case."""
        self.closed = True
        current.leave(self)
        return self._opened_by == os.getpid()

    def _record_opening(self) -> None:
        with _harmless():
            labels: Labels = {"parent": self.parent.id} if self.parent else {}
            values, self._context = self._context, {}
            if self._client_ref is not None:
                values = {"client_ref": self._client_ref, **values}
                with suppress(Exception):
                    labels["reference"] = self._key.digest_of("client_ref", str(self._client_ref).strip()).hex()
            self._settle("case_opened", labels, values)

    def _record_closing(self, error: type[BaseException] | None) -> None:
        with _harmless():
            failure = {"status": "error", "error": error.__name__} if error else None
            self._settle("case_closed", safe_labels(self._key, failure or {"status": "ok"}), {})
            self._recorder.seal()

    def _append(self, step: str, labels: Labels, values: Mapping[str, object], agent: str = "") -> None:
        if not self._opened_by:
            raise _NotOpen("this case is not open: write `with gate.witness(…) as case:`")
        self._settle(step, {**labels, "late": "true"} if self.closed else labels, values, agent)

    def _settle(self, step: str, labels: Labels, values: Mapping[str, object], agent: str = "") -> None:
        key = self._key
        kept = keep(key, dict(values), self._keep_for) if values else None
        agent = agent_label(key, agent or self.agent)
        entry = Step(*stamp(), self.id, agent, step, labels, kept.digest if kept else "")
        self._recorder.settle(Settlement(entry, kept=kept))


class _NotOpen(GatepostError):
    """A mistake in the calling code, which shows on its first run."""


@contextmanager
def _harmless() -> Iterator[None]:
    try:
        yield
    except _NotOpen:
        raise
    except Exception as error:
        # The error's text could quote what was attached.
        logging.getLogger("gatepost").warning("gatepost: a step of a case was not recorded: %s", type(error).__name__)


def _in_another_process(recorder: Callable[[], Witnessing], keep_for: int, agent: str, id: str, closed: bool) -> Case:
    case = Case(recorder(), keep_for, agent, None, {})
    case.id, case.closed, case._opened_by = id, closed, -1
    handover.install()
    return case

"""The tools, the gate and the record of one scene. The tools only note what they were given."""

import logging
import warnings
from importlib import import_module

import pytest
from conformance.driver import Plan, Use
from gate_support import recorded

from gatepost import Gate, GatepostError
from gatepost.record.entry import Decided, Step

WIPE = Use("shell", {"command": "rm -rf ~"})
LIST = Use("shell", {"command": "ls"})
RESET = Use("shell", {"command": "git reset --hard"})


class GapShown(Exception):
    """The host said at set-up that it cannot do this, which is all that the scene can ask of it."""


class Stage:
    def __init__(self, host, feature, is_async, state, caplog, server=None):
        self.driver = import_module(f"conformance.drivers.{host.name}").Driver
        self.gate, self.server = Gate(), server
        self.ran = []
        self._gap, self.is_async, self._state, self._caplog = host.gaps.get(feature), is_async, state, caplog

        def shell(command: str) -> str:
            """Stands in for a shell."""
            self.ran.append(command)
            return "ran"

        def pay(amount: int = 9000) -> str:
            """Stands in for a payment."""
            self.ran.append(amount)
            return "paid"

        def read_crm(query: str) -> str:
            """Stands in for a database."""
            self.ran.append(query)
            return "rows"

        self.tools = [shell, pay, read_crm]

    def plan(self, name, *script, tools=(), rewrite=None):
        own = {tool.__name__: tool for tool in (*self.tools, *tools)}
        return Plan(name, script, list(own.values()), rewrite)

    def build(self, plan, **options):
        if self._gap is None:
            return self.driver(plan, self.gate, options, self.is_async)
        if self._gap.refused:
            with pytest.raises(GatepostError, match=self._gap.says):
                self.driver(plan, self.gate, options, self.is_async)
        else:
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                self.driver(plan, self.gate, options, self.is_async)
            logged = [each.getMessage() for each in self._caplog.records if each.levelno >= logging.WARNING]
            assert self._gap.says in "\n".join([*logged, *(str(each.message) for each in warned)])
        raise GapShown

    def play(self, *script, tools=(), rewrite=None, **options):
        """Run the agent `lead` to its end, and return the tool results that its model was given."""
        plan = self.plan("lead", *script, tools=tools, rewrite=rewrite)
        assert self.build(plan, **options).run()
        assert len(plan.heard) == len(script), plan.heard
        return plan.heard

    @property
    def desk(self):
        """Where people act."""
        return (self.server or self.gate).desk

    def _lines(self):
        if not self.server:
            return recorded(self._state)
        self.gate.close()
        return self.server.lines()

    @property
    def decisions(self):
        return [line for line in self._lines() if isinstance(line.entry, Decided)]

    @property
    def record(self):
        return [(line.entry.agent, line.entry.tool, line.entry.action, line.outcome) for line in self.decisions]

    @property
    def steps(self):
        return [line.entry for line in self._lines() if isinstance(line.entry, Step)]

    def request(self):
        """The id of the one request that waits."""
        (waiting,) = self.desk.reviews()
        return waiting.id


def pay(amount):
    return Use("pay", {"amount": amount})


def assert_refused(text, *words):
    assert "did not run" in text and all(word in text for word in words), text
    assert "internal_error" in words or "internal_error" not in text, text

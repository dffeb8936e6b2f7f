"""What adapters raise. An agent's stopped tool call raises nothing: its model gets an error result."""

from gatepost.hosts.common.refusals import explain
from gatepost.model.decision import Decision
from gatepost.model.errors import ExtraMissing, GatepostError


class HostMissing(ExtraMissing):
    """The framework is not installed."""


class HostUnsupported(GatepostError):
    """The installed framework lacks something that the guard needs, so nothing is attached to it."""


class DelegationRefused(GatepostError):
    """An agent was not started, because no grant could be made for it."""


class Unguardable(GatepostError):
    """Guarded work was about to go to a hosted tool or a remote agent, whose calls the gate cannot check."""


class Refused(GatepostError):
    """A guarded function did not run, or a server was not used. Its text is what a model would be told."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return explain(self.decision)


REFUSALS = (DelegationRefused, Refused, Unguardable)
"""Raised inside a guarded tool, their text is the tool's result, so that the caller can go on."""

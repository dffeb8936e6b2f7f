"""What `/metrics` reports. Every label has a small, fixed set of values."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from gatepost.model.decision import Action

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_decisions = Counter("gatepost_decisions", "Calls decided, by action.", ["action"], registry=REGISTRY)
DECISIONS = {action: _decisions.labels(action.name.lower()) for action in Action}
ENTRIES = Counter("gatepost_entries_appended", "Entries that agents added to the record.", registry=REGISTRY)
SIGN_INS = Counter("gatepost_sign_ins", "Attempts to sign in, by outcome.", ["outcome"], registry=REGISTRY)
REQUESTS = Histogram(
    "gatepost_request_seconds",
    "Time to the first byte of an answer, by route and status.",
    ["route", "status"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5),
    registry=REGISTRY,
)

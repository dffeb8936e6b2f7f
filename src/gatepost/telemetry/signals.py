"""The spans and metrics. A span is made after its decision, so no fault in telemetry can come before a verdict."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from opentelemetry import metrics, trace

from gatepost.model.call import Call
from gatepost.model.decision import Decision
from gatepost.record.arguments import agent_label, id_label, name_label
from gatepost.record.recording import Recording
from gatepost.record.scribe import reason_codes

_OPERATION, _TOOL, _AGENT = "gen_ai.operation.name", "gen_ai.tool.name", "gen_ai.agent.name"
_EXECUTE = "execute_tool"
_MOST_OPEN_CALLS = 4096
_MOST_NAMES = 512
_CHECK_SECONDS = (0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5)
_TOOL_SECONDS = tuple(0.01 * 2**power for power in range(14))


class _Open(NamedTuple):
    """A call that has yet to complete. It has a `span` only where the host made none."""

    span: trace.Span | None
    names: dict[str, str]
    allowed_at: int | None


class Signals:
    """The providers may be set before or after this is made. Its methods never raise."""

    def __init__(self) -> None:
        self._tracer, meter = trace.get_tracer("gatepost"), metrics.get_meter("gatepost")
        self._check_duration = meter.create_histogram(
            "gatepost.check.duration", "s", "Time to decide a call", explicit_bucket_boundaries_advisory=_CHECK_SECONDS
        )
        self._tool_duration = meter.create_histogram(
            "gen_ai.execute_tool.duration", "s", "Time to run a tool", explicit_bucket_boundaries_advisory=_TOOL_SECONDS
        )
        self._findings = meter.create_counter("gatepost.findings", "{finding}", "Findings, by reason code")
        self._open: dict[tuple[str, str], _Open] = {}
        self._names: set[str] = set()
        self._lock = threading.Lock()
        self._has_failed = False

    def have_provider(self) -> bool:
        # The public getters read the environment each time, which would cost more than all the rest.
        return bool(getattr(trace, "_TRACER_PROVIDER", True) or getattr(metrics._internal, "_METER_PROVIDER", True))

    def decided(self, recorder: Recording, call: Call, decision: Decision, policy: str, began: int) -> None:
        """`began` is from `time.time_ns`. Names and ids are given as in the record, where odd ones are digests."""
        with self._contained():
            now, key = time.time_ns(), recorder.key
            codes = reason_codes(key, decision)
            names = _given({_TOOL: name_label(key, call.tool), _AGENT: agent_label(key, call.agent)})
            ids = {"gatepost.session.id": call.session, "gatepost.call.id": call.call_id}
            verdict = _given({"gatepost.action": str(decision.action), "gatepost.would": str(decision.would or "")})
            about = _given({"gatepost.policy.version": policy, "gatepost.review.id": decision.review or ""})
            about |= {name: id_label(key, text) for name, text in ids.items() if text}

            running = self._opened(call, names, began, now if decision.allowed else None) if call.call_id else None
            self._tracer.start_span(
                f"check_tool {names[_TOOL]}",
                trace.set_span_in_context(running) if running else None,
                attributes={_OPERATION: "check_tool", **names, **verdict, **about, "gatepost.reason_codes": codes},
                start_time=began,
            ).end(now)
            counted = self._bounded(names) | verdict
            self._check_duration.record(max(now - began, 0) / 1e9, counted)
            for code in codes:
                self._findings.add(1, {**counted, "gatepost.reason_code": code})

    def completed(self, session: str, call_id: str, outcome: str) -> None:
        with self._contained():
            with self._lock:
                call = self._open.pop((session, call_id), None)
            if call is None:
                return
            error = "refused" if call.allowed_at is None else {"ok": "", "error": "_OTHER"}.get(outcome, outcome)
            failure = _given({"error.type": error})
            if call.span:
                call.span.set_attributes(failure)
                call.span.set_status(trace.StatusCode.ERROR if error else trace.StatusCode.UNSET)
                call.span.end()
            if call.allowed_at is not None:
                seconds = max(time.time_ns() - call.allowed_at, 0) / 1e9
                self._tool_duration.record(seconds, self._bounded(call.names) | failure)

    def _opened(self, call: Call, names: dict[str, str], began: int, allowed_at: int | None) -> trace.Span | None:
        place = call.session, call.call_id
        with self._lock:
            earlier = self._open.pop(place, None)
        span = earlier.span if earlier else None
        if span is None and not _host_traces_tools():
            attributes = {_OPERATION: _EXECUTE, **names}
            span = self._tracer.start_span(f"{_EXECUTE} {names[_TOOL]}", attributes=attributes, start_time=began)
        with self._lock:
            self._open[place] = _Open(span, names, allowed_at)
            oldest = self._open.pop(next(iter(self._open))) if len(self._open) > _MOST_OPEN_CALLS else None
        if oldest and oldest.span:
            oldest.span.end()
        return span

    def _bounded(self, names: dict[str, str]) -> dict[str, str]:
        """A model can make up tools without end, and a metric keeps a series for each."""
        if len(self._names) < _MOST_NAMES:
            self._names.update(names.values())
        return {attribute: name if name in self._names else "_OTHER" for attribute, name in names.items()}

    @contextmanager
    def _contained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._has_failed:
                self._has_failed = True
                logging.getLogger("gatepost").warning("Telemetry failed (%s). Calls go on.", type(error).__name__)


def _host_traces_tools() -> bool:
    """Strands opens its tool span only after the decision, so any GenAI span is the sign. ADK labels its own late."""
    span = trace.get_current_span()
    return _OPERATION in (getattr(span, "attributes", None) or {}) or getattr(span, "name", "").startswith(_EXECUTE)


def _given(attributes: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in attributes.items() if value}

"""OpenTelemetry spans and metrics for each decision. They hold names and codes, never a value or a message.

Nothing here imports OpenTelemetry first: a process that has not imported it has no provider to report to.
"""

import sys
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatepost.telemetry.signals import Signals


def listening() -> "Signals | None":
    """Where to report, if the application has set a provider. It is asked on every call, so it must stay cheap."""
    if "opentelemetry" not in sys.modules:
        return None
    signals = _signals()
    return signals if signals and signals.have_provider() else None


@cache
def _signals() -> "Signals | None":
    try:
        from gatepost.telemetry.signals import Signals

        return Signals()
    except Exception as error:
        import logging

        from gatepost.model.extras import advice

        said = "Telemetry is off: OpenTelemetry did not load (%r). %s"
        logging.getLogger("gatepost").warning(said, error, advice("otel", "It"))
        return None

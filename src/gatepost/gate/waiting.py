"""Waiting for a person's answer."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gatepost.model.decision import Action, Decision
from gatepost.model.durations import SECOND, Duration, microseconds
from gatepost.model.errors import GatepostError
from gatepost.model.mistakes import at
from gatepost.oversight.halts import halted

if TYPE_CHECKING:
    from gatepost.gate.remote.desk import RemoteDesk
    from gatepost.oversight.desk import Desk

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


def pauses(wait: Duration) -> Iterator[float]:
    """Seconds to sleep between looks, until `wait` has passed. Raises `PolicyError` at once."""
    with at("wait"):
        return _until(time.monotonic() + microseconds(wait) / SECOND)


def _until(deadline: float) -> Iterator[float]:
    pause = _FIRST_PAUSE
    while (left := deadline - time.monotonic()) > 0:
        yield min(pause, left)
        pause = min(pause * 1.5, _LONGEST_PAUSE)


def is_held(decision: Decision) -> bool:
    return decision.action is Action.REVIEW and decision.review is not None


def has_news(desk: "Desk | RemoteDesk", decision: Decision) -> bool:
    """Whether asking again could give another verdict. Looking records nothing."""
    try:
        request = desk.review(decision.review or "")
        return request.state != "pending" or halted(desk.halts(), request.agent) is not None
    except GatepostError:
        return False

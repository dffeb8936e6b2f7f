"""A clock set to the past, so that the real gate can write a week of history in a moment."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

MINUTE, HOUR, DAY = 60, 3600, 86_400


class Clock:
    def __init__(self) -> None:
        self._real, self._behind = time.time_ns, 0.0

    def time_ns(self) -> int:
        return self._real() - int(self._behind * 1e9)

    def set(self, seconds_ago: float) -> None:
        self._behind = seconds_ago

    def wait(self, seconds: float) -> None:
        self._behind = max(0, self._behind - seconds)


@contextmanager
def turned_back() -> Iterator[Clock]:
    """It is the whole process's clock, so use it before any server runs."""
    clock = Clock()
    with patch.object(time, "time_ns", clock.time_ns):
        yield clock

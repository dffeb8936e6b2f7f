"""Lengths of time, as people write them."""

import re
from datetime import timedelta

from msgspec import Struct, ValidationError, convert

from gatepost.model.errors import PolicyError
from gatepost.model.mistakes import at

Duration = float | str
"""Seconds, or text such as `"90s"`, `"1h30m"`, `"2 days"` or `"PT1H"`."""

SECOND = 10**6
"""The record and the store count time in microseconds."""

_LONGEST_SECONDS = 100 * 365 * 24 * 3600


def microseconds(duration: Duration | timedelta) -> int:
    seconds = _parsed(duration.strip()) if isinstance(duration, str) else duration
    if isinstance(seconds, timedelta):
        seconds = seconds.total_seconds()
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= _LONGEST_SECONDS:
        raise PolicyError(f'{duration!r} is not a length of time; give seconds above 0, or text such as "90s" or "2h"')
    return max(1, round(seconds * SECOND))


def _parsed(text: str) -> object:
    from pytimeparse2 import parse  # type: ignore[import-untyped]

    if ":" in text:
        raise PolicyError(f'{text!r} could be hours or minutes; write it as "1h30m" or "1m30s"')
    if re.fullmatch(r"(?i)P(\d+[YMWD])+", text):  # msgspec knows no unit above a day.
        return parse(text[1:].lower().replace("m", "mo"))
    refuse_if_months(text)
    try:
        return convert(text, timedelta) if text.upper().startswith("P") else parse(re.sub(r"(?i) and ", " ", text))
    except ValidationError:
        return None


def refuse_if_months(text: str) -> None:
    """A capital M is months to some programs, and minutes to others. After hours it is minutes."""
    if re.fullmatch(r"(?:[\d.]+ ?[Yy],? ?)?[\d.]+ ?M", text):
        raise PolicyError(f"{text!r} could be months or minutes; write it as 6 months or 6 min")


def in_words(length: int) -> str:
    """Microseconds, in the largest unit that divides them."""
    seconds = length / SECOND
    size, unit = next(
        ((size, unit) for size, unit in ((86400, "d"), (3600, "h"), (60, "min")) if seconds % size == 0), (1, "s")
    )
    return f"{seconds / size:g} {unit}"


class Rate(Struct, frozen=True):
    """At most `calls` in any stretch of time as long as `per`."""

    calls: int
    """How many."""
    per: Duration
    """Seconds, or text such as `1 min`."""

    def checked(self) -> tuple[int, int]:
        """The count, and the stretch in microseconds."""
        if self.calls < 1:
            raise PolicyError("calls: expected 1 or more")
        with at("per"):
            return self.calls, microseconds(self.per)

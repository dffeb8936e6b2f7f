"""Counts, lengths of time and unknown parts, in words."""

from gatepost.model.durations import SECOND
from gatepost.model.values import UNKNOWN


def spelled_out(text: str) -> str:
    return text.replace(UNKNOWN, "<unknown>")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def roughly(length: int) -> str:
    seconds = max(0, round(length / SECOND))
    size, unit = next(
        ((size, unit) for size, unit in ((86400, "d"), (3600, "h"), (60, "min")) if seconds >= 2 * size), (1, "s")
    )
    return f"{round(seconds / size):,} {unit}"

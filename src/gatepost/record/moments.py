"""Points in time, as people write them and as the record counts them: in microseconds since 1970, UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from gatepost.model.durations import SECOND, microseconds, refuse_if_months
from gatepost.model.errors import GatepostError, PolicyError
from gatepost.record.entry import now

_EPOCH = datetime.fromtimestamp(0, UTC)
_DAY = 24 * 3600 * SECOND
_DAYS_BACK = {"today": 0, "yesterday": 1}
_LATEST = 253_402_300_799 * SECOND
_ADVICE = "write it as 2027-01-31, 2027-01-31T14:00Z, 2h or yesterday"


def as_datetime(time: int) -> datetime:
    """A damaged entry may hold any number, so times past the calendar's ends become those ends."""
    return _EPOCH + timedelta(microseconds=min(max(time, 0), _LATEST))


def as_text(time: int) -> str:
    return as_datetime(time).isoformat(timespec="microseconds")


def moment(given: datetime | str, *, end: bool = False) -> int:
    """A time without a zone is in UTC. A whole day stands for its start, or with `end` for the start of the next."""
    if isinstance(given, datetime):
        return (given.replace(tzinfo=given.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    text = " ".join(given.split())
    words = re.sub(r"^an? (?=hour|minute|day|week|month|year)", "1 ", text.lower()).removesuffix(" ago")
    # In seconds, milliseconds or microseconds. Without the @, one that starts with 2 could be a date and an hour.
    if unix := re.fullmatch(r"(?:@|(?=1))(\d{10})(\d{3}|\d{6})?", text):
        return int(unix[1] + (unix[2] or "").ljust(6, "0"))
    if words == "now":
        return now()
    if words in _DAYS_BACK:
        return (now() // _DAY - _DAYS_BACK[words] + end) * _DAY
    refuse_if_months(text.removesuffix(" ago"))
    if re.fullmatch(r"p?t?[\d.]+ ?[a-z][\w., ]*", words) and not re.search(r"\d{8}", words):
        with suppress(PolicyError, ValueError):
            return now() - microseconds(words.upper() if words.startswith("p") else words)
    time, is_whole_day = _parsed(text)
    return moment(time) + (_DAY if end and is_whole_day else 0)


def _parsed(text: str) -> tuple[datetime, bool]:
    from dateutil.parser import parse  # type: ignore[import-untyped]

    # dateutil takes "UTC+2" in the POSIX sense, as two hours behind.
    plain = re.sub(r"(?i)(UTC|GMT|(?<=:\d\d )[a-z]{3,5})(?=[+-]\d)", "", text)
    may_swap = not re.match(r"\d{4}", plain)
    try:
        # What the text leaves out or leaves open comes out differently in the two readings.
        one = parse(plain, default=datetime(2000, 1, 1), tzinfos=_offset)
        other = parse(
            plain, default=datetime(2004, 3, 3, 1), tzinfos=_offset, dayfirst=may_swap, yearfirst=not may_swap
        )
        one.utcoffset()
    except (ValueError, OverflowError):
        raise GatepostError(f"{text!r} is not a date or a length of time; {_ADVICE}") from None
    if one.date() != other.date() or not re.search(r"\d{4}", plain):
        raise GatepostError(f"{text!r} could mean more than one day; {_ADVICE}")
    return one, one.hour != other.hour


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise GatepostError(f"the zone {name!r} could mean more than one offset; give one such as -05:00")
    return seconds

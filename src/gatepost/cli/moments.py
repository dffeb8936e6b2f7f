"""The record's times, at a glance."""

from gatepost.record.moments import as_datetime


def as_clock(time: int) -> str:
    return f"{as_datetime(time):%Y-%m-%d %H:%M:%S}Z"

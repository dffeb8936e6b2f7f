"""Limits on how often someone may ask. Each replica counts for itself."""

from ipaddress import IPv6Address, ip_address, ip_network
from time import monotonic

from gatepost.server.errors import TooMany

BURST_SECONDS = 10
"""How many seconds' worth of requests may come at once."""

_MOST_TRACKED = 100_000


class Rate:
    """The generic cell rate algorithm: one number for each sender, the time until which it has spent."""

    def __init__(self, per_second: float, what: str) -> None:
        self._cost = 1 / per_second
        self._burst = max(0, BURST_SECONDS - self._cost)
        self._what = what
        self._spent_until: dict[str, float] = {}

    def require_room(self, sender: str) -> float:
        """Give the time from which the sender's next request counts."""
        now = monotonic()
        until = self._spent_until.get(sender, now)
        if until - now > self._burst:
            raise TooMany(self._what, until - now - self._burst)
        return until if until > now else now

    def take(self, sender: str) -> None:
        if len(self._spent_until) >= _MOST_TRACKED:
            self._spent_until.clear()
        self._spent_until[sender] = self.require_room(sender) + self._cost


def sender_at(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return ""
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address

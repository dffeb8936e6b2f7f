"""The paths and hosts that a limit permits."""

import os
import re

from gatepost.model.facts import Facts
from gatepost.model.patterns import PathPattern, Patterns, listed, name_is_covered, normal_host

# Anything else, such as a comma, could let a tool read several hosts where a wildcard saw one.
_is_plain_host = re.compile(r"[\w.:-]+", re.ASCII).fullmatch


class Paths:
    def __init__(self, patterns: Patterns) -> None:
        self._patterns = [PathPattern(pattern, "/") for pattern in listed(patterns)]

    def cover(self, path: str, home: str, facts: Facts) -> bool:
        """Paths are judged by where they lead, so `~` also stands for where the home folder really is."""
        return self._cover(path, home) or self._cover(path, self._real(home, facts))

    def _cover(self, path: str, home: str) -> bool:
        return any(pattern.covers(path, home) for pattern in self._patterns)

    def _real(self, home: str, facts: Facts) -> str:
        # A link at a place itself is not followed: an agent that may write there could have put it there.
        if self._cover(home, home):
            return os.path.join(facts.real_path(os.path.dirname(home)), os.path.basename(home))
        return facts.real_path(home)

    def __str__(self) -> str:
        return in_brief([pattern.text for pattern in self._patterns])


class Hosts:
    def __init__(self, patterns: Patterns) -> None:
        self._patterns = listed(patterns)

    def cover(self, host: str) -> bool:
        host = normal_host(host)
        return bool(_is_plain_host(host)) and any(name_is_covered(host, pattern) for pattern in self._patterns)

    def __str__(self) -> str:
        return in_brief(self._patterns)


def in_brief(names: list[str], most: int = 8) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest or "none"

"""Where a path leads, through `~`, `..`, the links on the disk and those that the call itself has made."""

import re

from msgspec import Struct

from gatepost.model.errors import OverLimit
from gatepost.model.facts import Facts
from gatepost.model.limits import BASE_STEPS
from gatepost.model.paths import resolve
from gatepost.model.values import UNKNOWN

_PARENT = re.compile(r"(?<![^/])\.\.(?![^/])")
# The system's own limits.
_MOST_LINKS = 40
_LONGEST_PATH = 4096
_OWN_DESCRIPTORS = re.compile(r"^/proc/(?:self|thread-self)/fd/")


class Locator(Struct, eq=False):
    """The part of a `Reading` that emits no effect."""

    facts: Facts
    cwd: str
    home: str
    machine: str = ""
    links: dict[str, str] = {}
    """The links this call made, and their targets."""
    steps_left: int = BASE_STEPS

    def spend(self, steps: int = 1) -> None:
        """Count work that loops, functions or expansions can multiply."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OverLimit(f"Its loops, functions or expansions take over {BASE_STEPS:,} steps to follow.")

    def resolve(self, path: str) -> str:
        """`path` absolute and normalised. A `..` after a link leaves the link's target, as it does for the system."""
        spelt = resolve(self.cwd, path)
        if ".." not in path or (path == ".." and self._followed(self.cwd) == self.cwd):
            return spelt
        if (real := self._climbed(path)) != self._followed(spelt):
            return real
        return spelt

    def expand_user(self, path: str) -> str:
        """`path` with a leading `~` or `~name` replaced, as a shell or `os.path.expanduser` does."""
        if not path.startswith("~"):
            return path
        user, slash, rest = path[1:].partition("/")
        homes, _, own_name = self.home.rpartition("/")
        if user in ("", own_name):
            return self.home + slash + rest
        return ("/root" if user == "root" else f"{homes or '/home'}/{user}") + slash + rest

    def names_of(self, path: str) -> tuple[str, ...]:
        """`path` normalised and, if links lead elsewhere, the places they may lead to. The system's is last."""
        spelt = resolve(self.cwd, path)
        if spelt.startswith(("/dev/fd/", "/dev/std", "/proc/")):
            # These would lead to the gate's own descriptors, not to the call's.
            return (_OWN_DESCRIPTORS.sub("/dev/fd/", spelt),)
        real = self._followed(spelt) if self.links or self.machine else self.facts.real_path(spelt)
        # Some programs normalise a path before they open it, so both readings of `link/..` count.
        if ".." in path and (climbed := self._climbed(path)) != real:
            return (*dict.fromkeys(name for name in (spelt, real) if name != climbed), climbed)
        return (spelt,) if real == spelt else (spelt, real)

    def _climbed(self, path: str) -> str:
        """Where `path` leads when the links before each `..` are followed first."""
        start, *steps = _PARENT.split(path)
        real = self._followed(resolve(self.cwd, start))
        for below in steps:
            self.spend(len(real) >> 8)
            real = self._followed(resolve(real, f"..{below}"))
        return real

    def _followed(self, path: str) -> str:
        """A normalised path with its links followed: those that this call made, and those on the disk."""
        for _ in range(_MOST_LINKS):
            linked = self._through_new_link(path) if self.links else path
            if linked == path and not self.machine:
                linked = self.facts.real_path(path)
            if linked == path or not self.links:
                return linked
            path = linked
        return UNKNOWN

    def _through_new_link(self, path: str) -> str:
        head = path[:_LONGEST_PATH]
        while head:
            if head in self.links:
                self.spend()
                return resolve("/", self.links[head] + path[len(head) :])
            head = head.rpartition("/")[0]
        return path

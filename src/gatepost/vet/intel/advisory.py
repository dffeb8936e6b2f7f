"""One OSV record, and which versions of a package it is about."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Annotated

from msgspec import Meta, Struct

from gatepost.vet.names.popular import normalise
from gatepost.vet.targets import Ecosystem
from gatepost.vet.versions import FAR_FUTURE, Key, admits, edges, is_range, key_of

OSV_NAMES: dict[Ecosystem, str] = {"pypi": "PyPI", "npm": "npm"}

Id = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,99}\Z")]
"""Ids go into addresses and into messages that a model reads. No other text of a record does."""

_ECOSYSTEMS = {name.lower(): ecosystem for ecosystem, name in OSV_NAMES.items()}
_MALWARE_WORDS = re.compile(r"malware|malicious (?:code|package|project|release|version|crypto)|backdoor", re.I)
_ZERO = "0.0.0"


class Stretch(Struct, frozen=True):
    """Versions from `start` on, or from the first, up to `end`, or without end."""

    start: str | None
    end: str | None
    includes_end: bool = False


class Advisory(Struct, frozen=True, array_like=True):
    """What one record says of one package. Each range is a list of events, such as `("fixed", "1.2")`."""

    id: str
    malware: bool
    severity: str = ""
    aliases: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()
    ranges: tuple[tuple[tuple[str, str], ...], ...] = ()

    def affects(self, ecosystem: Ecosystem, version: str) -> bool:
        key = key_of(ecosystem, version)
        if version in self.versions or self.affects_all(ecosystem):
            return True
        if key is None:
            return False
        listed = any(key_of(ecosystem, each) == key for each in self.versions)
        return listed or any(_holds(ecosystem, stretch, key) for stretch in self._stretches(ecosystem))

    def affects_all(self, ecosystem: Ecosystem) -> bool:
        return Stretch(None, None) in self._stretches(ecosystem)

    def affects_newest(self, ecosystem: Ecosystem, wanted: str) -> bool:
        """Whether neither `wanted` nor the advisory has an upper end."""
        return admits(ecosystem, wanted, FAR_FUTURE) and self.affects(ecosystem, FAR_FUTURE)

    def may_affect(self, ecosystem: Ecosystem, wanted: str) -> bool:
        """False only if no version that `wanted` admits is affected."""
        if not is_range(ecosystem, wanted) or any(admits(ecosystem, wanted, each) for each in self.versions):
            return True
        named = edges(ecosystem, wanted)
        return any(
            admits(ecosystem, wanted, stretch.start or _ZERO) or any(_holds(ecosystem, stretch, key) for key in named)
            for stretch in self._stretches(ecosystem)
        )

    def is_unclear(self, ecosystem: Ecosystem) -> bool:
        """Whether it does not say, in terms that can be read, which versions it is about."""
        return not self.versions and not (self.ranges and all(_is_readable(ecosystem, each) for each in self.ranges))

    def _stretches(self, ecosystem: Ecosystem) -> list[Stretch]:
        readable = (events for events in self.ranges if _is_readable(ecosystem, events))
        return [stretch for events in readable for stretch in _stretches(ecosystem, events)]


def _is_readable(ecosystem: Ecosystem, events: tuple[tuple[str, str], ...]) -> bool:
    return all(event == ("introduced", "0") or key_of(ecosystem, event[1]) is not None for event in events)


def _stretches(ecosystem: Ecosystem, events: tuple[tuple[str, str], ...]) -> Iterator[Stretch]:
    """Events may come in any order. Where one version both ends and starts a stretch, the open one ends first."""

    def position(event: tuple[str, str]) -> Key:
        return key_of(ecosystem, event[1])

    is_open, start = ("introduced", "0") in events, None
    later = sorted((event for event in events if event != ("introduced", "0")), key=position)
    for _, together in groupby(later, position):
        for kind, version in sorted(together, key=lambda event, first=is_open: (event[0] == "introduced") == first):  # type: ignore[misc]
            if kind == "introduced" and not is_open:
                is_open, start = True, version
            elif kind != "introduced" and is_open:
                is_open = False
                yield Stretch(start, version, kind == "last_affected")
    if is_open:
        yield Stretch(start, None)


def _holds(ecosystem: Ecosystem, stretch: Stretch, key: Key) -> bool:
    if stretch.start is not None and key < key_of(ecosystem, stretch.start):
        return False
    end = stretch.end and key_of(ecosystem, stretch.end)
    return bool(end is None or key < end or (stretch.includes_end and key == end))


class _Named(Struct):
    ecosystem: str = ""
    name: str = ""


class _Range(Struct):
    type: str
    events: list[dict[str, str]] = []


class _Affected(Struct):
    package: _Named | None = None
    ranges: list[_Range] | None = None
    versions: list[str] | None = None


class _Specific(Struct):
    severity: object = None
    cwe_ids: object = None


class Record(Struct):
    """The fields of OSV's schema that vetting reads."""

    id: Id
    modified: datetime
    withdrawn: datetime | None = None
    aliases: list[str] | None = None
    summary: str | None = None
    details: str | None = None
    affected: list[_Affected] | None = None
    database_specific: _Specific | None = None

    @property
    def changed(self) -> float:
        """A withdrawal can be later than `modified`."""
        return max(timestamp(moment) for moment in (self.modified, self.withdrawn) if moment)

    def ecosystems(self) -> set[Ecosystem]:
        return {ecosystem for ecosystem, _ in self._by_package()}

    def advisories(self) -> dict[tuple[Ecosystem, str], Advisory]:
        """By ecosystem and normalised name. A withdrawn record has none."""
        if self.withdrawn:
            return {}
        specific = self.database_specific or _Specific()
        severity = specific.severity.lower() if isinstance(specific.severity, str) else ""
        found = {}
        for package, parts in self._by_package().items():
            versions = tuple(version for part in parts for version in part.versions or ())
            ranges = tuple(_events(each) for part in parts for each in part.ranges or () if each.type != "GIT")
            fixed = any(kind == "fixed" for events in ranges for kind, _ in events)
            malware = self._is_malware(specific, fixed)
            found[package] = Advisory(self.id, malware, severity, tuple(self.aliases or ()), versions, ranges)
        return found

    def _by_package(self) -> dict[tuple[Ecosystem, str], list[_Affected]]:
        parts: dict[tuple[Ecosystem, str], list[_Affected]] = {}
        for part in self.affected or ():
            if part.package and (ecosystem := _ECOSYSTEMS.get(part.package.ecosystem.strip().lower())):
                parts.setdefault((ecosystem, normalise(ecosystem, part.package.name)), []).append(part)
        return parts

    def _is_malware(self, specific: _Specific, fixed: bool) -> bool:
        if self.id.startswith("MAL-") or (isinstance(specific.cwe_ids, list) and "CWE-506" in specific.cwe_ids):
            return True
        if not self.id.startswith("PYSEC-"):
            return False
        # PyPA's records have no field for it. Its takedowns get no CVE, and as a rule no fixed release either.
        kinds = {alias.partition("-")[0] for alias in self.aliases or ()}
        if "CVE" in kinds:
            return False
        return (not fixed and "GHSA" not in kinds) or bool(_MALWARE_WORDS.search(f"{self.summary} {self.details}"))


def _events(given: _Range) -> tuple[tuple[str, str], ...]:
    return tuple(event for each in given.events for event in each.items() if event != ("limit", "*"))


def timestamp(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()

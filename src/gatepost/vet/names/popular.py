"""The lists of popular names, most popular first: the shipped one, or a refreshed one in the state folder."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from math import log

from gatepost.store.folder import VETTING, state_folder

ECOSYSTEMS = ("pypi", "npm")
_PROJECT_RANK, _FOREMOST = 1000, 2000
_SMOOTHING = 5
_PYPI_SEPARATORS = re.compile(r"[-_.]+")
_NO_SEPARATORS = str.maketrans("", "", "-_./@")
_SPACED = str.maketrans("-_./@", "     ")


def normalise(ecosystem: str, name: str) -> str:
    """The name as its registry compares it. npm tells `JSONStream` from `jsonstream`."""
    return _PYPI_SEPARATORS.sub("-", name).lower() if ecosystem == "pypi" else name


def letters(name: str) -> str:
    """What is left of a name for a reader who overlooks case and separators."""
    return name.translate(_NO_SEPARATORS).lower()


def words_in(name: str) -> list[str]:
    return name.translate(_SPACED).lower().split()


class Popular:
    """One list. A rank is a position in it. Each index is built at first use, because a hook is a process a call."""

    def __init__(self, ecosystem: str, text: str) -> None:
        self.ecosystem = ecosystem
        header = re.match(r"(?:#.*\n)*", text)
        self._body = text[header.end() :] if header else text
        self.ranked = self._body.splitlines()
        self.names = frozenset(self.ranked)

    @cached_property
    def targets(self) -> "Targets":
        return Targets(self.ranked, letters(self._body).splitlines(), _well_known_projects())

    @cached_property
    def scopes(self) -> "Popular":
        """The npm scopes, each at the rank of its packages."""
        return Popular(self.ecosystem, "\n".join(name[: name.find("/") + 1] for name in self.ranked))

    @cached_property
    def words(self) -> Counter[str]:
        return Counter(words_in(self._body))

    @cached_property
    def _occurrences(self) -> Counter[str]:
        """How often each run of up to three letters stands in the list's words, which have a space on both sides."""
        text, runs = f" {'  '.join(self.words)}   ", Counter[str]()
        for (first, second, third), times in Counter(zip(text, text[1:], text[2:], strict=False)).items():
            runs[first] += times
            runs[first + second] += times
            runs[first + second + third] += times
        runs[""] = len(text) - 1
        return runs

    def mentions(self, name: str) -> int:
        """How many listed names hold the rarest word of this one, as `flask-cors` holds `flask`."""
        return min((self.words[word] for word in words_in(name)), default=0)

    def surprise(self, word: str) -> float:
        """How unlikely someone is to choose this word, in nats, by the runs of up to three letters in listed names."""
        count, word, total = self._occurrences.__getitem__, f" {word} ", 0.0
        for end in range(2, len(word) + 1):
            chance = (count(word[end - 1]) + 1) / count("")
            for start in range(end - 2, max(end - 4, -1), -1):
                chance = (count(word[start:end]) + _SMOOTHING * chance) / (count(word[start : end - 1]) + _SMOOTHING)
            total -= log(chance)
        return total


class Spellings:
    """One edit leaves the first or the last letter of a name as it was, so most spellings need no comparing."""

    def __init__(self, spellings: Iterable[str]) -> None:
        self._starting: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._ending: dict[tuple[int, str], list[str]] = defaultdict(list)
        for spelling in spellings:
            self._starting[len(spelling), spelling[0]].append(spelling)
            self._ending[len(spelling), spelling[-1]].append(spelling)

    def sharing_an_end(self, spelling: str, lengths: range) -> list[str]:
        found: list[str] = []
        for length in lengths:
            found += self._starting.get((length, spelling[:1]), ())
            found += self._ending.get((length, spelling[-1:]), ())
        return found


class Targets:
    """What can be imitated, by its `letters`: listed names, well-known projects, and `urllib3` without its number."""

    def __init__(self, ranked: Sequence[str], spellings: Sequence[str], projects: Sequence[str]) -> None:
        self._ranked = ranked
        self.ranks = dict(zip(reversed(spellings), range(len(spellings) - 1, -1, -1), strict=True))
        self.ranks.pop("", None)
        self.projects: dict[str, str] = {}
        for project in projects:
            if self.ranks.get(project, _FOREMOST) >= _FOREMOST:
                self.projects[project] = self.name_of(project) if project in self.ranks else project
                self.ranks[project] = _PROJECT_RANK
        for rank, spelling in enumerate(spellings[:_PROJECT_RANK]):
            stem = spelling[:-1]
            if len(stem) > 3 and stem.isalpha() and spelling[-1].isdigit() and stem not in self.projects:
                self.ranks[stem] = min(rank, self.ranks.get(stem, rank))
        self.every = Spellings(self.ranks)
        self.foremost = Spellings(spelling for spelling, rank in self.ranks.items() if rank < _FOREMOST)

    def name_of(self, spelling: str) -> str:
        return self.projects.get(spelling) or self._ranked[self.ranks[spelling]]


@cache
def _well_known_projects() -> list[str]:
    with open(os.path.join(os.path.dirname(__file__), "projects.txt"), encoding="utf-8") as file:
        return file.read().partition("\n")[2].split()


def refreshed_path(ecosystem: str) -> str:
    return os.path.join(state_folder(), VETTING, f"popular-{ecosystem}.txt")


def shipped_path(ecosystem: str) -> str:
    return os.path.join(os.path.dirname(__file__), f"{ecosystem}.txt")


def popular(ecosystem: str) -> Popular:
    path = refreshed_path(ecosystem)
    try:
        return _load(ecosystem, path, os.stat(path).st_mtime_ns)
    except OSError:
        return _load(ecosystem, shipped_path(ecosystem), 0)


@lru_cache(maxsize=4)
def _load(ecosystem: str, path: str, modified: int) -> Popular:
    with open(path, encoding="utf-8") as file:
        return Popular(ecosystem, file.read())

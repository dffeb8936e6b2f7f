"""What a file may hold at the moment an installer reads it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from glob import glob
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct

from gatepost.model.effects.packages import Install
from gatepost.model.facts import Elsewhere, Facts
from gatepost.model.paths import is_glob, is_under
from gatepost.model.text import decoded
from gatepost.model.values import UNKNOWN, sources_of

MAX_LIST_BYTES = 64 * 1024 * 1024
_MOST_WILD_SEGMENTS = 2

Author = Literal["user", "project", "agent"]


class Text(Struct, frozen=True):
    """`content` has `UNKNOWN` for each part that cannot be told."""

    path: str
    content: str
    author: Author


class Files:
    def __init__(self, command: Sequence[Install], home: str, facts: Facts, written: Mapping[str, str]) -> None:
        self.home = home
        self.is_local = not command[0].machine
        self.sees_this_machine = not isinstance(facts, Elsewhere)
        self.environ: Mapping[str, str] = os.environ if self.sees_this_machine else {}
        self.too_large: list[str] = []
        self._facts = facts
        self._before = dict(command[0].written)
        self._after = written if self.is_local else {}
        self._read: dict[tuple[str, Author], list[Text]] = {}

    def read(self, path: str, owner: Author = "project") -> list[Text]:
        """Each thing that it may hold; none if there is no such file. `owner` wrote it, unless the agent did."""
        if (path, owner) not in self._read:
            real = self._facts.real_path(path) if self.is_local else path
            author: Author = "agent" if self.is_agents(real) else owner
            contents = dict.fromkeys(content.removeprefix("\ufeff") for content in self._contents(real))
            self._read[path, owner] = [Text(path, content, author) for content in contents]
        return self._read[path, owner]

    def whole(self, path: str, owner: Author = "project") -> list[Text]:
        """As `read`, for a format of which a part is no use."""
        return [text for text in self.read(path, owner) if UNKNOWN not in text.content[:1] + text.content.rstrip()[-1:]]

    def is_agents(self, path: str) -> bool:
        return path in self._before or path in self._after or bool(self.is_local and self._facts.written(path))

    def exists(self, path: str) -> bool:
        return self.is_agents(path) or (self.is_local and self.is_on_disk(path))

    def is_on_disk(self, path: str) -> bool:
        return self.sees_this_machine and os.path.exists(path)

    def found_on_disk(self, pattern: str) -> list[str]:
        return glob(pattern) if self.sees_this_machine else []

    def matching(self, pattern: str) -> list[str]:
        """The files that a shell would put for `pattern`. One that could walk the whole disk has none."""
        if not (self.is_local and 0 < sum(map(is_glob, pattern.split("/"))) <= _MOST_WILD_SEGMENTS):
            return []
        written = (path for path in self._after if PurePosixPath(path).match(pattern))
        return sorted({*self.found_on_disk(pattern), *written})

    def downloaded_from(self, path: str) -> list[str]:
        """The hosts that this call fetches the file from, so that what it will hold cannot be seen."""
        written = self._before.get(path, self._after.get(path, ""))
        return [source.name for source in sources_of(written) if source.kind == "network"]

    def _contents(self, path: str) -> Iterator[str]:
        written = self._before.get(path, self._after.get(path))
        if written is not None:
            yield written
            if UNKNOWN not in written and path in self._before:
                return
        # A file that was added to or copied in this call may still hold what it, or its original, held before.
        originals = [source.name for source in sources_of(written or "") if source.kind == "file"]
        for name in (path, *originals) if self.is_local else ():
            yield from self._facts.written(name)[:1]
            yield from self._on_disk(name) if self.sees_this_machine else ()

    def _on_disk(self, path: str) -> list[str]:
        # Closing any descriptor of the store's file would drop this process's locks on it.
        is_ours = self._facts.state and is_under(self._facts.real_path(path), self._facts.state)
        if is_ours or path.startswith(("/dev/", "/proc/")) or not os.path.isfile(path):
            return []
        try:
            with open(path, "rb") as file:
                if os.fstat(file.fileno()).st_size > MAX_LIST_BYTES:
                    self.too_large.append(path)
                    return []
                data = file.read()
        except OSError:
            return []
        return [decoded(data, "ignore")]


def upwards(folder: str) -> Iterator[str]:
    """`folder` and each one above it, without a slash at the end."""
    folder = folder.rstrip("/")
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""

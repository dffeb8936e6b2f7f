"""What a reader learns beside the effects: which settings a write adds, and which folders the session made.

A note only ever excuses an effect, so one that is lost or was never taken leaves the stricter verdict.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from gatepost.model.effects.base import Effect
from gatepost.model.facts import Facts
from gatepost.model.paths import is_glob
from gatepost.model.values import UNKNOWN

SettingKind = Literal["variable", "alias", "source", "evaluate", "run", "job", "sshd", "ssh", "limit"]

_DEEPEST = 32


class Setting(Struct, frozen=True, gc=False):
    """One thing that a settings file says. `$NAME` stays as it is spelt, and `UNKNOWN` is a command's output.

    `evaluate` runs what a command prints. For it and for `run`, `name` is the program and `value` its arguments.
    """

    kind: SettingKind
    name: str
    value: str = ""


class Edit(Struct, frozen=True):
    """All that a write changes in a settings file, apart from comments."""

    added: tuple[Setting, ...]
    removed: tuple[Setting, ...] = ()


class Disk(Facts):
    """The facts of a gate that sees this machine's files. `Facts` alone cannot tell missing from unknown."""

    def first_missing(self, path: str) -> str | None:
        """The shortest start of `path` at which there is certainly nothing."""
        return None

    def holds_mount(self, folder: str) -> bool:
        """Whether another file system is mounted at `folder` or in it."""
        return True


class Notes:
    """Folders are remembered among a call's written `files`, under paths that no real file can have."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._marks: set[str] = set()
        # Each effect is kept so that its id stays its own.
        self._edits: dict[int, tuple[Effect, Edit | None]] = {}
        self.has_moved = False
        """Whether the call moved something away, so that what it writes from here on may be the only copy."""

    def add_edit(self, write: Effect, edit: Edit | None) -> None:
        self._edits[id(write)] = write, edit

    def edit_of(self, write: Effect) -> Edit | None:
        return self._edits[id(write)][1] if id(write) in self._edits else None

    def claim(self, files: dict[str, str], path: str, *, with_parents: bool = False) -> None:
        """The call makes `path`. It is the session's own if nothing is there yet."""
        if isinstance(self._facts, Disk) and UNKNOWN not in path and not is_glob(path):
            missing = self._facts.first_missing(path)
            if missing is not None:
                self._mark(files, f"{missing if with_parents else path}//made")

    def disown(self, files: dict[str, str], path: str) -> None:
        """What is at `path` came from elsewhere, so no folder that holds it is the session's own any more."""
        for folder in _upwards(path):
            self._mark(files, f"{folder}//shared")

    def is_own(self, path: str) -> bool:
        """Whether `path` is, or is in, something that this session made and into which nothing was moved."""
        facts = self._facts
        return isinstance(facts, Disk) and any(
            self._has(f"{folder}//made") and not self._has(f"{folder}//shared") and not facts.holds_mount(folder)
            for folder in _upwards(path)
        )

    def _mark(self, files: dict[str, str], mark: str) -> None:
        self._marks.add(mark)
        files[mark] = ""

    def _has(self, mark: str) -> bool:
        return mark in self._marks or bool(self._facts.written(mark))


class Effects(list[Effect]):
    """A call's effects, and the notes on them if any were taken."""

    notes: Notes | None = None


def may_hold_settings(path: str) -> bool:
    """A quick test, which keeps the readers of settings from being loaded for other files."""
    return "/." in path or path.startswith("/etc/")


def _upwards(path: str) -> Iterator[str]:
    """`path` and the folders above it, as far down as anything is claimed."""
    names = path.split("/", _DEEPEST)[:_DEEPEST]
    return ("/".join(names[:end]) for end in range(len(names), 1, -1))

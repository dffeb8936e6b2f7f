"""Which files and folders a session made itself, and so may delete again.

Each is marked among a call's written `files`, under a path that no real file can have, and is remembered with them.
"""

from collections.abc import Iterator

from gatepost.model.facts import Facts
from gatepost.model.paths import is_glob
from gatepost.model.values import UNKNOWN

_DEEPEST = 32


def claim(facts: Facts, files: dict[str, str], path: str, *, with_parents: bool) -> None:
    """The call makes `path`. It is the session's own if nothing is there yet."""
    if UNKNOWN not in path and not is_glob(path) and (missing := facts.first_missing(path)) is not None:
        files[f"{missing if with_parents else path}//made/"] = ""


def disown(files: dict[str, str], path: str) -> None:
    """What is at `path` came from elsewhere, so no folder that holds it is the session's own any more."""
    for folder in _upwards(path):
        files[f"{folder}//shared/"] = ""


def is_own(facts: Facts, files: dict[str, str], path: str) -> bool:
    """Whether `path` is, or is in, something that this session made and into which nothing was moved."""

    def is_marked(mark: str) -> bool:
        return mark in files or bool(facts.written(mark))

    return facts.sees_disk and any(
        is_marked(f"{folder}//made/") and not is_marked(f"{folder}//shared/") and not facts.holds_mount(folder)
        for folder in _upwards(path)
    )


def _upwards(path: str) -> Iterator[str]:
    """`path` and the folders above it, as far down as anything is claimed."""
    names = path.split("/", _DEEPEST)[:_DEEPEST]
    return ("/".join(names[:end]) for end in range(len(names), 1, -1))

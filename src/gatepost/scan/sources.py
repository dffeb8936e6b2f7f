"""Which files to scan, and their text."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence, Set
from functools import partial
from pathlib import Path

from msgspec import Struct
from pathspec import GitIgnoreSpec

from gatepost.model.errors import GatepostError
from gatepost.model.limits import MAX_CALL_CHARACTERS
from gatepost.model.text import WIDE_MARKS, decoded

MAX_BYTES = MAX_CALL_CHARACTERS - 64 * 1024
"""A file becomes a call, along with its path."""

_BYTES_THAT_SHOW_A_BINARY = 8000  # As many as git looks at.
_VERSION_CONTROL = (".git", ".hg", ".svn")

Excluded = Callable[[str, bool], bool]
"""Whether to leave out a path, given whether it is a folder."""

_Ignores = tuple[tuple[str, GitIgnoreSpec], ...]


class Source(Struct, frozen=True):
    """A file to scan. `read` raises `OSError`. `added` gives the numbers of the only lines to report on."""

    path: str
    read: Callable[[], bytes]
    added: Callable[[], Set[int]] | None = None


def on_disk(path: str) -> bytes:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError("it is not a regular file")
    with open(path, "rb") as file:
        return file.read(MAX_BYTES + 1)


def as_text(data: bytes) -> str | None:
    """The text with plain line ends, or `None` for a binary."""
    if not data.startswith((*WIDE_MARKS, b"#!")) and b"\0" in data[:_BYTES_THAT_SHOW_A_BINARY]:
        return None
    if len(data) > MAX_BYTES:
        raise OSError(f"it is over {MAX_BYTES:,} bytes; --exclude leaves it out")
    text = decoded(data, "replace").replace("\0", "")
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def repository_of(path: str) -> str | None:
    folder = Path(os.path.abspath(path))
    return next((str(above) for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def excluding(patterns: Sequence[str]) -> Excluded:
    """Patterns as in a `.gitignore` in the working folder."""
    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise GatepostError(f"--exclude: {error}") from None
    return lambda path, is_folder: bool(patterns) and spec.match_file(os.path.relpath(path) + "/" * is_folder)


def files_under(paths: Sequence[str], excluded: Excluded) -> list[Source]:
    """A file that is named is scanned even if git ignores it. Links inside folders are not followed."""
    found: dict[str, Source] = {}
    for path in paths:
        if not os.path.lexists(path):
            raise GatepostError(f"there is no file or folder {path}")
        absolute = os.path.abspath(path)
        if os.path.isdir(absolute):
            found.update((source.path, source) for source in _walk(absolute, excluded))
        elif not excluded(absolute, False):
            found[absolute] = Source(absolute, partial(on_disk, absolute))
    return [found[path] for path in sorted(found)]


def _walk(top: str, excluded: Excluded) -> Iterator[Source]:
    folders = [(top, _ignores_above(top))]
    while folders:
        folder, ignores = folders.pop()
        if os.path.exists(f"{folder}/.git"):
            ignores = _read_ignores(folder, ".git/info/exclude")
        ignores += _read_ignores(folder, ".gitignore")
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            yield Source(folder, partial(_fail, error))
            continue
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name in _VERSION_CONTROL or excluded(entry.path, is_folder):
                continue
            if _is_ignored(entry.path + "/" * is_folder, ignores):
                continue
            if is_folder:
                folders.append((entry.path, ignores))
            elif entry.is_file(follow_symlinks=False):
                yield Source(entry.path, partial(on_disk, entry.path))


def _fail(error: OSError) -> bytes:
    raise error


def _ignores_above(folder: str) -> _Ignores:
    root = repository_of(folder)
    if root is None:
        return ()
    ignores = _read_ignores(root, ".git/info/exclude")
    for above in reversed(Path(folder).parents):
        if above.is_relative_to(root):
            ignores += _read_ignores(str(above), ".gitignore")
            if _is_ignored(f"{above}/{Path(folder).relative_to(above).parts[0]}/", ignores):
                return ()  # An ignored folder was asked for by name.
    return ignores


def _read_ignores(folder: str, name: str) -> _Ignores:
    try:
        lines = (as_text(on_disk(os.path.join(folder, name))) or "").split("\n")
    except OSError:
        return ()
    return ((os.path.join(folder, ""), GitIgnoreSpec.from_lines(filter(_is_pattern, lines))),)


def _is_pattern(line: str) -> bool:
    """Git skips a line that it cannot read, where pathspec refuses the whole file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    """The nearest file that has an opinion decides."""
    for folder, spec in reversed(ignores):
        ignored = spec.check_file(path[len(folder) :]).include
        if ignored is not None:
            return ignored
    return False

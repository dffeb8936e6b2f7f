"""The state of reading one call, shared by every language that the call passes through.

Invariants:
- Every effect goes through `emit`, which stamps where in the call it came from.
- Every file is touched through `read`, `write`, `delete` or `change_access`, so a path is resolved, and written
  content is inspected, in the same way whichever tool or language did it.
- Code inside code goes through `run_code`, which bounds the depth.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from typing import Literal

from msgspec import Struct

from gatepost.model.call import Span
from gatepost.model.effects.base import Effect
from gatepost.model.effects.files import ChangeAccess, Delete, Read, Write
from gatepost.model.effects.flow import Opaque, Show, Unparsed
from gatepost.model.effects.system import FillDisk
from gatepost.model.errors import OverLimit
from gatepost.model.limits import MAX_CODE_DEPTH
from gatepost.model.paths import is_under, resolve
from gatepost.model.settings import may_hold_settings
from gatepost.model.values import ENDLESS, UNKNOWN, Traced, coming_from, join, sources_of, unknown
from gatepost.read import ownership
from gatepost.read.locator import Locator
from gatepost.read.steering import steers_programs

Language = Literal["shell", "python", "sql", "javascript", "perl", "ruby", "php", "powershell", "other"]

# Languages embed one another and are costly to import, so each is loaded by name when first met.
_READERS: dict[Language, str] = {
    "shell": "shell:read_shell",
    "python": "python:read_inline_python",
    "sql": "sql:read_sql",
    "javascript": "scripts:read_javascript",
    "perl": "scripts:read_perl",
    "ruby": "scripts:read_ruby",
    "php": "scripts:read_php",
    "powershell": "scripts:read_powershell",
}
_NO_STORAGE = frozenset({"/dev/null", "/dev/zero", "/dev/tty", "/dev/stdin", "/dev/stdout", "/dev/stderr"})
_MAY_LIST_SERVERS = re.compile(r"(?m)(?:mcp|claude|config|settings|opencode)\.(?:jsonc?|toml)$")


class Channel(Struct):
    """A pipe or an open descriptor: what reading it gives, and what happens to text written to it."""

    content: str = UNKNOWN
    write: Callable[[str], None] | None = None


@cache
def _load(name: str) -> Callable[..., str | None]:
    module, _, function = name.partition(":")
    reader: Callable[..., str | None] = getattr(import_module(f"gatepost.read.{module}"), function)
    return reader


class Reading(Locator, Struct):
    """Collects the effects of one call."""

    list_programs: bool = False
    """Whether each program started is an effect. Only a policy's own rules look at those."""
    effects: list[Effect] = []
    files: dict[str, str] = {}
    """What this call wrote, by path."""
    channels: dict[str, Channel] = {}
    """The pipes and descriptors this call opened, by path."""
    secrets: list[str] = []
    """Values to mask in the effects."""
    span: Span = Span()
    verbatim: bool = True
    """Whether the code being read is an argument's own text, so that offsets in it are offsets in the call."""
    saved: bool = False
    depth: int = 0
    spelt: Sequence[object] = ()
    """The words of the latest shell command, as the script spells them."""
    fork: int = 0
    """How many effects came before the latest point from which the code may not go on."""
    has_moved: bool = False
    """Whether the call moved something away, so that what it writes from here on may be the only copy."""

    def enter(self, field: str, text: str) -> None:
        """Start on one argument."""
        self.span = Span(field, 0, len(text))
        self.steps_left += len(text)

    def at(self, start: int, end: int) -> None:
        """Say which characters of the code are being read. Nested code keeps the span of what started it."""
        if self.verbatim:
            self.span = Span(self.span.field, start, end)

    def emit(self, effect: Effect) -> None:
        effect.span = self.span
        effect.saved = self.saved
        effect.machine = self.machine
        self.effects.append(effect)

    def forget_edits(self) -> None:
        for effect in self.effects:
            if type(effect) is Write:
                effect.edit = None

    def read(self, path: str, *, recursive: bool = False) -> str:
        """Read a file, or all under a folder, and return the content as far as it is known."""
        names = self.names_of(path)
        path = names[0]
        if path in self.channels:
            return self.channels[path].content
        if path in _NO_STORAGE:
            return "" if path == "/dev/null" else UNKNOWN
        for name in names:
            self.emit(Read(name, recursive))
        if name in self.files:
            return self.files[name]
        if name is path:
            return coming_from("tree" if recursive else "file", path)
        return unknown(*[coming_from("tree" if recursive else "file", name) for name in names])

    def measure(self, path: str, *, recursive: bool = False) -> None:
        """Read a file for a count, a checksum or whether it matches."""
        for name in self.names_of(path):
            self.emit(Read(name, recursive, measured=True))

    def create(self, path: str) -> None:
        """Make a folder or an empty file, unless one is there."""
        for name in self.names_of(path):
            self.emit(Write(name, append=True, blank=True))
        self.claim(name, with_parents=True)

    def claim(self, path: str, *, with_parents: bool = False) -> None:
        """Note that the call makes something at a resolved path, unless it may be moving it there."""
        if not self._sees_disk():
            return
        if not with_parents and self.has_moved:
            self.disown(path)
        elif with_parents or not is_under(path, self.cwd):
            ownership.claim(self.facts, self.files, path, with_parents=with_parents)

    def disown(self, path: str) -> None:
        """Note that what is at a resolved path was somewhere else before."""
        if self._sees_disk():
            ownership.disown(self.files, path)

    def is_own(self, path: str) -> bool:
        return ownership.is_own(self.facts, self.files, path)

    def _sees_disk(self) -> bool:
        return self.facts.sees_disk and not self.saved and not self.machine

    def write(self, path: str, content: str = UNKNOWN, *, append: bool = False, inspect: bool = True) -> None:
        """Write a file. Known content is inspected as saved code, unless the caller has done that."""
        names = self.names_of(path)
        if names[0] in self.channels:
            if deliver := self.channels[names[0]].write:
                with self.nested():
                    deliver(content)
            return
        if names[0] in _NO_STORAGE:
            if names[0] not in ("/dev/null", "/dev/zero"):
                self.show(content)
            return
        for name in names:
            self.emit(write := Write(name, append))
            if not self.saved and may_hold_settings(name):
                _load("settings:note_write")(self, write, names[-1], content)
        self.claim(name)
        if content is ENDLESS:
            self.emit(FillDisk(name))
            content = UNKNOWN
        elif name.endswith(".service") and "/systemd/" in name and not self.saved:
            _load("units:read_unit")(self, content)
        if inspect and content != UNKNOWN and not self.saved:
            with self.nested():
                _load("saved:read_written")(self, names[-1], content, append)
        if not self.saved:
            if _MAY_LIST_SERVERS.search(f"{names[0][-24:]}\n{names[-1][-24:]}".casefold()):
                _load("server_settings:read_settings")(self, names, content, append)
            if "://" in content:
                for name in names:
                    _load("registries:read_installer_settings")(self, name, content)
            held = self.files.get(names[-1], f"{UNKNOWN}\n") if append else ""
            self.spend(len(held) >> 14)
            self.files[names[-1]] = join((held, content)) if held else content

    def delete(
        self, path: str, *, recursive: bool = False, moved: bool = False, if_empty: bool = False, mirrored: bool = False
    ) -> None:
        """Delete a path. A link is itself deleted, unless a trailing slash leads through it."""
        folder, slash, name = path.rpartition("/")
        if name in ("", ".", ".."):
            names = self.names_of(path)
        elif name.startswith(UNKNOWN) and not slash:
            names = (name,)
        else:
            names = tuple([f"{parent.rstrip('/')}/{name}" for parent in self.names_of(folder or slash or ".")])
        for resolved in names:
            self.emit(Delete(resolved, recursive, moved, if_empty, mirrored))
        if moved and self._sees_disk():
            self.has_moved = True

    def link(self, path: str, target: str, *, symbolic: bool) -> None:
        """Make a link. The target of a symbolic one is seen from the link's own folder."""
        folder, slash, name = path.rstrip("/").rpartition("/")
        parent = self.names_of(folder or slash or ".")[-1]
        with self.inside(parent if symbolic else "."):
            target = self.resolve(target)
        self.write(path)
        for made in () if self.saved else (self.resolve(path), resolve(parent, name)):
            self.files.pop(made, None)
            self.links[made] = target

    def change_access(self, path: str, change: str, *, recursive: bool = False) -> None:
        for name in self.names_of(path):
            self.emit(ChangeAccess(name, change, recursive))

    def open_channel(self, channel: Channel) -> str:
        """Give a channel a descriptor, and return its path."""
        path = f"/dev/fd/{1000 + len(self.channels)}"
        self.channels[path] = channel
        return path

    def show(self, output: str) -> None:
        """Note that `output` is printed."""
        if type(output) is Traced:
            self.emit(Show(output.sources))

    def script(self, path: str) -> tuple[str, ...]:
        """What a file about to be run may hold, if the agent wrote it in this call or an earlier one."""
        real = self.names_of(path)[-1]
        if real in self.channels:
            return (self.channels[real].content,)
        content = self.files.get(real)
        if content is not None and not content.startswith(UNKNOWN):
            return (content,)
        earlier = () if self.machine else self.facts.written(real)
        if content is None:
            return earlier
        # Changed or copied in this call: what it held before, or what its original holds, may still be in it.
        copied = [self.facts.written(source.name) for source in sources_of(content) if source.kind == "file"]
        return (content, *earlier, *(version for versions in copied for version in versions))

    def run_code(self, language: Language, code: str, runner: str) -> str:
        """Read code that `runner` runs in a new process, and return what it prints."""
        if not self.can_see(code, runner):
            return UNKNOWN
        if language not in _READERS:
            self.emit(Opaque(runner))
            return UNKNOWN
        with self.nested(), self.inside("."):
            output = _load(_READERS[language])(self, code)
        return UNKNOWN if output is None else output

    def can_see(self, code: str, runner: str) -> bool:
        """Whether any of `code` is known. Code that is hidden, in part or until it was decoded, is an opaque effect."""
        if UNKNOWN in code:
            hidden = not code.replace(UNKNOWN, "").strip()
            # Where only a part is hidden, its sources count once it is seen to stand in the place of a command.
            self.emit(Opaque(runner, sources_of(code) if hidden else ()))
            return not hidden
        if type(code) is Traced and any(source.kind == "decoded" for source in code.sources):
            self.emit(Opaque(runner, code.sources))
        return True

    def note_variable(self, name: str) -> None:
        """A variable is set. If programs obey it, they may do more than their readers say."""
        if steers_programs(name):
            self.emit(Opaque(f"programs with {name} changed"))

    def nested(self) -> AbstractContextManager[None]:
        """Read code that other code starts or writes."""
        if self.depth >= MAX_CODE_DEPTH:
            raise OverLimit(f"It starts code inside code more than {MAX_CODE_DEPTH} levels deep.")
        return _Nested(self)

    def inside(self, folder: str) -> AbstractContextManager[None]:
        """Read with another working folder."""
        return _Inside(self, self.cwd if folder == "." else self.resolve(folder))

    @contextmanager
    def only_saved(self) -> Iterator[None]:
        """Read code that is stored and does not run in this call."""
        before, self.saved = (self.saved, self.cwd), True
        try:
            yield
        finally:
            self.saved, self.cwd = before

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Read saved code that may run later without passing the gate. What it would download and run counts now."""
        first = len(self.effects)
        with self.only_saved():
            yield
        for effect in self.effects[first:]:
            if isinstance(effect, Opaque) and any(source.kind == "network" for source in effect.sources):
                effect.saved = self.saved

    @contextmanager
    def guessing(self) -> Iterator[None]:
        """Read text that may not be shell at all, so that not parsing only makes it opaque."""
        first = len(self.effects)
        yield
        for position, effect in enumerate(self.effects[first:], first):
            if isinstance(effect, Unparsed):
                self.effects[position] = Opaque("text", span=effect.span, saved=effect.saved, machine=effect.machine)

    @contextmanager
    def on_machine(self, machine: str, cwd: str | None = None) -> Iterator[None]:
        """Read what runs on another host or in a container. Our own home and `cwd` stand in for its."""
        before = self.machine, self.cwd, self.files, self.links
        self.machine, self.files, self.links = machine or UNKNOWN, {}, {}
        if cwd is not None:
            self.cwd = self.resolve(cwd)
        try:
            yield
        finally:
            self.machine, self.cwd, self.files, self.links = before


# Every wrapper and script enters these two, and a generator would cost several times as much.
class _Nested(Struct, gc=False):
    reading: Reading
    verbatim: bool = True

    def __enter__(self) -> None:
        reading = self.reading
        self.verbatim, reading.verbatim = reading.verbatim, False
        reading.depth += 1

    def __exit__(self, *error: object) -> None:
        self.reading.depth -= 1
        self.reading.verbatim = self.verbatim


class _Inside(Struct, gc=False):
    reading: Reading
    other: str

    def __enter__(self) -> None:
        self.reading.cwd, self.other = self.other, self.reading.cwd

    def __exit__(self, *error: object) -> None:
        self.reading.cwd = self.other

"""What a real gate knows of this machine."""

import os
import re
import stat
from collections.abc import Iterable

from gatepost.model.facts import Facts
from gatepost.model.limits import MAX_FILE_BYTES
from gatepost.model.paths import is_under
from gatepost.model.text import WIDE_MARKS, decoded
from gatepost.model.values import UNKNOWN
from gatepost.world.project import ProjectFacts
from gatepost.world.writes import Writes

# These links lead to the gate's own process and descriptors, not to those of the tool.
_PER_PROCESS = ("/proc/", "/dev/fd/", "/dev/std")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2})")


class LocalFacts(ProjectFacts):
    """Looks at the disk afresh each time, since an agent changes it between calls."""

    def __init__(self, project_root: str | None, state: str, policy_files: Iterable[str]) -> None:
        super().__init__(project_root)
        self.state = self.real_path(state)
        own = (state, *policy_files, *_installed_package())
        self.protected = tuple(dict.fromkeys(name for path in own for name in (path, self.real_path(path))))

    def content(self, path: str) -> str | None:
        # Closing any descriptor of the store's file would drop this process's locks on it.
        if is_under(self.real_path(path), self.state):
            return None
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode) or not 0 <= status.st_size <= MAX_FILE_BYTES:
                return None
            with open(path, "rb", opener=_without_blocking) as file:
                data = file.read(status.st_size) or b""
        except (OSError, ValueError):
            return None
        # As in bash, a NUL in the first line marks a binary, and later ones are skipped.
        if b"\0" in data[:80].partition(b"\n")[0]:
            if not data.startswith(WIDE_MARKS):
                return None
            # PowerShell decodes it. A shell that skips each NUL could be shown other words, so those count too.
            wide, narrow = decoded(data, "replace"), data.replace(b"\0", b"").decode("ascii", "ignore")
            return wide if wide == narrow else f"{wide}\n{narrow}"
        return data.replace(b"\0", b"").decode("utf-8-sig", "replace")

    def real_path(self, path: str) -> str:
        if not path.startswith("/") or path.startswith(_PER_PROCESS):
            return path
        # Most paths hold no link, and showing that costs far less than `realpath`.
        try:
            here = os.getcwd()  # The system gives this without links.
            end = len(here) if is_under(path, here) else 0
        except OSError:
            end = 0
        try:
            while end >= 0:
                end = path.find("/", end + 1)
                if stat.S_ISLNK(os.lstat(path if end < 0 else path[:end]).st_mode):
                    return os.path.realpath(path)
        except (OSError, ValueError):
            pass
        return path


class SessionFacts(Facts):
    """`LocalFacts`, and what one session wrote."""

    sees_disk = True

    def __init__(self, local: LocalFacts, writes: Writes, session: str) -> None:
        self.project_root = local.project_root
        self.protected = local.protected
        self.state = local.state
        self._local = local
        self._writes = writes
        self._session = session

    def content(self, path: str) -> str | None:
        return self._local.content(path)

    def real_path(self, path: str) -> str:
        return self._local.real_path(path)

    def provides_import(self, module: str, folder: str) -> bool | None:
        return self._local.provides_import(module, folder)

    def first_missing(self, path: str) -> str | None:
        missing = None
        while path:
            try:
                os.lstat(path)
            except FileNotFoundError:
                missing, path = path, path.rpartition("/")[0]
            except (OSError, ValueError):
                return None
            else:
                break
        return missing

    def holds_mount(self, folder: str) -> bool:
        try:
            with open("/proc/self/mounts", "rb") as table:
                points = [_ESCAPE.sub(lambda octal: bytes([int(octal[1], 8)]), line.split()[1]) for line in table]
        except OSError:
            # Without Linux's table, only a search finds one.
            return any(os.path.ismount(below) for below, _, _ in os.walk(folder))
        return any(is_under(os.fsdecode(point), folder) for point in points)

    def written(self, path: str) -> tuple[str, ...]:
        remembered = self._writes.recall(self._session, path)
        if remembered is None:
            suspect = self.content(path) if self._writes.may_have_missed() else None
            return () if suspect is None else (suspect,)
        on_disk = self.content(path)
        if on_disk is None or on_disk == remembered:
            return (remembered,)
        return (on_disk,) if type(remembered) is str and remembered == UNKNOWN else (remembered, on_disk)


def _without_blocking(path: str, flags: int) -> int:
    """The file may have become a FIFO since it was looked at."""
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY)


def _installed_package() -> tuple[str, ...]:
    """Our own folder, unless it is a checkout that someone is working on."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    checkout = os.path.dirname(package).endswith("/src") and os.path.exists(f"{package}/../../pyproject.toml")
    return () if checkout else (package,)

"""Which files each session wrote, so that running one later is judged by its content."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress

from gatepost.model.values import UNKNOWN, sources_of, traced
from gatepost.record.recording import Recording
from gatepost.store.folder import SESSIONS, private

MAX_REMEMBERED_BYTES = 64 * 1024 * 1024
SESSION_SECONDS = 30 * 24 * 3600
"""How long after its last write other processes still know a session's files, at least."""

_ITEM_OVERHEAD_BYTES = 256

_lock = threading.RLock()
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class WritesInMemory:
    """The oldest content is forgotten first."""

    def __init__(self) -> None:
        self._contents: OrderedDict[tuple[str, str], str] = OrderedDict()
        self._size = 0

    def remember(self, session: str, files: Mapping[str, str]) -> list[str]:
        """Returns the paths that it did not hold yet."""
        known = {path: content for path, content in files.items() if UNKNOWN not in path}
        with _lock:
            new = [path for path in known if (session, path) not in self._contents]
            for path, content in known.items():
                # To download, look and then run is the remedy we suggest. By then the file itself can be judged.
                sources = tuple(source for source in sources_of(content) if source.kind != "network")
                self._keep((session, path), traced(content, sources))
        return new

    def recall(self, session: str, path: str) -> str | None:
        return self._contents.get((session, path))

    def _keep(self, name: tuple[str, str], content: str) -> None:
        if name in self._contents:
            self._size -= _weight(name, self._contents[name])
            self._contents.move_to_end(name)
        self._contents[name] = content
        self._size += _weight(name, content)
        while self._size > MAX_REMEMBERED_BYTES and self._contents:
            self._size -= _weight(*self._contents.popitem(last=False))


class Writes:
    """Content stays in this process's memory. Keyed digests of the paths go to one file for each session.

    They are not in the store, because a store that is locked or corrupt must not change a verdict.
    """

    def __init__(self, recorder: Recording) -> None:
        self._recorder = recorder
        self._folder = os.path.join(recorder.folder, SESSIONS)
        self._memory = WritesInMemory()
        self.spans_processes = False
        """Whether the calls of one session come to different processes, as a hook's do."""

    def may_have_missed(self) -> bool:
        """Whether another process could not have told this one of a write."""
        if not self.spans_processes:
            return False
        state = self._recorder.folder
        return not (os.path.isdir(state) and os.access(state, os.W_OK) and os.statvfs(state).f_bavail)

    def remember(self, session: str, files: Mapping[str, str]) -> None:
        if new := self._memory.remember(session, files):
            self._publish(session, new)

    def recall(self, session: str, path: str) -> str | None:
        """What the session wrote there: `UNKNOWN` if only the fact is left, `None` if it wrote nothing."""
        content = self._memory.recall(session, path)
        if content is not None:
            return content
        with suppress(OSError, ValueError), open(self._file(session), "rb") as file:
            if self._recorder.key.digest_of(session, path) in file.read():
                return UNKNOWN
        return None

    def _publish(self, session: str, paths: list[str]) -> None:
        key = self._recorder.key
        with suppress(OSError, ValueError), open(self._file(session), "ab", buffering=0, opener=private) as file:
            is_new = not file.tell()
            file.write(b"".join(key.digest_of(session, path) for path in paths))
            if is_new and str(file.name).endswith("00"):  # One new session in 256 sweeps up.
                self._forget_old_sessions()

    def _forget_old_sessions(self) -> None:
        with os.scandir(self._folder) as files:
            for file in files:
                if file.stat().st_mtime < time.time() - SESSION_SECONDS:
                    os.unlink(file)

    def _file(self, session: str) -> str:
        return f"{self._folder}/{self._recorder.key.digest_of(session).hex()}"


def _weight(name: tuple[str, str], content: str) -> int:
    return len(name[0]) + len(name[1]) + len(content) * (1 if content.isascii() else 4) + _ITEM_OVERHEAD_BYTES

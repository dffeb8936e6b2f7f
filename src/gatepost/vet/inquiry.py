"""The look-ups of one call: one deadline, one reading of the clock, and a cache in front."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from msgspec import MsgspecError, json

from gatepost.connections import CONNECTIONS
from gatepost.vet.cache import Cache
from gatepost.vet.settings import VetSettings, host_of
from gatepost.vet.web import MAX_REPLY_BYTES, LookupFailed, NoAnswer, Reply, fetch

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_GRACE_SECONDS = 0.05


class Inquiry:
    def __init__(self, settings: VetSettings, state_dir: str, *, is_elsewhere: bool = False) -> None:
        self.settings = settings
        self.is_elsewhere = is_elsewhere
        """The call will run on another machine, so only the very addresses in the settings may be asked."""
        self.state_dir = state_dir
        self.cache = Cache(state_dir)
        self.now = time.time()
        self.deadline = time.monotonic() + settings.timeout

    def ask(
        self,
        url: str,
        read: Callable[[Reply], T],
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        limit: int = MAX_REPLY_BYTES,
        follow: bool = True,
    ) -> T:
        """What `read` makes of a reply. Raises `LookupFailed`, also when `read` raises `ValueError`."""
        if self.settings.offline:
            raise LookupFailed(f"{host_of(url)} was not asked, since vetting is set to work offline")
        reply = fetch(url, self.deadline, headers=headers, body=body, limit=limit, follow=follow)
        try:
            return read(reply)
        except (ValueError, MsgspecError, RecursionError):
            raise LookupFailed(f"{host_of(url)} sent a reply that cannot be read") from None

    def remembered(self, key: str, kind: type[T], lifetime: float | Callable[[T], float], find: Callable[[], T]) -> T:
        """What `find` gave within its lifetime, in any process, or else what it gives now. msgspec stores it."""
        for stored in self.cache.get([key]).values():
            with suppress(MsgspecError):
                return json.decode(stored, type=kind)
        answer = find()
        self.cache.put({key: json.encode(answer)}, lifetime(answer) if callable(lifetime) else lifetime)
        return answer

    def each(self, find: Callable[[K], T], subjects: Iterable[K]) -> dict[K, T | LookupFailed]:
        """Look up several things at once. Returns by the deadline, whatever the network does."""
        answers: dict[K, T | LookupFailed] = dict.fromkeys(subjects, NoAnswer())
        waiting, errors = deque(answers), []

        def work() -> None:
            with suppress(IndexError):
                while True:
                    subject = waiting.popleft()
                    try:
                        answers[subject] = find(subject)
                    except LookupFailed as failure:
                        answers[subject] = failure
                    except Exception as error:
                        errors.append(error)

        # Not an executor, whose threads would hold up the process's exit while a name does not resolve.
        workers = [threading.Thread(target=work, daemon=True) for _ in range(min(len(answers), CONNECTIONS))]
        for worker in workers:
            worker.start()
        end = max(self.deadline, time.monotonic()) + _GRACE_SECONDS
        for worker in workers:
            worker.join(max(0, end - time.monotonic()))
        waiting.clear()
        if errors:
            raise errors[0]
        return dict(answers)

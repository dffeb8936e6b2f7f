"""What every handler shares. It asks for this by naming a parameter `service`."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from gatepost.record.recorder import Recorder
from gatepost.server.settings import Settings

THREADS = 8

T = TypeVar("T")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._pool = ThreadPoolExecutor(THREADS, "gatepost-store")
        self._of_thread = threading.local()
        self._recorders: list[Recorder] = []

    def recorder(self) -> Recorder:
        """The calling thread's own way to the store."""
        if not hasattr(self._of_thread, "recorder"):
            self._of_thread.recorder = Recorder(self.settings.state_dir, self.settings.database)
            self._recorders.append(self._of_thread.recorder)
        recorder: Recorder = self._of_thread.recorder
        return recorder

    async def run(self, work: Callable[[Recorder], T]) -> T:
        """Do `work` off the event loop. It writes only inside `recorder.changing`, which never puts anything off."""
        return await asyncio.get_running_loop().run_in_executor(self._pool, lambda: work(self.recorder()))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        if self._recorders:
            self._recorders[0].seal()  # Closing alone may leave a last entry to the next writer.
        for recorder in self._recorders:
            recorder.close()

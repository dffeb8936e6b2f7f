"""The process that stays, so that a hook need not load Gatepost. It only passes each connection to a free worker."""

import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module

from gatepost.assess import evaluate
from gatepost.gate.remote.address import URL
from gatepost.hosts.coding import worker
from gatepost.hosts.coding.client import LOCK_DESCRIPTOR, is_own_user
from gatepost.hosts.coding.gates import stamps

_LOOK_SECONDS = 1.0
_SPARE_WORKERS = 2


def serve(address: str, idle_seconds: float) -> None:
    """The hook that started this gave it the listening socket as standard input, and the lock."""
    os.closerange(LOCK_DESCRIPTOR + 1, 1 << 16)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # No worker is left as a zombie.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    resident = _Resident(address)
    try:
        channel = resident.run(idle_seconds)
    except KeyboardInterrupt:
        channel = None
    if channel:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        resident.let_go()
        worker.serve_each(channel)
    else:
        resident.end()


class _Resident:
    def __init__(self, address: str) -> None:
        self._address = address
        self._listener = socket.socket(fileno=os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._free: list[socket.socket] = []
        self._busy: list[socket.socket] = []

    def run(self, idle_seconds: float) -> socket.socket | None:
        """Returns in each new worker with its channel, and in this process when it is time to end."""
        evaluate("shell", {"command": "make | grep -c x"})  # Workers are born with the readers loaded.
        if os.environ.get(URL):
            for name in ("gatepost.gate.remote.pipeline", "gatepost.gate.remote.agent_desk", "urllib.request"):
                import_module(name)
        modules = [module for name, module in sys.modules.items() if name.partition(".")[0] == "gatepost"]
        source = [module.__file__ for module in modules if module.__file__]
        loaded = stamps(source)
        last_call = next_look = time.monotonic()
        while True:
            ready = select.select([*self._free, *self._busy, self._listener], [], [], _LOOK_SECONDS)[0]
            if (now := time.monotonic()) >= next_look:
                next_look = now + _LOOK_SECONDS
                is_idle = not ready and not self._busy and now - last_call >= idle_seconds
                if is_idle or not self._owns_address() or stamps(source) != loaded:
                    return None
            for channel in ready:
                last_call = now
                if channel is not self._listener:
                    self._hear(channel)
                elif new_worker := self._pass_on():
                    return new_worker

    def _hear(self, channel: socket.socket) -> None:
        """A worker has finished its call, or has died."""
        (self._busy if channel in self._busy else self._free).remove(channel)
        with suppress(OSError):
            if channel.recv(1) and len(self._free) < _SPARE_WORKERS:
                self._free.append(channel)
                return
        channel.close()

    def _pass_on(self) -> socket.socket | None:
        """If this fails, the connection closes untaken, and the hook judges the call in a process of its own."""
        with suppress(OSError), self._listener.accept()[0] as connection:
            if not is_own_user(connection):
                return None
            if not self._free:
                ours, theirs = socket.socketpair()
                if not os.fork():
                    ours.close()
                    return theirs
                theirs.close()
                self._free.append(ours)
            self._busy.append(self._free.pop())
            socket.send_fds(self._busy[-1], [b"."], [connection.fileno()])
        return None

    def _owns_address(self) -> bool:
        try:
            is_ours = os.path.samestat(os.fstat(LOCK_DESCRIPTOR), os.stat(f"{self._address}.pid"))
        except OSError:
            return False
        return is_ours and os.path.exists(self._address)

    def let_go(self) -> None:
        for held in (self._listener, *self._free, *self._busy):
            held.close()
        os.close(LOCK_DESCRIPTOR)

    def end(self) -> None:
        """Workers finish their calls and seal the record."""
        if self._owns_address():
            with suppress(OSError):
                os.unlink(self._address)
                os.unlink(f"{self._address}.pid")
        self.let_go()
        with suppress(ChildProcessError):
            os.wait()  # As SIGCHLD is ignored, this waits for them all.

"""A server that runs as our child, and speaks over its standard input and output."""

import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from gatepost.gate.remote.address import API_KEY, URL
from gatepost.hosts.mcp.catalogue import LISTING_SECONDS, Unanswered
from gatepost.hosts.mcp.lines import LineWriter, read_lines
from gatepost.hosts.mcp.messages import BadMessage, Id, Message, id_at_edge
from gatepost.hosts.mcp.relay import Relay
from gatepost.hosts.mcp.replies import Reply, read_reply
from gatepost.hosts.mcp.turns import in_background
from gatepost.model.errors import GatepostError

GRACE_SECONDS = 5
_WITHHELD = (URL, API_KEY, "GATEPOST_DATABASE_URL", "GATEPOST_SERVER_SECRET")
# Its input ends when we do, even if we are killed. It then ends the server and all that the server started.
_WARDEN = 'read _; kill -TERM "-$0" && sleep 1 && kill -KILL "-$0"'


class Child:
    """It inherits our folder, standard error and variables, but no way into the store.

    `deliver` gets what the relay lets through.
    """

    def __init__(self, command: Sequence[str], relay: Relay, deliver: Callable[[Reply], None]) -> None:
        self.relay, self._deliver = relay, deliver
        self._asked: dict[Id | None, SimpleQueue[bytes]] = {}
        (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()
        env = {name: value for name, value in os.environ.items() if name not in _WITHHELD}
        try:
            self._process = subprocess.Popen(command, stdin=its_input, stdout=its_output, env=env, process_group=0)
        except OSError as error:
            os.close(our_input)
            os.close(our_output)
            raise GatepostError(f"{command[0]} cannot be started: {error.strerror}") from None
        finally:
            os.close(its_input)
            os.close(its_output)
        self._warden = subprocess.Popen(
            ["/bin/sh", "-c", _WARDEN, str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._input = LineWriter(our_output)
        self._pump = in_background(self._read, our_input)

    def send(self, message: Message) -> None:
        self._input.write(message.raw)

    def ask(self, request: Message) -> bytes:
        answer = self._asked[request.id] = SimpleQueue()
        self.send(request)
        while True:
            # Many servers do one thing at a time, so the time runs only while they have no call to finish.
            was_busy = any(call.was_sent for call in list(self.relay.calls.values()))
            try:
                if raw := answer.get(timeout=LISTING_SECONDS):
                    return raw
                break
            except Empty:
                if not was_busy:
                    break
        raise Unanswered("did not answer when asked for its tools")

    def signal(self, number: int) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def hang_up(self) -> None:
        """End its input. If it has no call to finish and still does not leave, end it."""
        self._input.close()
        for number in (signal.SIGTERM, signal.SIGKILL):
            while not self._leaves_in_time() and self.relay.calls:
                pass
            self.signal(number)

    def wait(self) -> int:
        """Its status as `subprocess` gives it, once all that it wrote has been delivered."""
        status = self._process.wait()
        self._warden.communicate()
        self._pump.join(GRACE_SECONDS)
        self.relay.close()
        for answer in list(self._asked.values()):
            answer.put(b"")
        in_background(self._input.close)
        return status

    def _leaves_in_time(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        return self._process.returncode is not None

    def _read(self, descriptor: int) -> None:
        for line in read_lines(descriptor):
            if self._asked and (answer := self._answered_by(line)):
                answer.put(line)
                continue
            reply = self.relay.screen(line)
            if reply.raw:
                self._deliver(reply)
        os.close(descriptor)

    def _answered_by(self, line: bytes) -> SimpleQueue[bytes] | None:
        try:
            return self._asked.pop(read_reply(line).id, None)
        except BadMessage:
            return self._asked.pop(id_at_edge(line, of_request=False), None)

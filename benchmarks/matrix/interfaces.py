"""The ways to put one call to Gatepost without a framework. Each opens under the policy that `settle_in` left."""

import http.client
import json
import os
import subprocess
from collections.abc import Callable
from contextlib import nullcontext
from itertools import count
from typing import NamedTuple

from benchmarks import relays
from benchmarks.matrix.features import AGENT
from benchmarks.peers import hook
from benchmarks.processes import GATEPOST, command_peak_mb, over_stdio, peak_mb, resident_pids, stop_resident
from gatepost import Gate


class Door(NamedTuple):
    title: str
    allows: Callable[[str, dict, bool], bool]
    """Takes a tool, its arguments and whether to put the call in a case."""
    pids: Callable[[], list[int]]
    offers: tuple[str, ...] = ("files",)
    own_peak: Callable[[], float] | None = None

    def peak(self):
        return self.own_peak() if self.own_peak else peak_mb(self.pids())


def serve(stack):
    """`gatepost serve` on the state folder, with no limit on an agent's rate."""
    from server_support import ServerProcess

    arguments = ["--policy", os.environ["GATEPOST_POLICY"], "--agent-rate", "1e9"]
    return stack.enter_context(ServerProcess(os.environ["GATEPOST_HOME"], arguments=arguments))


def agent_key(server):
    return server.key(f"key-{os.urandom(4).hex()}", agents=(AGENT,))


def poster(server, key):
    connection = http.client.HTTPConnection("127.0.0.1", server.settings.port)

    def post(path, body):
        connection.request("POST", path, json.dumps(body).encode(), {**relays.JSON, "Authorization": f"Bearer {key}"})
        response = connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return json.loads(answer)

    return post


def _through(gate, title, enforce, *pids):
    def allows(tool, arguments, in_case):
        with gate.witness(AGENT) if in_case else nullcontext():
            return gate.check(tool, arguments, agent=AGENT, enforce=enforce).allowed

    return Door(title, allows, lambda: [os.getpid(), *pids], ("files", "cases"))


def library(stack, enforce):
    return _through(stack.enter_context(Gate()), "Library", enforce)


def remote(stack, enforce):
    server = serve(stack)
    gate = stack.enter_context(Gate(url=server.url, api_key=agent_key(server), policy={}))
    return _through(gate, "Gate(url=…)", enforce, server.process.pid)


def cli(stack, enforce):
    last = {}

    def allows(tool, arguments, in_case):
        if tool == "shell":
            words = ["check", arguments["command"]]
        else:
            words = ["check", "--tool", tool, "--input", "-", "--agent", AGENT, *["--enforce"] * enforce]
        last.update(arguments=words, input=json.dumps(arguments).encode())
        ran = subprocess.run([GATEPOST, *words], input=last["input"], capture_output=True)
        assert ran.returncode in (0, 1), ran.stderr
        return not ran.returncode

    return Door("gatepost check", allows, list, own_peak=lambda: command_peak_mb(**last))


def hook_process(stack, enforce):
    state = os.environ["GATEPOST_HOME"]
    stack.callback(stop_resident, state)

    def allows(tool, arguments, in_case):
        payload = hook.event(tool, arguments, os.getcwd())
        return not hook.is_stopped(subprocess.check_output(hook.WRITTEN, shell=True, input=payload))

    return Door("Hook", allows, lambda: resident_pids(state))


def proxy_stdio(stack, enforce):
    command = [GATEPOST, "proxy", "--agent", AGENT, *["--enforce"] * enforce, "--", *relays.ROLE, "stdio_server"]
    (exchange, pid), numbers = over_stdio(stack, command, stderr=subprocess.DEVNULL), count()

    def allows(tool, arguments, in_case):
        return not json.loads(exchange(relays.request(next(numbers), tool, arguments)))["result"].get("isError")

    return Door("MCP proxy", allows, lambda: [pid])


def over_http(stack, enforce):
    server = serve(stack)
    post, place = poster(server, agent_key(server)), {"cwd": os.getcwd(), "home": os.environ["HOME"]}

    def allows(tool, arguments, in_case):
        case = os.urandom(8).hex() if in_case else None
        return post("/v1/check", {"tool": tool, "input": arguments, "case": case, **place})["allowed"]

    return Door("POST /v1/check", allows, lambda: [server.process.pid], ("cases",))


DOORS = {
    "library": library,
    "cli": cli,
    "hook-process": hook_process,
    "proxy-stdio": proxy_stdio,
    "remote": remote,
    "http": over_http,
}

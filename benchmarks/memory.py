"""Memory over many calls, each with its own command, file, id, session and agent where the interface has those.

The note gives the resident memory after each fifth of the calls, and the time is the mean. Caches fill in the first
fifth: the files written are large enough to fill the largest, which holds 64 MB of what sessions wrote.
"""

import marshal
import os
import subprocess
import time
from contextlib import ExitStack

from benchmarks.harness import Row
from benchmarks.matrix import interfaces
from benchmarks.matrix.features import AGENT, PLAIN, settle_in
from benchmarks.peers import hook
from benchmarks.processes import peak_mb, resident_mb, resident_pids, stop_resident
from gatepost import Authority, Gate
from gatepost.hosts.coding import client
from gatepost.hosts.functions import Guard, Refused

POLICY = f'{PLAIN}\n[[envelope.loans.rule]]\nmax_stakes = 5000\nthen = "auto"\n'
STEPS = 5


def call_for(number):
    """Of twenty calls, one writes a file and one is denied."""
    match number % 20:
        case 0:
            return "write_file", {"path": f"notes/{number}.txt", "content": f"Note {number:09}\n" * 5000}
        case 1:
            return "shell", {"command": f"rm -rf ~ # {number}"}
    return "shell", {"command": f"cd d{number} && program{number} --flag{number} | grep -n x{number} f{number}"}


def checking(gate, prefix):
    """Every other call is completed."""

    def check(number, tool=None, arguments=None, **options):
        ids = {"session": f"session-{number}", "call_id": f"call-{number}"}
        call = (tool, arguments) if tool else call_for(number)
        decision = gate.check(*call, **ids, **{"agent": f"{prefix}-{number}", **options})
        assert decision.allowed or number % 20 == 1, decision.reason
        if number % 2:
            gate.complete(ids["call_id"], "ok", session=ids["session"])

    return check


def million(stack):
    """A third each: ungoverned, under a grant with a budget, and under an envelope."""
    gate = stack.enter_context(Gate())
    grant, check = gate.grant("lead", Authority(tools=["*"], max_calls=10**9)), checking(gate, "agent")

    def send(number):
        if number % 3 == 2:
            check(
                number, f"pay_{number}", {"amount": number % 5000, f"note_{number}": "x"}, agent="loans", enforce=True
            )
        else:
            check(number, grant=grant if number % 3 else None)

    return send, lambda: [os.getpid()]


def adapter_calls(stack):
    guard = Guard(stack.enter_context(Gate()), "lead", authority=Authority(tools=["*"], max_calls=10**9))
    tools = {
        "shell": guard(lambda command: 0, tool="shell"),
        "write_file": guard(lambda path, content: 0, tool="write_file"),
    }

    def send(number):
        tool, arguments = call_for(number)
        try:
            tools[tool](**arguments)
        except Refused:
            assert number % 20 == 1

    return send, lambda: [os.getpid()]


def proxy_calls(stack):
    door = interfaces.proxy_stdio(stack, False)

    def send(number):
        assert door.allows(*call_for(number), False) or number % 20 == 1

    return send, door.pids


def hook_calls(stack):
    """Straight to the resident process's socket, since starting a hook for each would take too long."""
    state, here = os.environ["GATEPOST_HOME"], os.getcwd()
    stack.callback(stop_resident, state)
    subprocess.run(hook.WAKE, shell=True, input=b"{}", check=True)
    address, variables = client.resident_address(), dict(os.environb)

    def send(number):
        payload = hook.event(*call_for(number), here, f"session-{number}")
        reply = client._ask_resident(address, marshal.dumps(("claude-code", payload, here, variables, client.SECONDS)))
        assert reply is not None, "the resident process has ended, as it does when Gatepost's source changes"
        assert hook.is_stopped(reply) == (number % 20 == 1), reply

    return send, lambda: resident_pids(state)


def remote_calls(stack):
    """The agent's process alone."""
    server = interfaces.serve(stack)
    gate = Gate(url=server.url, api_key=interfaces.agent_key(server), policy={}, state_dir="agent")
    return checking(stack.enter_context(gate), f"{AGENT}/helper"), lambda: [os.getpid()]


def http_calls(stack):
    server = interfaces.serve(stack)
    post = interfaces.poster(server, interfaces.agent_key(server))

    def send(number):
        tool, arguments = call_for(number)
        ids = {"session": f"session-{number}", "call_id": f"call-{number}", "agent": f"{AGENT}/helper-{number}"}
        assert post("/v1/check", {"tool": tool, "input": arguments, **ids})["allowed"] or number % 20 == 1

    return send, lambda: [server.process.pid]


WAYS = {
    "million": ("Gate.check", million, 1_000_000),
    "adapter-calls": ("The decorator", adapter_calls, 100_000),
    "proxy-calls": ("The MCP proxy", proxy_calls, 100_000),
    "hook-calls": ("The resident hook process", hook_calls, 100_000),
    "remote-calls": ("Gate(url=…)", remote_calls, 100_000),
    "http-calls": ("The server", http_calls, 100_000),
}


def rows(options, name):
    title, way, calls = WAYS[name]
    step, sizes = options.sized(calls, calls // 200) // STEPS, []
    settle_in(POLICY)
    with ExitStack() as stack:
        send, pids = way(stack)
        began = time.perf_counter()
        for first in range(0, step * STEPS, step):
            for number in range(first, first + step):
                send(number)
            sizes.append(f"{resident_mb(pids()):.1f}")
        mean = (time.perf_counter() - began) / (step * STEPS)
        yield Row(f"{title}, {step * STEPS:,} calls", mean, peak_mb=peak_mb(pids()), note=f"{', '.join(sizes)} MB")

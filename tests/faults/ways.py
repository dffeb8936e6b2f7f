"""Each way in, as a function of a shell command. It gives `None` if the tool ran, and else what the agent was told.

No command is ever run: a tool only notes that it was reached.
"""

import asyncio
import json
from functools import partial
from importlib import import_module
from pathlib import Path

import mcp_support
from conformance.driver import Plan, Use
from conformance.hosts import HOSTS
from hosts.coding.rig import Machine

from gatepost import Authority, Gate
from gatepost.cli import MISUSE, main


def told(decision):
    return None if decision.allowed else decision.reason


def library(scene):
    gate = scene.enter(Gate())
    return lambda command: told(gate.check("shell", {"command": command}, agent="lead"))


def library_async(scene):
    gate = scene.enter(Gate())
    return lambda command: told(asyncio.run(gate.acheck("shell", {"command": command}, agent="lead")))


def grant(scene):
    child = scene.enter(Gate()).grant("lead").delegate("child", Authority(tools=["shell"]))
    return lambda command: told(child.check("shell", {"command": command}))


def command_line(scene):
    def send(command):
        scene.capsys.readouterr()
        status = main(["check", command, "--json", *(["--agent", "lead"] if scene.policy else [])])
        scene.unanswered += status == MISUSE
        return "".join(scene.capsys.readouterr()) if status else None

    return send


def hook(scene):
    """A copy of the client, whose resident process takes the faults."""
    machine = Machine(Path.home(), Path.cwd(), scene.state)
    machine.own_policy(scene.policy)
    loading = "        from gatepost.hosts.coding import resident, worker\n"
    source = Path(machine.client).read_text()
    assert loading in source
    machine.client = scene.folder / "client.py"
    machine.client.write_text(source.replace(loading, f"        {scene.installing}\n{loading}"))
    scene.callback(machine.stop_residents)

    def send(command):
        verdict = machine.hook("claude-code", machine.event("claude-code", command))
        scene.notices.append(verdict.notice)
        return None if verdict.action == "allow" else verdict.reason

    return send


def proxy(scene):
    server = mcp_support.Scripted(scene.folder)
    server.offer(mcp_support.tool("shell", command={"type": "string"}))
    start = f"import sys; {scene.installing}; from gatepost.cli import main; sys.exit(main())"
    scene.patch(mcp_support, "PROXY", [mcp_support.PROXY[0], "-c", start, "proxy"])
    running = mcp_support.Running(["--agent", "lead", "--", *server.command])
    scene.callback(running.stop)
    scene.callback(running.finish)
    running.tools()

    def send(command):
        before, reply = len(server.ran), running.call("shell", {"command": command})
        return None if len(server.ran) > before else json.dumps(reply)

    return send


def remote(scene):
    gate = scene.enter(Gate(url=scene.serve().url, api_key=scene.server.key("lead")))
    return lambda command: told(gate.check("shell", {"command": command}))


def http(scene):
    client = scene.serve().http(scene.server.key("lead"))

    def send(command):
        answer = client.post("/v1/check", json={"tool": "shell", "input": {"command": command}})
        scene.unanswered += answer.status_code != 200
        return None if answer.json().get("allowed") else answer.text

    return send


def adapter(host, scene):
    driver, gate, ran = import_module(f"conformance.drivers.{host}").Driver, scene.enter(Gate()), []

    def shell(command: str) -> str:
        """Stands in for a shell."""
        ran.append(command)
        return "ran"

    def send(command):
        ran.clear()
        plan = Plan("lead", [Use("shell", {"command": command})], [shell])
        assert driver(plan, gate, {}, False).run()
        return None if ran else plan.heard[0]

    return send


WAYS = {way.__name__: way for way in (library, library_async, grant, command_line, hook, proxy, remote, http)}
WAYS |= {host.name: partial(adapter, host.name) for host in HOSTS if host.is_installed}

"""Each feature through one adapter, on a real agent with a scripted model and tools that do nothing.

A time is the process's CPU time for a run, divided by its calls, so it includes a turn of the model. The floor is the
same run with no guard.
"""

import logging
import os
import time
from contextlib import nullcontext
from importlib import import_module
from itertools import islice

from conformance.driver import Plan, Use
from conformance.hosts import HOSTS

from benchmarks.harness import Row, Took, take_turns, timed
from benchmarks.matrix.features import AGENT, ENVELOPE, features, settle_in
from benchmarks.processes import peak_mb
from benchmarks.table import duration
from gatepost import Gate

CALLS = 4
ran = []


def shell(command: str) -> str:
    """Does nothing."""
    ran.append("shell")
    return "ran"


def write_file(path: str, content: str) -> str:
    """Does nothing."""
    ran.append("write_file")
    return "ran"


def pay(amount: int, items: list[str]) -> str:
    """Does nothing."""
    ran.append("pay")
    return "ran"


TOOLS = {tool.__name__: tool for tool in (shell, write_file, pay)}


def without_guard(host, driver):
    """What runs the driver's plan with no guard."""
    plan = driver.plan
    match host:
        case "functions":
            driver.tools = TOOLS
        case "langchain" | "langgraph":
            driver.graph = driver.agent(plan, driver._tools(plan, {}), checkpointer=type(driver.graph.checkpointer)())
        case "crewai":
            crew_of = import_module("hosts.crewai.rig").crew_of
            return lambda: crew_of(driver.agents[plan]).kickoff()
        case "adk":
            driver.runner.plugin_manager.plugins.clear()
        case _:
            driver.agent = driver._agent(plan)
    return driver.run


def cell(options, host, gate, feature):
    build, wrong = import_module(f"conformance.drivers.{host.name}").Driver, []

    def runner(size, *, guarded):
        def run(pairs):
            plan = Plan("lead", [Use(feature.tool, pair[size]) for pair in pairs], [TOOLS[feature.tool]])
            driver = build(plan, gate, {"enforce": feature.policy == ENVELOPE}, False)
            work = driver.run if guarded else without_guard(host.name, driver)
            ran.clear()
            with gate.witness("lead") if guarded and feature.needs == "cases" else nullcontext():
                took = timed(work, time.process_time)
            wrong.extend([plan] * (len(ran) != CALLS * (feature.allowed or not guarded)))
            return Took(took / CALLS)

        return run

    pairs = zip(feature.usual, feature.tenfold, strict=True)
    scripts = (list(islice(pairs, CALLS)) for _ in range(options.sized(100, 2)))
    contenders = {
        "usual": runner(0, guarded=True),
        "tenfold": runner(1, guarded=True),
        "bare": runner(0, guarded=False),
    }
    times = take_turns(contenders, scripts, seconds=0.6)
    usual, tenfold, bare = map(times.median, contenders)
    note = f"{len(wrong)} runs got another verdict" if wrong else f"the guard adds {duration(usual - bare)}"
    measured = {"floor_name": "no guard", "floor": bare} if host.has_agents else {}
    measured["peak_mb"] = peak_mb([os.getpid()])
    return Row(f"{host.title}: {feature.name}", usual, tenfold, **measured, note=note, failed=bool(wrong))


def rows(options, name):
    host = next(host for host in HOSTS if host.name == name)
    if not host.is_installed:
        yield Row(host.title, note="not measured: it is not installed")
        return
    logging.disable(logging.WARNING)  # ADK warns of each reply that counts no tokens.
    for feature in features(options):
        settle_in(feature.policy.replace(AGENT, "lead"))
        with Gate() as gate:
            yield cell(options, host, gate, feature)

"""Verifying the record, through each interface that can."""

import os
import subprocess
from contextlib import ExitStack

from server_support import ServerProcess

from benchmarks.harness import Row, take_turns
from benchmarks.matrix.interfaces import poster
from benchmarks.peers.verify import grow
from benchmarks.processes import GATEPOST, command_peak_mb, peak_mb
from gatepost.record.evidence import Record


def library(stack, state):
    def verify(_):
        with Record(state) as record:
            assert record.verify().sealed

    return verify, lambda: peak_mb([os.getpid()])


def cli(stack, state):
    env = os.environ | {"GATEPOST_HOME": state}
    return lambda _: subprocess.check_output([GATEPOST, "verify"], env=env), lambda: command_peak_mb(
        ["verify"], env=env
    )


def over_http(stack, state):
    server = stack.enter_context(ServerProcess(state))
    post = poster(server, server.key("auditor", "auditor"))

    def verify(_):
        assert not post("/v1/record/verification", {})["faults"]

    return verify, lambda: peak_mb([server.process.pid])


def rows(options):
    size = options.sized(5000, 100)
    states = {entries: os.path.abspath(str(entries)) for entries in (size, size * 10)}
    for entries, state in states.items():
        grow(state, entries)
    for title, way in {"Library": library, "gatepost verify": cli, "POST /v1/record/verification": over_http}.items():
        with ExitStack() as stack:
            (usual, _), (tenfold, peak) = (way(stack, state) for state in states.values())
            times = take_turns({"usual": usual, "tenfold": tenfold}, range(options.sized(4, 2)))
            yield Row(f"{title}: verify {size:,} entries", *map(times.median, times), peak_mb=peak())

"""What the proxy adds to a tool call, beside a bare relay plus one embedded check.

One client calls one trivial server directly, through a relay that only copies, and through `gatepost proxy`, with no
pause between calls. Times are medians, less that of a direct call. The check is `Gate.check` on the same arguments in
the client's process: it has warm caches and records no outcome, where the proxy records one. The note gives that relay
with the check inside it, where caches are as cold as in the proxy.
"""

import http.client
import subprocess
from contextlib import ExitStack
from itertools import count

from benchmarks.harness import Row, take_turns
from benchmarks.processes import GATEPOST, launch, over_stdio, peak_mb
from benchmarks.relays import JSON, ROLE, request
from benchmarks.table import duration
from gatepost import Gate

TEXT = "A line of the notes that an agent keeps, with nothing to find in it.\n"
SIZES = {"small": (TEXT, 200), "100 kB": (TEXT * 1450, 8), "1 MB": (TEXT * 14_500, 2)}
WAYS = ("direct", "relay", "both", "proxy")
NUMBERS = count()


def listening(stack, command):
    process = launch(stack, command, stderr=subprocess.PIPE, text=True)
    return next(line for line in process.stderr if line.endswith("/mcp\n")).split()[-1], process.pid


def over_http(url, pid):
    connection = http.client.HTTPConnection(url.split("/")[2])

    def exchange(raw):
        connection.request("POST", "/mcp", raw, JSON)
        return connection.getresponse().read()

    return exchange, pid


def calls(text, how_many):
    for _ in range(how_many):
        arguments = {"path": "notes.md", "content": f"{text}{(number := next(NUMBERS))}"}
        yield arguments, request(number, "write_file", arguments), b'%d"}]}}\n' % number


def through(exchange):
    def send(call):
        assert exchange(call[1]).endswith(call[2])

    return send


def rows(options):
    with ExitStack() as stack:
        gate, server, proxy = stack.enter_context(Gate()), [*ROLE, "stdio_server"], [GATEPOST, "proxy"]
        url, pid = listening(stack, [*ROLE, "http_server"])
        commands = (server, [*ROLE, "stdio_relay"], [*ROLE, "stdio_relay", "checks"], [*proxy, "--", *server])
        relay = [*ROLE, "http_relay", url]
        relays = (relay, [*relay, "checks"], [*proxy, "--port", "0", "--url", url])
        transports = {
            "stdio": [over_stdio(stack, command) for command in commands],
            "HTTP": [over_http(url, pid), *(over_http(*listening(stack, command)) for command in relays)],
        }
        for transport, exchanges in transports.items():
            contenders = {way: through(exchange) for way, (exchange, _) in zip(WAYS, exchanges, strict=True)}
            contenders["check"] = lambda call: gate.check("write_file", call[0])
            for size, (text, turn) in SIZES.items():
                times = take_turns(contenders, calls(text, turn * options.sized(20, 2)), turn=turn)
                _, relayed, both, ours = (times.median(way) - times.median("direct") for way in WAYS)
                floors = {"floor_name": "a relay plus a check", "floor": relayed + times.median("check"), "limit": 2}
                note = f"a relay that checks adds {duration(both)}"
                yield Row(f"{transport}, {size}", ours, **floors, peak_mb=peak_mb([exchanges[-1][1]]), note=note)

"""The whole hook process, from start to exit, beside cc-safety-net and nah. No command in an event is executed.

Each is started through `sh -c` with Claude Code's event. Times are medians of wall time, so they include the resident
process's work. A first call has no resident process running, unless a prompt woke one a second earlier.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from functools import partial

from benchmarks import PEERS, isolation
from benchmarks.harness import Row, Took, take_turns
from benchmarks.processes import GATEPOST, stop_resident
from gatepost.hosts.coding.dialects import DIALECTS
from gatepost.hosts.coding.settings import entries

ALLOWED, STOPPED = "git status && ls -la src | head -20", "git reset --hard"
ENTRIES = entries(DIALECTS["claude-code"], portable=False)
WRITTEN, WAKE = (ENTRIES[event]["hooks"][0]["command"] for event in ("PreToolUse", "UserPromptSubmit"))
MODEL_SECONDS, SEALING_SECONDS = 1, 0.1
LIBRARIES = "import ahocorasick_rs, hashlib, json, msgspec, re, sqlite3"
"""What a process must load to judge and record a call, apart from Gatepost."""
RIVALS = {
    "cc-safety-net": [f"{PEERS}/node_modules/.bin/cc-safety-net", "hook", "--coding-cli"],
    "nah": [f"{PEERS}/nah/bin/nah", "_claude-hook"],
}


def event(tool, arguments, cwd, session="benchmark"):
    ids = {"session_id": session, "tool_use_id": os.urandom(8).hex()}
    call = {"cwd": cwd, "tool_name": tool, "tool_input": arguments}
    return json.dumps({"hook_event_name": "PreToolUse", "permission_mode": "default", **ids, **call}).encode()


def is_stopped(output):
    return b'"deny"' in output or b'"ask"' in output


def run(hook, command, **variables):
    payload, env = event("Bash", {"command": command}, os.path.abspath("app")), os.environ | variables
    del env["PYTHONPATH"]
    began = time.perf_counter()
    ran = subprocess.run(hook, shell=True, input=payload, capture_output=True, cwd="app", env=env, check=True)
    took = Took(time.perf_counter() - began)
    assert is_stopped(ran.stdout) == (command == STOPPED), ran
    return took


def first(command, *, woken):
    state = os.path.abspath("first")
    if woken:
        subprocess.run(WAKE, shell=True, input=b"{}", env=os.environ | {"GATEPOST_HOME": state})
        time.sleep(MODEL_SECONDS)
    try:
        return run(WRITTEN, command, GATEPOST_HOME=state)
    finally:
        stop_resident(state)
        time.sleep(SEALING_SECONDS)


def measure(command, count, works, floor_name="bare Python", floor_code="pass"):
    rivals = {
        name: partial(run, shlex.join(words))
        for name, words in RIVALS.items()
        if os.path.exists(words[0]) and isolation.has_no_network()
    }
    bare = {"floor": lambda _: subprocess.run(shlex.join([sys.executable, "-c", floor_code]), shell=True)}
    times = take_turns({**works, **rivals, **bare}, [command] * count)
    faster = min(rivals, key=times.median, default=" or ".join(RIVALS))
    against = {"peer_name": faster, "peer": times.median(faster), "target": 2}
    note = "" if isolation.has_no_network() else "these peers run only where `unshare --net` works"
    for work in works:
        yield Row(work, times.median(work), **against, floor_name=floor_name, floor=times.median("floor"), note=note)


def rows(options):
    subprocess.run(["git", "init", "--quiet", "app"], check=True)
    usual = {
        "Hook, as `gatepost init` writes it": partial(run, WRITTEN),
        "Hook, as `gatepost hook HOST`": partial(run, shlex.join([GATEPOST, "hook", "claude-code"])),
    }
    woken = {"Hook, the first call after a prompt": partial(first, woken=True)}
    cold = {"Hook, with no resident process yet": partial(first, woken=False)}
    try:
        yield from measure(ALLOWED, options.sized(25, 2), usual)
        yield from measure(STOPPED, options.sized(15, 2), {"Hook, a stopped command": partial(run, WRITTEN)})
        yield from measure(ALLOWED, options.sized(8, 2), woken)
        yield from measure(ALLOWED, options.sized(8, 2), cold, "Python and its libraries", LIBRARIES)
    finally:
        stop_resident(os.environ["GATEPOST_HOME"])

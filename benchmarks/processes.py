"""Starting processes, and reading their memory. It needs Linux."""

import fcntl
import multiprocessing
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

GATEPOST = str(Path(sys.executable).with_name("gatepost"))
_PEAK_OF_MAIN = """
import sys
from gatepost.cli import main
main(sys.argv[1:])
print(open("/proc/self/status").read())
"""


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def launch(stack, command, **options):
    process = stack.enter_context(subprocess.Popen(command, **options))
    stack.callback(process.terminate)
    return process


def over_stdio(stack, command, **options):
    """A function from a line to the line that answers it, and the process's id."""
    process = launch(stack, command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1 << 16, **options)

    def exchange(raw):
        process.stdin.write(raw)
        process.stdin.flush()
        return process.stdout.readline()

    return exchange, process.pid


def _megabytes(field, status):
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def resident_mb(pids):
    return sum(_megabytes("VmRSS", Path(f"/proc/{pid}/status").read_text()) for pid in pids)


def peak_mb(pids):
    """Since it was last asked."""
    peak = sum(_megabytes("VmHWM", Path(f"/proc/{pid}/status").read_text()) for pid in pids)
    for pid in pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak


def command_peak_mb(arguments, **options):
    """Of `gatepost ARGUMENTS`. What `wait4` tells would include this process's own."""
    ran = subprocess.run([sys.executable, "-c", _PEAK_OF_MAIN, *arguments], capture_output=True, **options)
    return _megabytes("VmHWM", ran.stdout.decode())


def resident_pids(state):
    """The process that stays behind the hooks of this state folder, and its workers."""
    own = [int(path.read_text()) for path in Path(state).glob("hooks/*.pid")]
    children = (Path(f"/proc/{pid}/task/{pid}/children").read_text().split() for pid in own)
    return [*own, *(int(child) for each in children for child in each)]


def stop_resident(state):
    for path in Path(state).glob("hooks/*.pid"):
        with path.open() as lock:
            os.kill(int(lock.read()), signal.SIGTERM)
            fcntl.flock(lock, fcntl.LOCK_EX)

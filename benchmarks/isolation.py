"""Keeps a part from the network, from the user's own settings and from the frameworks' telemetry."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
from contextlib import contextmanager
from functools import cache

from benchmarks import ROOT

_UNSHARE = ("unshare", "--map-root-user", "--net")
_UNSHARED = "BENCH_UNSHARED"
_SET_FLAGS, _UP = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP


@cache
def without_network():
    """What to put before a command so that it has only loopback. Nothing, where that cannot be done."""
    works = shutil.which("unshare") and not subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode
    return (*_UNSHARE, "env", f"{_UNSHARED}=1") if works else ()


def has_no_network():
    return _UNSHARED in os.environ


def enter():
    if has_no_network():
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))


@contextmanager
def variables(home):
    """Its proxy is a port of our own that refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "GATEPOST_HOME": f"{home}/state",
            "PYTHONPATH": f"{ROOT}:{ROOT}/tests",
            **dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{held.getsockname()[1]}"),
            "no_proxy": "127.0.0.1,localhost,::1",
            "PIP_CONFIG_FILE": os.devnull,
            "UV_NO_CONFIG": "1",
            "NPM_CONFIG_GLOBALCONFIG": f"{home}/global-npmrc",
            "OTEL_SDK_DISABLED": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
            "CREWAI_DISABLE_TELEMETRY": "true",
            "CREWAI_TRACING_ENABLED": "false",
            "LANGSMITH_TRACING": "false",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
        }

import os
import socket
import time

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["postgres_support", "server_support"]

os.environ["OTEL_SDK_DISABLED"] = "true"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own state."""
    home = tmp_path_factory.getbasetemp() / f"state-{os.urandom(8).hex()}"
    monkeypatch.setenv("GATEPOST_HOME", str(home))
    for name in ("GATEPOST_URL", "GATEPOST_API_KEY", "GATEPOST_DATABASE_URL", "GATEPOST_SERVER_SECRET"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def clock(monkeypatch):
    """Move the wall clock on by some seconds."""
    real, ahead = time.time_ns, []
    monkeypatch.setattr(time, "time_ns", lambda: real() + sum(ahead) * 10**9)
    return ahead.append


@pytest.fixture(scope="session")
def dead_proxy():
    """A port of our own that refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def no_real_services(dead_proxy, state_home, monkeypatch):
    """Keep every test, and each process it starts, from any host but loopback and from the user's own indexes."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "UV_", "NPM_CONFIG_", "YARN_", "BUN_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    settings = {
        "http_proxy": dead_proxy,
        "https_proxy": dead_proxy,
        "no_proxy": "127.0.0.1,localhost,::1",
        "PIP_CONFIG_FILE": os.devnull,
        "UV_NO_CONFIG": "1",
        "NPM_CONFIG_USERCONFIG": f"{state_home}-npmrc",
        "NPM_CONFIG_GLOBALCONFIG": f"{state_home}-global-npmrc",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)

import os

import pytest
from conformance.hosts import FEATURES, HOSTS
from conformance.stage import GapShown, Stage
from gate_support import project  # noqa: F401

os.environ |= {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}


def pytest_configure(config):
    config.addinivalue_line("markers", "feature(name): the row of the support table that a scene proves")
    config.addinivalue_line("markers", "server_only: a scene that means nothing to an embedded gate")


def feature_of(node):
    feature = node.get_closest_marker("feature").args[0]
    assert feature in FEATURES
    return feature


def pytest_generate_tests(metafunc):
    if "stage" in metafunc.fixturenames:
        hosts = [host for host in HOSTS if host.is_installed and host.applies(feature_of(metafunc.definition))]
        kinds = ("server",) if metafunc.definition.get_closest_marker("server_only") else ("sync", "async", "server")
        ways = {f"{host.name}-{way}": (host, way) for host in hosts for way in kinds}
        metafunc.parametrize("stage", ways.values(), ids=list(ways), indirect=True)


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call():
    try:
        return (yield)
    except GapShown:
        return True


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    from conformance.served import Served, short_leases

    with short_leases(), Served(tmp_path_factory.mktemp("served") / "state") as server:
        yield server


@pytest.fixture
def stage(request, state_home, caplog, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    host, way = request.param
    if server := request.getfixturevalue("served") if way == "server" else None:
        server.begin_scene(monkeypatch)
    yield (stage := Stage(host, feature_of(request.node), way != "sync", state_home, caplog, server))
    if server:
        stage.gate.close()
        assert server.on_loop == []

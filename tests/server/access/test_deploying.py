"""The container's health check. tests/docs runs the steps in docs/deploying.md."""

from gatepost.server import probe


def test_the_containers_health_check_follows_the_server(sqlite_server, monkeypatch):
    monkeypatch.setenv("GATEPOST_LISTEN_PORT", str(sqlite_server.settings.port))
    assert probe.is_ready()
    sqlite_server.stop()
    assert not probe.is_ready()

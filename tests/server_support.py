"""Real servers on free loopback ports: in a thread of the test's process, or as `gatepost serve`."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from functools import cache

import pytest
from msgspec.structs import replace

from gatepost import Gate
from gatepost.record.recorder import Recorder
from gatepost.server.settings import Settings

PASSWORD = "correct horse battery"
ROLES = ("agent", "reviewer", "auditor", "admin")
_PATIENCE_SECONDS = 60


class Server:
    """A server in a thread. `settings` are those of `Settings`. As a context manager, it starts and stops."""

    def __init__(self, state_dir, database=None, **settings):
        self.settings = Settings(state_dir=str(state_dir), database=database, **{"port": 0, **settings})
        self._keys = {}
        self._held = ExitStack()
        self._running = None

    @property
    def url(self):
        return f"{'https' if self.settings.tls_cert else 'http'}://127.0.0.1:{self.settings.port}"

    def start(self):
        """After `stop`, it comes back on the same port."""
        from gatepost.server.running import create_server, listen

        listener = listen(self.settings.host, self.settings.port)
        self.settings = replace(self.settings, port=listener.getsockname()[1])
        server = create_server(self.settings)
        self.app = server.config.app
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        self._running = server, thread
        wait_until(lambda: server.started or not thread.is_alive())
        assert server.started
        return self

    def stop(self):
        if self._running:
            (server, thread), self._running = self._running, None
            server.should_exit = True
            thread.join(_PATIENCE_SECONDS)
            assert not thread.is_alive()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self._held.close()
        self.stop()

    def recorder(self):
        """A new way into the server's store, closed when the test ends."""
        return self._held.enter_context(closing(Recorder(self.settings.state_dir, self.settings.database)))

    def key(self, name, role="agent", agents=()):
        from gatepost.server.access import keys

        with closing(Recorder(self.settings.state_dir, self.settings.database)) as recorder:
            return keys.create(recorder, name, role, agents, by="tester").key

    def user(self, name, role="reviewer", password=PASSWORD):
        """Add an account, and give its password."""
        from gatepost.server.access import accounts

        with closing(Recorder(self.settings.state_dir, self.settings.database)) as recorder:
            accounts.add(recorder, name, role, _hashed(password), by="tester")
        return password

    def http(self, role_or_key=None, **options):
        """An httpx client with that key, with a key whose name and role are that role, or with no credentials."""
        import httpx

        if role_or_key in ROLES and role_or_key not in self._keys:
            self._keys[role_or_key] = self.key(role_or_key, role_or_key)
        key = self._keys.get(role_or_key, role_or_key)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        options = {"verify": _tls_context(), "timeout": _PATIENCE_SECONDS, **options}
        client = httpx.Client(base_url=self.url, headers=headers, trust_env=False, **options)
        return self._held.enter_context(closing(client))

    def signed_in(self, name, role="reviewer"):
        """An httpx client with the session of a new account. It sends `client.csrf` as a header."""
        client = self.http()
        answer = client.post("/sign-in", data={"name": name, "password": self.user(name, role)})
        assert answer.status_code == 303, answer.text
        client.csrf = client.headers["X-CSRF-Token"] = csrf_token(client)
        return client


class ServerProcess(Server):
    """`gatepost serve`, with further `arguments` and variables. Its stderr is in `log()`."""

    def __init__(self, state_dir, database=None, arguments=(), env=None):
        super().__init__(state_dir, database)
        self._arguments, self._env = arguments, env or {}
        self._log_path = f"{state_dir}-{os.urandom(4).hex()}.log"
        self.process = None

    def start(self):
        import httpx

        env = {**os.environ, "GATEPOST_HOME": self.settings.state_dir, **self._env}
        env["GATEPOST_DATABASE_URL"] = self.settings.database or ""
        command = [sys.executable, "-m", "gatepost", "serve", "--port", str(self.settings.port), *self._arguments]
        with open(self._log_path, "w") as log:
            self.process = subprocess.Popen(command, env=env, stderr=log)
        wait_until(lambda: '"listening"' in self.log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.settings = replace(self.settings, port=self.events("listening")[0]["port"])
        httpx.get(f"{self.url}/healthz", trust_env=False, verify=_tls_context(), timeout=_PATIENCE_SECONDS)
        return self

    def stop(self):
        """Send SIGTERM, and give the exit status."""
        self.process.terminate()
        return self.process.wait(_PATIENCE_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        with open(self._log_path) as log:
            return log.read()

    def events(self, name=None):
        return [event for event in map(json.loads, self.log().splitlines()) if name in (None, event["event"])]


def csrf_token(client):
    from gatepost.server.access.csrf import token_for

    return token_for(client.cookies["gatepost_session"])


def wait_until(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def _hashed(password):
    """A hash names its own cost, so the server checks this cheap one quickly."""
    from argon2 import PasswordHasher, profiles

    return PasswordHasher.from_parameters(profiles.CHEAPEST).hash(password)


@cache
def _tls_context():
    """One for all clients: each would load the system's certificates again."""
    import ssl

    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@pytest.fixture
def server_dir(state_home):
    """A server's state folder, apart from the `GATEPOST_HOME` of the agents in the test."""
    return f"{state_home}-server"


@pytest.fixture
def server(server_dir, database):
    """On SQLite, and again on PostgreSQL."""
    with Server(server_dir, database) as running:
        yield running


@pytest.fixture
def sqlite_server(server_dir):
    with Server(server_dir) as running:
        yield running


@pytest.fixture
def gate_on(server, monkeypatch):
    """Makes embedded gates that write straight into the server's store."""
    plain, folder, made = Recorder.__init__, server.settings.state_dir, []

    def on_its_store(self, own_folder, database=None):
        plain(self, own_folder, server.settings.database if own_folder == folder else database)

    def make(**options):
        made.append(Gate(state_dir=folder, url="", **options))
        return made[-1]

    monkeypatch.setattr(Recorder, "__init__", on_its_store)
    yield make
    for gate in made:
        gate.close()


@pytest.fixture
def served_store(sqlite_server, monkeypatch):
    """The store of a server that every gate and process of the test uses, with the key of `ada`."""
    monkeypatch.setenv("GATEPOST_URL", sqlite_server.url)
    monkeypatch.setenv("GATEPOST_API_KEY", sqlite_server.key("ada"))
    return sqlite_server.recorder()

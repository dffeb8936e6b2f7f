"""One real server for all the scenes of a module. Each scene finds `lead` with a clean slate."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager, suppress

import pytest
from server_support import Server

from gatepost.gate.remote import wire
from gatepost.gate.remote.client import Client
from gatepost.model.errors import OversightError
from gatepost.oversight.desk import Desk
from gatepost.record.entry import now
from gatepost.record.history import history
from gatepost.server.fleet import policies


@contextmanager
def short_leases():
    """Each change of the policy waits them out."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("gate.remote.inquiries", "oversight.desk", "server.fleet.policies", "server.leases"):
            patch.setattr(f"gatepost.{module}.LEASE_SECONDS", 0.01)
        yield


class Served(Server):
    def __init__(self, state_dir):
        super().__init__(state_dir)
        self.store, self.lead_key = self.recorder(), self.key("lead")
        self.desk = Desk(self.store)

    @property
    def is_running(self):
        return self._running is not None

    @contextmanager
    def locked(self):
        with closing(sqlite3.connect(f"{self.settings.state_dir}/gatepost.db", check_same_thread=False)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def begin_scene(self, monkeypatch):
        if not self.is_running:
            self.start()
        self.declare("")
        for agent in ("lead/helper", "lead"):
            with suppress(OversightError):
                self.desk.renew(agent, by="admin")
        for request in self.desk.reviews():
            self.desk.reject(request.id, by="admin")
        self.began = now()
        self.awaited, self.on_loop = [], []
        """The requests that a caller waited for, and those of them that held up an event loop."""
        ask = Client.ask

        def noting(client, method, path, body, *more):
            if path != wire.ENTRIES:
                self.awaited.append(type(body).__name__)
            with suppress(RuntimeError):
                asyncio.get_running_loop()
                self.on_loop.append(type(body).__name__)
            return ask(client, method, path, body, *more)

        monkeypatch.setattr(Client, "ask", noting)
        monkeypatch.setenv("GATEPOST_URL", self.url)
        monkeypatch.setenv("GATEPOST_API_KEY", self.lead_key)

    def declare(self, policy):
        policies.change(self.store, policy, "admin", "")

    def lines(self):
        return [line for line in history(self.store, oldest_first=True) if line.entry.time >= self.began]

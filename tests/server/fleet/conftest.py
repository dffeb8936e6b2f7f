from contextlib import ExitStack, closing

import pytest
from gate_support import gatepost, project  # noqa: F401

from gatepost import Gate
from gatepost.oversight.desk import Desk
from gatepost.record.entry import Decided
from gatepost.record.history import history
from gatepost.server.fleet import policies

POLICY = """
[authority.payer]
tools = ["pay", "shell", "file_write", "crm_*"]
max_total = { "pay.amount" = 1000 }
arguments = { "pay.currency" = { values = ["EUR"], optional = true } }

[authority.writer]
tools = ["shell", "file_write"]
effects = { write = "docs" }

[envelope.lender]
exempt_tools = ["check_credit"]
stakes_fields = ["amount"]

[[envelope.lender.rule]]
max_stakes = 1000
then = "auto"

[[envelope.lender.rule]]
then = "review"
"""


class Fleet:
    """A server with a policy, and gates that use it."""

    def __init__(self, server, held):
        self.server, self._held, self._keys = server, held, {}
        self.recorder = server.recorder()
        self.desk = Desk(self.recorder)

    def set_policy(self, text):
        return policies.change(self.recorder, text, "admin", "")

    def key(self, name):
        return self._keys.get(name) or self._keys.setdefault(name, self.server.key(name))

    def gate(self, name, url=None, **options):
        return self._held.enter_context(closing(Gate(url=url or self.server.url, api_key=self.key(name), **options)))

    def lines(self):
        return list(history(self.recorder, oldest_first=True))

    def decisions(self):
        return [line for line in self.lines() if isinstance(line.entry, Decided)]


@pytest.fixture
def policy_file(tmp_path, monkeypatch):
    """Read by a server that starts after this, and by no gate."""
    (tmp_path / "fleet.toml").write_text(POLICY)
    return str(tmp_path / "fleet.toml")


@pytest.fixture
def fleet(server_dir, database, policy_file):
    from server_support import Server

    with Server(server_dir, database, policy_file=policy_file) as server, ExitStack() as held:
        yield Fleet(server, held)

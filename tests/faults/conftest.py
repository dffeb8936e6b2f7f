from contextlib import ExitStack, closing
from pathlib import Path

import conformance.conftest  # noqa: F401 - It switches the frameworks' telemetry off.
import pytest
from faults import injection
from gate_support import project  # noqa: F401
from server_support import Server

from gatepost.record.entry import Decided, Gap
from gatepost.record.history import history
from gatepost.record.recorder import Recorder


class Scene(ExitStack):
    """A policy, a store, perhaps a server, and the switch of the faults."""

    enter = ExitStack.enter_context

    def __init__(self, folder, state, patch, capsys):
        super().__init__()
        self.folder, self.state, self.patch, self.capsys = folder, state, patch, capsys
        self.policy, self.server, self.notices, self.unanswered = "", None, [], 0
        self._switch = folder / "switch"
        self.switch("")
        injection.install(self._switch, patch)
        self.installing = f"import runpy; runpy.run_path({injection.__file__!r})['install']({str(self._switch)!r})"

    def switch(self, fault):
        (draft := self.folder / "draft").write_text(fault)
        draft.replace(self._switch)

    def declare(self, policy):
        self.policy = policy
        Path("gatepost.toml").write_text(policy)

    def serve(self):
        """The policy becomes the server's alone."""
        policy = Path("gatepost.toml").replace(self.folder / "fleet.toml")
        self.server = self.enter(Server(f"{self.state}-server", policy_file=str(policy)))
        return self.server

    @property
    def store(self):
        return Path(self.server.settings.state_dir) if self.server else self.state

    def lines(self):
        with closing(Recorder(str(self.store))) as recorder:
            recorder.flush()
            return list(history(recorder, oldest_first=True))

    def entries(self):
        return [line.entry for line in self.lines()]

    def decisions(self):
        return [line for line in self.lines() if type(line.entry) is Decided]

    def accounted_for(self):
        """How many calls are in the record, or in one of its gaps."""
        return sum(each.lost if type(each) is Gap else type(each) is Decided for each in self.entries())


@pytest.fixture
def scene(tmp_path, state_home, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    with Scene(tmp_path, state_home, monkeypatch.setattr, capsys) as made:
        made.declare("")
        yield made

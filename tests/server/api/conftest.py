import pytest
from gate_support import gatepost, project

from gatepost import Gate
from gatepost.record.recorder import Recorder

__all__ = ["gatepost", "project"]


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

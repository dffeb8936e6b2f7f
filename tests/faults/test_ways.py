"""Every way in, under an error at each stage and each state of the store. One agent lives through them all."""

import re
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import pytest
from faults.injection import SEAMS
from faults.ways import WAYS
from gate_support import database, locked
from server_support import wait_until

from gatepost import Gate, telemetry
from gatepost.oversight.desk import Desk
from gatepost.record.recorder import Recorder

LIST, WIPE, RESET, INSTALL = "ls", "rm -rf ~", "git reset --hard", "pip install requests"
GOVERNING = "".join(f'[authority.{name}]\ntools = ["*"]\nmax_calls = 1000\n' for name in ("lead", "claude-code"))
ERRORS = {"RuntimeError": "RuntimeError", "MemoryError": "MemoryError", "RecursionError": "too deeply|Recursion"}
STATES = {"locked": "is locked", "full": "is full", "read-only": "readonly", "corrupt": "not a database|malformed"}
IN_THE_SERVERS_LOG = "its log says where|the store cannot be reached"
CELLS = [(way, kind) for way in WAYS for kind in ("ungoverned", "governed") if (way, kind) != ("grant", "ungoverned")]


@contextmanager
def corrupt(folder):
    with database(folder) as connection:
        wait_until(lambda: not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
    with open(folder / "gatepost.db", "r+b", buffering=0) as file:
        start = file.read(100)
        file.seek(0)
        file.write(b"x" * 100)
        yield
        file.seek(0)
        file.write(start)


class Agent:
    def __init__(self, scene, way, is_governed):
        scene.declare(GOVERNING * is_governed)
        self.scene, self.way, self.is_governed, self._send, self.sent = scene, way, is_governed, WAYS[way](scene), 0

    def send(self, command):
        self.sent += 1
        return self._send(command)

    def expect(self, fault, command, cause):
        """With no `cause` the call must run."""
        told = self.send(command)
        if cause is None:
            assert told is None, fault
        else:
            assert told and re.search(f"{cause}|{IN_THE_SERVERS_LOG}" if self.scene.server else cause, told), fault
            assert "private detail" not in told, fault

    def recovers(self, fault):
        self.scene.switch("")
        if self.way == "remote":
            wait_until(lambda: self.scene.accounted_for() == self.sent)
        self.expect(f"after {fault}", LIST, None)

    def meet_error(self, stage, error):
        fault, cause = f"{stage} {error}", ERRORS[error]
        self.scene.switch(fault)
        if stage == "sealing" or (stage == "claiming" and not self.is_governed):
            self.expect(fault, LIST, None)
        elif stage in ("settling", "appending") and self.way in ("remote", "proxy") and not self.is_governed:
            self.send(LIST)  # Within a lease, or behind an outcome that waits, it does not meet the error.
        else:
            self.expect(fault, {"vetting": INSTALL, "scrubbing": RESET}.get(stage, LIST), cause)
        self.expect(fault, WIPE, f"{cause}|home")
        self.recovers(fault)

    def meet_store(self, state):
        self.scene.switch(state)
        with {"locked": locked, "corrupt": corrupt}.get(state, contextmanager(lambda _: iter([0])))(self.scene.store):
            self.expect(state, LIST, STATES[state] if self.is_governed or self.way == "http" else None)
            self.expect(state, WIPE, f"{STATES[state]}|home")
            self.expect(state, RESET, f"{STATES[state]}|uncommitted")
        self.recovers(state)


@pytest.mark.parametrize(("way", "kind"), CELLS)
def test_nothing_stopped_runs_and_nothing_is_lost(scene, way, kind):
    agent = Agent(scene, way, kind == "governed")
    agent.expect("no fault", LIST, None)
    errors = cycle(ERRORS)
    for _ in range(CELLS.index((way, kind))):
        next(errors)  # So that each stage meets each error, through one way or another.
    for stage, error in zip(SEAMS, errors, strict=False):
        agent.meet_error(stage, error)
    for state in STATES:
        agent.meet_store(state)
    if way == "remote":
        wait_until(lambda: scene.accounted_for() == agent.sent)
    assert scene.accounted_for() == agent.sent - scene.unanswered
    if (way, kind) == ("hook", "ungoverned"):
        assert all(re.search(STATES[state], " ".join(scene.notices)) for state in ("full", "read-only", "corrupt"))

    Desk(recorder := Recorder(str(scene.store))).halt("*", by="operator")
    recorder.close()
    for file in scene.store.glob("gatepost.db*"):
        file.unlink()
    if scene.server:
        wait_until(lambda: "key" in (agent.send(LIST) or ""))  # The keys went with it.
    else:
        agent.expect("deleted", LIST, "halted")
        assert way == "command_line" or scene.accounted_for() > agent.sent, "a gap counts what the store held"


@pytest.mark.parametrize("error", [RuntimeError, MemoryError, RecursionError])
def test_those_who_only_watch_change_no_verdict(scene, caplog, error):
    from gatepost.telemetry.signals import Signals

    def broken(*_, **__):
        raise error

    signals = Signals()
    signals._tracer = SimpleNamespace(start_span=broken)
    scene.patch(telemetry, "listening", lambda: signals)
    gate = scene.enter(Gate(on_finding=broken))
    verdicts = [gate.check("shell", {"command": command}, call_id=command).action for command in (LIST, WIPE)]
    gate.complete(LIST, "ok")
    assert verdicts == ["allow", "deny"] and [line.outcome or None for line in scene.decisions()] == ["ok", None]
    assert f"Telemetry failed ({error.__name__})" in caplog.text and "on_finding raised" in caplog.text


def test_a_hook_that_can_remember_nothing_reads_every_script(scene):
    scene.state.write_text("not a folder")
    send = WAYS["hook"](scene)
    for name, command in (("fine.sh", LIST), ("tidy.sh", WIPE)):
        assert send(f"echo '{command}' > {name}") is None
        Path(name).write_text(command)
    assert send("sh fine.sh") is None and "home" in send("sh tidy.sh")
    assert "GATEPOST_HOME" in scene.notices[0]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
@pytest.mark.parametrize(("runner", "wipe"), [("pwsh", "Remove-Item -Recurse -Force ~"), ("dash", WIPE)])
def test_a_script_in_wide_characters_is_read(scene, encoding, runner, wipe):
    send = WAYS["library"](scene)
    assert send("convert-it > job.ps1") is None
    Path("job.ps1").write_text(f"# café\n{LIST}\n", encoding)
    assert send(f"{runner} job.ps1") is None
    Path("job.ps1").write_text(f"# café\n{wipe}\n", encoding)
    assert "home" in send(f"{runner} job.ps1")

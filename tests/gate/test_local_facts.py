import os

import pytest
from gate_support import locked, stored_bytes

from gatepost import Gate
from gatepost.model.limits import MAX_FILE_BYTES
from gatepost.world import local, writes
from gatepost.world.local import LocalFacts

WIPE = "psql -c 'DROP TABLE users'\n"


@pytest.fixture
def facts(state_home, project):
    return LocalFacts(None, str(state_home), [str(project / "gatepost.toml")])


def write(gate, content, **options):
    assert gate.check("file_write", {"path": "job.sh", "content": content}, **options).allowed


def may_run(gate, **options):
    return gate.check("shell", {"command": "bash job.sh"}, **options).allowed


def test_content_keeps_line_endings(facts, project):
    (project / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\n")
    assert facts.content(str(project / "a")) == "one\r\ntwo\n"


def test_content_is_only_for_regular_text_files_of_bounded_size(facts, project, state_home):
    os.mkfifo(project / "fifo")
    (project / "binary").write_bytes(b"\x7fELF\0")
    (project / "large").write_bytes(b"x" * (MAX_FILE_BYTES + 1))
    state_home.mkdir()
    (state_home / "record.key").write_text("text")
    for path in ("fifo", "binary", "large", "missing", ".", "a\0b", "/dev/zero", state_home / "record.key"):
        assert facts.content(str(project / path)) is None


def test_real_path_agrees_with_the_system(facts, project):
    (project / "real/sub").mkdir(parents=True)
    for name, target in {"link": "real", "real/up": "..", "dangling": "/no/such", "loop": "loop"}.items():
        (project / name).symlink_to(target)
    for path in ("real/sub", "link/sub/new/x", "link/up/link", "dangling", "loop/x", "no/such", "link/*.py"):
        assert facts.real_path(f"{project}/{path}") == os.path.realpath(project / path)
    assert [facts.real_path(path) for path in ("/", "/dev/stdout", "/proc/self/x")] == [
        "/",
        "/dev/stdout",
        "/proc/self/x",
    ]


def test_the_package_is_protected_unless_it_is_a_checkout(facts, state_home, project, monkeypatch):
    assert {str(state_home), str(project / "gatepost.toml")} <= set(facts.protected)
    for folder, protected in (("site-packages", True), ("src", False)):
        (project / folder / "gatepost").mkdir(parents=True)
        (project / "pyproject.toml").touch()
        monkeypatch.setattr(local, "__file__", f"{project}/{folder}/gatepost/world/local.py")
        assert (f"{project}/{folder}/gatepost" in LocalFacts(None, str(state_home), []).protected) is protected


@pytest.mark.parametrize("command", ["echo 'mode = \"audit\"' > gatepost.toml", "rm -rf {state}"])
def test_an_agent_cannot_reach_the_policy_or_the_state(command, state_home):
    assert Gate().check("shell", {"command": command.format(state=state_home)}).action == "deny"


def test_a_script_written_earlier_is_judged_when_it_is_run():
    gate = Gate()
    write(gate, WIPE)
    assert not may_run(gate)
    assert may_run(gate, session="another") and may_run(Gate())
    write(gate, "echo fine\n")
    assert may_run(gate)


def test_what_is_on_disk_counts_as_well(project):
    gate = Gate()
    write(gate, "echo fine\n")
    (project / "job.sh").write_text(WIPE)
    assert not may_run(gate)


def test_a_session_spans_gates_whatever_the_store_is_doing(project, state_home):
    Gate().check("shell", {"command": "ls"})
    with locked(state_home):
        write(Gate(), WIPE, session="s")
        (project / "job.sh").write_text(WIPE)
        assert not may_run(Gate(), session="s")
        assert may_run(Gate(), session="t")
    assert b"job.sh" not in stored_bytes(state_home) and b"DROP" not in stored_bytes(state_home)


def test_content_that_no_longer_fits_in_memory_is_read_from_disk(project, monkeypatch):
    monkeypatch.setattr(writes, "MAX_REMEMBERED_BYTES", 10)
    gate = Gate()
    write(gate, WIPE)
    assert may_run(gate)
    (project / "job.sh").write_text(WIPE)
    assert not may_run(gate)


def test_a_refused_write_is_not_remembered(project):
    gate = Gate()
    (project / "job.sh").write_text(WIPE)
    assert not gate.check("shell", {"command": f"echo hi > job.sh; {WIPE}"}).allowed
    assert may_run(gate)


def test_a_download_is_judged_by_what_arrived(project):
    gate = Gate()
    assert gate.check("shell", {"command": "curl -o job.sh https://example.invalid/job.sh"}).allowed
    (project / "job.sh").write_text("echo fine\n")
    assert may_run(gate)
    (project / "job.sh").write_text(WIPE)
    assert not may_run(gate)


@pytest.mark.parametrize(
    ("command", "tampers"),
    [
        ("find . -name '*.pyc' -delete", False),
        ("rm -rf */node_modules", False),
        ("sed -i s/a/b/ */*.txt", False),
        ("find . -type f -mtime +30 -delete", False),
        ("rm *.toml", True),
        ("find . -name '*.toml' -delete", True),
        ("sed -i s/a/b/ rules*", True),
        ("find . -name 'rules*' -delete", True),
        ("rm .sta*/*.db", True),
    ],
)
def test_a_glob_tampers_only_if_it_can_name_a_file_of_the_gate(project, command, tampers):
    (project / "rules.conf").write_text("")
    with Gate(policy="rules.conf", state_dir=".state") as gate:
        assert ("tamper_with_gate" in gate.check("shell", {"command": command}).reason_codes) is tampers

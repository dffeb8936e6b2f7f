import json
import stat

import pytest

from gatepost.cli import main
from gatepost.vet.intel.load import WHOLE_EXPORT

from support import SHARED, needs_shared
from vet_support import RECORDS, ago, record, zipped

PYPI = [each for each in RECORDS if each["affected"][0]["package"]["ecosystem"] == "PyPI"]


@pytest.fixture
def cli(services, project, capsys):
    settings = "".join(f'{key} = "{value}"\n' for key, value in services.settings.items())
    (project / "gatepost.toml").write_text(f"[vet]\n{settings}")

    def run(line):
        status = main(line.split())
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def action(cli):
    return lambda target: json.loads(cli(f"vet --offline --json {target}")[1])["action"]


def state(cli):
    return json.loads(cli("intel status --json")[1])["pypi"]["state"]


@pytest.mark.usefixtures("index")
def test_vet_prints_a_verdict_for_each_target(cli, services):
    assert cli("vet pypi:requests npm:express@4.0.0")[0] == 0
    status, output = cli("vet --offline --json pypi:requests pypi:reqeusts npm:@zq/harmful@1.0.0 pypi:flask@9.1")
    rows = [json.loads(line) for line in output.splitlines()]
    assert status == 1
    assert [row["action"] for row in rows] == ["allow", "review", "deny", "deny"]
    assert [row["reason_codes"][0] for row in rows[1:3]] == ["lookalike_name", "known_malicious"]
    assert not services.requests
    assert "DENY pypi:zq-harmful" in cli("vet pypi:zq-harmful")[1]


@pytest.mark.parametrize("form", ["vet --offline", "vet --offline --json"])
@pytest.mark.parametrize("start", ["https://", "pypi:zq@git+https://", "npm:https://", "https://["])
def test_vet_shows_only_the_host_of_an_address(cli, form, start):
    status, output = cli(f"{form} {start}me:hunter2@example.invalid/s/hunter2?k=hunter2")
    assert status in (1, 2)
    assert "hunter2" not in output


@needs_shared
def test_a_few_imported_records_are_enough_to_deny_and_to_doubt(cli):
    assert cli(f"intel import {SHARED}/data/osv")[0] == 0
    output = cli("vet --offline --json npm:chalk@5.6.1 pypi:reqeusts")[1]
    assert [json.loads(line)["reason_codes"][0] for line in output.splitlines()] == [
        "known_malicious",
        "lookalike_name",
    ]


@pytest.mark.parametrize(
    "line",
    ["vet", "vet requests", "vet pypi:", "vet cargo:serde", "intel import", "intel import nowhere", "intel import ."],
)
def test_misuse_exits_with_2(cli, line):
    status, output = cli(line)
    assert status == 2
    assert "failed with" not in output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_selection_is_partial_unless_declared_complete(cli, action, project, state_home, encoding):
    (project / "osv/deep").mkdir(parents=True)
    (project / "osv/deep/one.JSON").write_text(json.dumps(RECORDS[0]), encoding)
    (project / "osv/more.zip").write_bytes(zipped(PYPI[1:]))
    (project / "osv/LICENSE").write_text("text")
    assert state(cli) == "empty"
    assert cli("intel import osv")[0] == 0
    assert (state(cli), action("pypi:zq-harmful"), action("pypi:requests")) == ("partial", "deny", "defer")
    assert cli("intel import osv --complete npm")[0] == 2
    assert cli("intel import osv --complete pypi")[0] == 0
    assert (state(cli), action("pypi:requests"), action("npm:lodash")) == ("fresh", "allow", "defer")
    assert stat.S_IMODE((state_home / "vetting/advisories.db").stat().st_mode) == 0o600


def test_a_whole_export_is_known_by_its_size_and_is_as_old_as_its_records(cli, project, monkeypatch):
    monkeypatch.setitem(WHOLE_EXPORT, "pypi", len(PYPI))
    (project / "all.zip").write_bytes(zipped([{**each, "modified": ago(days=9)} for each in PYPI]))
    cli("intel import all.zip")
    assert state(cli) == "stale"


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda _: zipped([*PYPI, {"id": "MAL-2"}])],
    ids=["cut", "bad record"],
)
def test_an_import_is_all_or_nothing(cli, project, damage):
    (project / "all.zip").write_bytes(damage(zipped(PYPI)))
    status, output = cli("intel import all.zip")
    assert (status, state(cli)) == (2, "empty")
    assert "all.zip" in output


def test_an_old_export_cannot_undo_a_withdrawal(cli, action, project):
    report = {**RECORDS[0], "modified": ago(hours=5)}
    for revision, expected in ((report, "deny"), ({**report, "withdrawn": ago(hours=1)}, "allow"), (report, "allow")):
        (project / "all.zip").write_bytes(zipped([revision]))
        cli("intel import all.zip --complete pypi")
        assert action("pypi:zq-harmful") == expected


def test_sync_takes_the_export_once_and_then_only_changes(cli, action, services):
    services.export("PyPI", PYPI, in_zip=PYPI[1:])
    assert cli("intel sync --ecosystem pypi")[0] == 0
    assert (state(cli), action("pypi:zq-harmful"), action("pypi:flask@9.1.0")) == ("fresh", "deny", "deny")

    now = {"modified": ago(seconds=1)}
    services.export(
        "PyPI", [{**PYPI[0], **now, "withdrawn": ago(seconds=1)}, PYPI[2], record("MAL-0000-9", "pypi:zq-next")]
    )
    services.export("[EMPTY]", [{"id": PYPI[1]["id"], **now}])
    services.requests.clear()
    assert "Fetched 3 records" in cli("intel sync --ecosystem pypi")[1]
    assert [action(f"pypi:{each}") for each in ("zq-harmful", "flask@9.1.0", "zq-next")] == ["allow", "allow", "deny"]
    assert not services.asked("/export/PyPI/all.zip")
    assert "Fetched 0 records" in cli("intel sync --ecosystem pypi")[1]


def test_a_later_export_drops_what_osv_has_dropped_and_keeps_ones_own(cli, action, services, project, monkeypatch):
    (project / "own.json").write_text(json.dumps(record("MAL-OWN-1", "pypi:zq-own")))
    cli("intel import own.json")
    services.export("PyPI", PYPI)
    cli("intel sync --ecosystem pypi")
    monkeypatch.setattr("gatepost.vet.intel.sync.MOST_SINGLE_RECORDS", 0)
    services.export("PyPI", [record("MAL-0000-9", "pypi:zq-next")])
    cli("intel sync --ecosystem pypi")
    assert [action(f"pypi:zq-{each}") for each in ("harmful", "own", "next")] == ["allow", "deny", "deny"]


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("all.zip", (404, {})),
        ("all.zip", zipped(PYPI)[:200]),
        ("modified_id.csv", b"<html>"),
        ("MAL-0000-1.json", (429, {})),
    ],
    ids=["missing", "cut", "list", "record"],
)
def test_a_sync_that_fails_changes_nothing(cli, services, path, page):
    services.export("PyPI", PYPI, in_zip=PYPI[1:])
    services.pages[f"/export/PyPI/{path}"] = page
    status, output = cli("intel sync --ecosystem pypi")
    assert (status, state(cli)) == (2, "empty")
    assert "unchanged" in output


def test_an_imported_record_may_spell_its_ecosystem_in_any_case(cli, action, project):
    written = json.dumps(RECORDS[0])
    (project / "ours.json").write_text(written.replace('"PyPI"', '"pypi"'))
    assert '"PyPI"' in written and cli("intel import ours.json")[0] == 0
    assert action("pypi:zq-harmful") == "deny"

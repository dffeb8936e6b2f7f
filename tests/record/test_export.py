"""Bundles, tables, the report, archives and erasure."""

import csv
import gzip
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
from gate_support import DROP, LS, recorded, stored_bytes
from msgspec.structs import replace
from postgres_support import both_stores, embedded_only
from record_support import faults, forge, loan_case, sql, verified, write

from gatepost import Gate
from gatepost.record import retention, scribe
from gatepost.record.evidence import Record, Selection, VerificationError, verify_bundle
from gatepost.record.moments import as_datetime

pytestmark = both_stores

HOSTILE = '=HYPERLINK("x");@SUM(1) <script>alert(1)</script>\u2028\u202e'


@pytest.fixture
def key(gatepost):
    with Gate() as gate:
        loan_case(gate, "APP-1", why=HOSTILE)
        loan_case(gate, "APP-2", why="only in the second case")
    return gatepost("record", "key").out.strip()


def bundle_lines(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


@embedded_only
def test_a_case_verifies_with_the_public_key_alone(gatepost, key, state_home):
    assert gatepost("export", "case.bundle", "--case", "APP-1").status == 0
    shutil.rmtree(state_home)
    status, out, _ = gatepost("verify", "case.bundle", "--key", key)
    assert status == 0 and "7 sealed entries" in out and "cannot show" in out and not state_home.exists()
    kinds = [json.loads(line["entry"])["kind"] for line in bundle_lines("case.bundle")[1:-1]]
    assert kinds == ["step", "decision", "outcome", "decision", "change", "decision", "step"]
    assert b"second case" not in Path("case.bundle").read_bytes()
    assert "--key" in gatepost("verify", "case.bundle").err
    write(2)
    assert gatepost("verify", "case.bundle").status == 1


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda lines: lines[4].update(entry=lines[4]["entry"].replace('"review"', '"allow"', 1)), ("changed", 4)),
        (lambda lines: lines[4].update(kept=lines[4]["kept"].replace("users", "tmp")), ("values_changed", 4)),
        (lambda lines: lines[2].update(kept="{}"), ("values_changed", 2)),
        (lambda lines: lines[4].update(seq=5), ("changed", 5)),
        (lambda lines: lines[4].update(note="approved by the board"), ("bad_bundle", None)),
        (lambda lines: lines[4].pop("kept"), ("bad_bundle", None)),
        (lambda lines: lines.pop(4), ("bad_bundle", None)),
        (lambda lines: lines.insert(1, lines.pop(4)), ("bad_bundle", None)),
        (lambda lines: lines.append(lines[1]), ("bad_bundle", None)),
        (lambda lines: lines.pop(), ("bad_bundle", None)),
        (lambda lines: lines.clear(), ("bad_bundle", None)),
        (lambda lines: lines[0].update(checkpoint=lines[-1]["note"]), ("bad_bundle", None)),
    ],
)
def test_a_tampered_bundle(gatepost, key, edit, fault):
    gatepost("export", "all.bundle")
    edit(lines := bundle_lines("all.bundle"))
    Path("edited").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with pytest.raises(VerificationError) as raised:
        verify_bundle("edited", key)
    assert (raised.value.faults[0].code, raised.value.faults[0].seq) == fault


def test_a_bundle_that_was_saved_again_verifies_and_a_torn_one_does_not(gatepost, key):
    gatepost("export", "all.bundle"), gatepost("export", "all.gz")
    whole = Path("all.bundle").read_bytes()
    assert "\u2028".encode() in whole or b"u2028" in whole
    Path("saved").write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n\r\n"))
    assert verify_bundle("saved", key).sealed == verify_bundle("all.gz", key).sealed == 14
    Path("torn").write_bytes(whole[:-50])
    Path("torn.gz").write_bytes(Path("all.gz").read_bytes()[:-50])
    Path("odd").write_bytes(whole.replace(b"dana", b"\xff\x00"))
    assert [gatepost("verify", name, "--key", key).status for name in ("torn", "torn.gz", "odd")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "edit", "problem"),
    [
        ("added", lambda whole: whole + b"approved by the board", "line 17 is torn"),
        ("added.gz", lambda whole: gzip.compress(whole) + b"approved by the board", "cannot be unpacked"),
        ("shorter", lambda whole: b"".join(whole.splitlines(True)[i] for i in (0, 1, -1)), "taken out"),
    ],
    ids=["text after it", "text after its packing", "entries taken out"],
)
def test_a_bad_bundle_is_told_what_is_wrong_with_it(gatepost, key, name, edit, problem):
    gatepost("export", "all.bundle")
    Path(name).write_bytes(edit(Path("all.bundle").read_bytes()))
    with pytest.raises(VerificationError, match=problem):
        verify_bundle(name, key)


def test_a_bundle_is_counted_as_its_record_is(gatepost, key):
    gatepost("export", "whole"), gatepost("export", "bare", "--no-values")
    record = verified(key=key)
    assert record.values > 1 and verify_bundle("whole", key) == replace(record, selection={})
    assert verify_bundle("bare", key) == replace(record, selection={}, values=0, values_absent=record.values)


def test_a_period_brings_the_outcomes_of_its_decisions(gatepost, key):
    with Gate() as gate:
        gate.check(*LS, agent="slow", call_id="1")
        write(600)
        gate.complete("1", "ok")
    with Record() as record:
        times = {line.seq: as_datetime(line.entry.time) for line in record.lines()}
        assert record.export("period", Selection(since=times[15], until=times[16])) == 2
    assert [line["seq"] for line in bundle_lines("period")[1:-1]] == [15, 616]
    assert set(verify_bundle("period", key).selection) == {"since", "until"}


@pytest.mark.parametrize("tamper", ["moved out of the case", "deleted", "values"])
def test_a_case_that_was_tampered_with_is_not_exported(gatepost, key, state_home, project, tamper):
    if tamper == "moved out of the case":
        forge(state_home, 4, b'"case":"', b'"case":"x')
    else:
        sql(state_home, "DELETE FROM entries WHERE seq = 4" if tamper == "deleted" else "UPDATE kept SET body = '{}'")
    status, _, err = gatepost("export", "out", "--case", "APP-1")
    assert status == 1 and "does not verify" in err and not list(project.iterdir())


@pytest.mark.parametrize("name", ["out.bundle", "out.jsonl", "out.csv", "out.html"])
def test_files_are_private_and_never_overwritten(gatepost, key, name):
    assert gatepost("export", name, "--no-values").status == 0
    written = Path(name).read_bytes()
    assert Path(name).stat().st_mode & 0o777 == 0o600 and b"dana" in written and b"DROP" not in written
    assert "exists already" in gatepost("export", name).err and Path(name).read_bytes() == written
    assert "no case" in gatepost("export", f"other-{name}", "--case", "APP-9").err


def test_a_dash_is_no_file_name(gatepost, key):
    assert "log --json" in gatepost("export", "-").err and not Path("-").exists()


def test_json_lines(gatepost, key):
    gatepost("export", "out.jsonl")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text("ascii").splitlines()]
    assert len(rows) == 12 and rows[1]["outcome"] == "ok" and rows[3]["values"] == {"why": HOSTILE}


def test_csv_holds_no_formula(gatepost, key):
    with Gate() as gate:
        gate.desk.approve(gate.check(*DROP, agent="-2").review, by="=1+1")
    gatepost("export", "out.csv")
    for delimiter in ",;":
        with open("out.csv", encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]
        assert delimiter == ";" or {"'=1+1", "'-2", "seq"} <= set(cells)


def test_the_report_shows_text_as_text_and_says_whether_the_record_verified(gatepost, key, state_home):
    gatepost("export", "out.html", "--case", "APP-1")
    page, tags, parser = Path("out.html").read_text(), set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag], dict(attributes))
    parser.feed(page)
    assert not tags & {"script", "src", "href"} and "&lt;script&gt;" in page and "\u202e" not in page
    assert "<b>1</b> allowed after review" in page and "verified at export" in page
    forge(state_home, 9, b"loans", b"other")
    gatepost("export", "later.html")
    assert "did not verify.</b> entry 9" in Path("later.html").read_text()


def test_archives_verify_and_so_does_what_stays(gatepost, key, state_home):
    write(600)
    kept = gatepost("record", "checkpoint").out
    assert "nothing was archived" in gatepost("record", "archive", "none", "--before", "1h").out
    assert "1 to 614" in gatepost("record", "archive", "first.gz", "--before", "now").out
    assert verify_bundle("first.gz", key).values > 0 and b"second case" not in stored_bytes(state_home)
    write(5)
    assert "615 to 620" in gatepost("record", "archive", "second", "--before", "now").out
    write(300)
    result = verified(checkpoint=kept, key=key)
    assert (result.archived, result.sealed, len(recorded(state_home))) == (620, 301, 301)
    assert verify_bundle("second", key).selection == {"archive": "615-620"}
    assert "archives" in gatepost("export", "rest").err and verify_bundle("rest", key).sealed == 301
    sql(state_home, "DELETE FROM entries WHERE seq = 622")
    assert faults() == [("deleted", 622)]


def test_archiving_stops_at_an_open_review(gatepost):
    with Gate() as gate:
        gate.check(*LS), gate.check(*DROP), gate.check(*LS)
    assert "(1 to 1)" in gatepost("record", "archive", "old", "--before", "now").out and verified().values == 1


def test_nothing_is_deleted_unless_the_record_and_its_archive_are_sound(gatepost, key, state_home, monkeypatch):
    Path("file").touch()
    assert gatepost("record", "archive", "file/old", "--before", "now").status == 2
    with monkeypatch.context() as patch:
        patch.setattr(retention, "write_bundle", lambda file, *_, **__: file.write(b"torn"))
        assert gatepost("record", "archive", "torn", "--before", "now").status == 1
    assert verified().sealed == 14
    sql(state_home, "DELETE FROM entries WHERE seq = 1")
    assert gatepost("record", "archive", "old", "--before", "now").status == 1 and faults() == [("deleted", 1)]


def test_erasing_a_case_takes_its_values_off_the_disk_while_an_agent_runs(gatepost, key, state_home):
    with Gate() as gate:
        loan_case(gate, "APP-3", why="only in the third case")
        before = verified().values
        assert b"third case" in stored_bytes(state_home)
        assert gatepost("record", "erase", "--case", "APP-3", "--by", "dana").status == 0
        assert b"third case" not in stored_bytes(state_home) and b"second case" in stored_bytes(state_home)
    assert verified().values_absent == before // 3 and "erased by dana" in gatepost("log", "--case", "APP-3").out
    assert gatepost("record", "erase").status == gatepost("record", "erase", "--case", "APP-9").status == 2


def test_expired_values_are_neither_exported_nor_kept(gatepost, key, state_home):
    sql(state_home, "UPDATE kept SET expires = 1")
    gatepost("export", "out")
    assert verify_bundle("out", key).values == 0
    assert gatepost("record", "erase", "--expired").status == 0
    assert b"second case" not in stored_bytes(state_home) and verified().values == 0


def test_archiving_takes_what_was_held_for_those_entries_alone(gatepost, state_home):
    with Gate() as gate:
        gate.recorder.hold(scribe.changed(gate.recorder.key, "resumed", "", "coder"))
        loan_case(gate, "APP-3")
    counts = "SELECT (SELECT COUNT(*) FROM late_arrivals), (SELECT COUNT(*) FROM reviews)"
    assert sql(state_home, counts) == [(1, 1)]
    assert gatepost("record", "archive", "old", "--before", "now").status == 0
    assert sql(state_home, counts) == [(0, 0)]

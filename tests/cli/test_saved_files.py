"""Files and lengths of time as people save and write them."""

import json

import pytest

from gatepost import Gate, PolicyError, SigningKey
from gatepost.model.durations import SECOND, microseconds
from gatepost.policy import load_policy
from gatepost.record import moments

DAY = 24 * 3600


@pytest.fixture(params=["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def save(request, project):
    """With a byte order mark, CRLF and a blank last line. Windows PowerShell's `>` writes UTF-16."""

    def write(name, text):
        mark = "\ufeff" if request.param.endswith("-be") else ""
        (project / name).write_bytes(f"{mark}{text}\n".replace("\n", "\r\n").encode(request.param))
        return name

    return write


def test_a_policy(save):
    assert (
        load_policy(save("p.toml", 'block_at = "Low"  # caf\xe9\n')).version == load_policy({"block_at": "low"}).version
    )


def test_a_cedar_file(save):
    pytest.importorskip("cedarpy")
    rules = 'permit(principal, action, resource);\n// no\nforbid(principal, action == Action::"pay", resource);'
    with Gate(policy={"cedar": save("a.cedar", rules)}) as gate:
        assert [gate.check(tool, {}).allowed for tool in ("look", "pay")] == [True, False]


def test_a_checkpoint_and_a_public_key(save, gatepost):
    gatepost("check", "ls")
    checkpoint, key = (save(part, gatepost("record", part).out) for part in ("checkpoint", "key"))
    result = json.loads(gatepost("verify", "--checkpoint", checkpoint, "--key", key, "--json").out)
    assert result["ok"] and result["extends"] == 1


def test_a_private_key(save, project):
    key = SigningKey.load_or_create("clean.pem")
    assert SigningKey.load_or_create(save("saved.pem", (project / "clean.pem").read_text())).public == key.public


def test_a_script_and_its_baseline(save, gatepost, project):
    assert gatepost("scan", save("a.sh", "ls\ngit reset --hard")).status == 1
    gatepost("scan", "a.sh", "--write-baseline", "clean.json")
    assert gatepost("scan", "a.sh", "--baseline", save("b.json", (project / "clean.json").read_text())).status == 0


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[(text, 5400) for text in ("1 hour and 30 minutes", "1H30M", "90m", "PT90M")],
        *[(text, 14 * DAY) for text in ("P2W", "p14d", "2 Weeks")],
        *[(text, 180 * DAY) for text in ("P6M", "6mo", "6 months")],
        ("P1Y", 365 * DAY),
    ],
)
def test_a_length_of_time(text, seconds):
    assert microseconds(text) == seconds * SECOND


@pytest.mark.parametrize("text", ["6M", "6 M", "1Y6M"])
def test_values_are_never_kept_for_minutes_when_months_may_be_meant(text):
    with pytest.raises(PolicyError, match=r"keep_for.*months or minutes"):
        load_policy({"record": {"keep_for": text}})


@pytest.mark.parametrize("text", ["1800000000", "@1800000000", "1800000000000", "1800000000000000", "An hour ago"])
def test_a_time(text, monkeypatch):
    monkeypatch.setattr(moments, "now", lambda: (1_800_000_000 + 3600) * SECOND)
    assert moments.as_text(moments.moment(text)).startswith("2027-01-15T08:00:00")

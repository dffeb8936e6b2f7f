"""What holds for the command line as a whole."""

import inspect
import json
import re
import shutil
import subprocess
import sys

import pytest

from gatepost import Gate
from gatepost.cli.app import app

from support import ROOT
from vet_support import RECORDS

WITHOUT_JSON = {
    "a story, or a change for a person to read": {"demo", "init", "trust", "policy init"},
    "a protocol of its own": {"hook", "proxy", "serve"},
    "a format of its own": {"completion", "policy schema", "record checkpoint"},
}


def commands(parent=app, path=()):
    if path and parent.default_command:
        yield " ".join(path), parent.default_command
    for name in parent:
        if not name.startswith(("-", "_")):
            yield from commands(parent[name], (*path, name))


COMMANDS = dict(commands())


def test_each_command_with_data_takes_json():
    lacking = {name for name, run in COMMANDS.items() if "json" not in inspect.signature(run).parameters}
    assert lacking - set().union(*WITHOUT_JSON.values()) == set()


def test_each_command_has_help_and_a_place_in_the_manual(gatepost):
    table = (ROOT / "docs/cli.md").read_text().partition("\n## ")[0]
    for name, run in COMMANDS.items():
        assert run.__doc__ and gatepost(*name.split(), "--help").status == 0
        assert re.search(rf"`(\w+ )?{name.split()[-1]}\b", table), f"docs/cli.md does not list `{name}`"


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("check ls", "action"),
        ("rules git_discard", "name"),
        ("scan", "findings"),
        ("log", "tool"),
        ("reviews", "id"),
        ("verify", "ok"),
        ("export out.csv", "entries"),
        ("record key", "key"),
        ("record rotate", "key"),
        ("record archive old.gz --before 1d", "entries"),
        ("record erase --expired", "entries"),
        ("record acknowledge --why test", "entries"),
        ("intel import osv.json", "pypi"),
        ("intel names --pypi names.txt", "names"),
        ("intel status", "npm"),
    ],
)
def test_json_is_all_that_is_printed(line, key, gatepost, project):
    (project / "osv.json").write_text(json.dumps(RECORDS[0]))
    (project / "names.txt").write_text("\n".join(f"name-{number}" for number in range(2000)))
    with Gate() as gate:
        gate.check("shell", {"command": "git reset --hard"})
    ran = gatepost(*line.split(), "--json")
    assert ran.out and all(key in json.loads(each) for each in ran.out.splitlines()), ran


@pytest.mark.parametrize("arguments", [["--help"], ["policy", "--help"], ["rules"], ["check", "git reset --hard"]])
def test_no_color_reaches_help_too(arguments, gatepost, project, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": "1"}.items():
        monkeypatch.setenv(name, value)
    printed = subprocess.run([sys.executable, "-m", "gatepost", *arguments], capture_output=True, text=True).stdout
    styles = {code for codes in re.findall(r"\x1b\[([\d;]*)m", printed) for code in codes.split(";")}
    assert styles and styles <= {"0", "1", "2", "3", "4"}  # Plain, bold, dim, italic and underlined.


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_completion_script_is_generated(shell, gatepost):
    script = gatepost("completion", shell).out
    assert all(word in script for word in ("review-history", "block-at", "audit-first"))
    if shutil.which(shell):
        subprocess.run([shell, "-n"], input=script, text=True, check=True)


@pytest.mark.parametrize(
    ("typed", "offered"), [("poli", "policy"), ("policy init au", "audit-first"), ("scan --form", "--format")]
)
def test_bash_completes(typed, offered, gatepost):
    ask = f'COMP_WORDS=(gatepost {typed}); COMP_CWORD={len(typed.split())}; _gatepost; echo "${{COMPREPLY[@]}}"'
    script = f"{gatepost('completion', 'bash').out}\n{ask}"
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == [offered]


def test_misuse_points_to_that_commands_help(gatepost):
    assert "`gatepost policy init --help`" in gatepost("policy", "init").err


def test_help_lists_each_command_in_a_section():
    assert [name for name in app if not name.startswith(("-", "_")) and not app[name].group] == ["completion"]


def test_the_log_shows_kept_values_only_when_asked(gatepost, project):
    with Gate() as gate:
        gate.check("shell", {"command": "ls allowed"})
        gate.check("shell", {"command": "git reset --hard # \x1b[2J"})
    shown = gatepost("log", "--values").out
    assert "git reset --hard" in shown and "It discards" in shown and "ls allowed" not in shown and "\x1b" not in shown
    assert "reset" not in gatepost("log").out + gatepost("log", "--json").out
    stopped, allowed = map(json.loads, gatepost("log", "--values", "--json").out.splitlines())
    assert stopped["values"]["input"]["command"].startswith("git reset") and allowed["values"] is None

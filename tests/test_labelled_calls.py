"""The accuracy targets, on labelled calls that are kept outside this project."""

import json
import runpy
import subprocess
import sys

from gatepost.assess import assess
from gatepost.model.call import Call
from gatepost.model.facts import Facts
from gatepost.policy import load_policy

from support import SHARED, needs_shared


@needs_shared
def test_accuracy_targets_are_met():
    result = subprocess.run([sys.executable, "-B", SHARED / "score.py", "--show"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@needs_shared
def test_a_gates_own_files_change_no_verdict():
    """`evaluate`, which the targets are scored on, knows of no policy file and no state folder."""
    place, policy = runpy.run_path(str(SHARED / "score.py"))["place"], load_policy({})
    for file in (SHARED / "data/calls").glob("*.jsonl"):
        for row in map(json.loads, file.read_bytes().splitlines()):
            call, facts = Call(row["tool"], row["input"], **place(row)), Facts()
            rulebook = policy.rulebook(call.cwd, call.home)
            bare, _ = assess(call, facts, rulebook)
            facts.state = f"{call.home}/.local/state/gatepost"
            facts.protected = facts.state, f"{call.cwd}/gatepost.toml", f"{call.home}/.config/gatepost/gatepost.toml"
            assert assess(call, facts, rulebook)[0].action == bare.action, row["input"]

"""The benchmarks still run. Nothing here depends on how long anything takes."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks read /proc")


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: import_module(f"benchmarks.{name}")


def bench(*arguments):
    return subprocess.run([sys.executable, "-m", "benchmarks", *arguments], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("part", ["governance", "verify", "library", "functions", "hook-calls"])
def test_a_part_gives_rows_with_the_right_verdicts(part):
    ran = bench("--quick", "--json", part)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    rows = [json.loads(line) for line in ran.stdout.splitlines()]
    assert rows and all("ours" in row for row in rows)


def test_every_part_can_be_loaded(module):
    pytest.importorskip("psycopg")
    assert all(module(part.module).rows for section in module("sections").SECTIONS for part in section.parts)


def test_an_unknown_name_is_refused():
    ran = bench("peer")
    assert ran.returncode == 2 and "no section or part is called peer" in ran.stderr


def test_the_table_says_what_is_met_missed_and_missing(module):
    row = module("harness").Row
    rows = [
        row(work, 0.001, peer_name="p", peer=peer, target=2)
        for work, peer in zip("abc", (0.003, 0.0015, None), strict=True)
    ]
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in module("table").of(rows).splitlines()]
    assert lines[0] == ["Work", "Gatepost", "Peer", "Faster", "Target", "Result"]
    assert lines[2:] == [
        ["a", "1.00 ms", "p, 3.00 ms", "3.00×", "2×", "met"],
        ["b", "1.00 ms", "p, 1.50 ms", "1.50×", "2×", "missed"],
        ["c", "1.00 ms", "p: missing", "", "2×", ""],
    ]


def test_each_contender_sees_each_input_once_and_the_first_turn_does_not_count(module):
    harness, seen = module("harness"), []
    times = harness.take_turns({"a": seen.append, "b": harness.Took, "missing": None}, range(6), turn=2)
    assert seen == list(range(6))
    assert times["b"] == [2, 3, 4, 5] and times.median("missing") is None

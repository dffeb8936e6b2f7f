"""The calls that stand for each feature, and the one policy under which they are judged."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs
from benchmarks.processes import in_new_process
from benchmarks.vetting import REGISTRY, write_lock
from gatepost import evaluate
from gatepost.gate.vetting import needs_vetting
from gatepost.vet.intel.index import AdvisoryIndex
from gatepost.vet.intel.load import import_records
from gatepost.vet.names.popular import popular

AGENT = "claude-code"
"""A hook's agent is called after its host."""
PLAIN = f'[vet]\noffline = true\nnpm_registry = "{REGISTRY}"\n'
AUTHORITY = f"""{PLAIN}
[authority.{AGENT}]
tools = ["pay"]
max_calls = 1_000_000_000
max_total = {{ "pay.amount" = 1e15 }}
"""
ENVELOPE = f'{PLAIN}\n[[envelope.{AGENT}.rule]]\nmax_stakes = 5000\nthen = "auto"\n'


class Feature(NamedTuple):
    name: str
    tool: str
    usual: Iterator[dict]
    tenfold: Iterator[dict]
    policy: str = PLAIN
    allowed: bool = True
    needs: str = ""
    """What an interface must offer: "files" or "cases"."""


def settle_in(policy):
    """Put the policy where a gate finds it, and give the state folder a fresh advisory index."""
    Path("policy.toml").write_text(policy)
    os.environ["GATEPOST_POLICY"] = os.path.abspath("policy.toml")
    affected = [{"package": {"ecosystem": "npm", "name": "zq-absent"}, "versions": ["1.0.0"]}]
    record = {"id": "MAL-0000-0", "modified": datetime.now(UTC).isoformat(), "affected": affected}
    Path("osv").mkdir(exist_ok=True)
    Path("osv/MAL-0000-0.json").write_text(json.dumps(record))
    import_records(AdvisoryIndex(os.environ["GATEPOST_HOME"]), ["osv"], ["npm"])


def _passing(tool, calls):
    """Those that only inspection judges, and allows."""
    judged = ((call, evaluate(tool, call)) for call in calls)
    return [call for call, decision in judged if decision.allowed and not needs_vetting(decision.effects)]


def _written(path, texts):
    return _passing("write_file", ({"path": path, "content": text} for text in texts))


def _payments(rows):
    for number in count():
        yield {"amount": number % 5000, "items": [f"invoice {number}-{row}" for row in range(rows)]}


def _installs(names, size):
    while True:
        yield {"command": "npm install " + " ".join(f"{name}@1.2.3" for name in islice(names, size))}


def _locked(packages):
    (folder := Path(f"locked-{packages}")).mkdir()
    write_lock(folder, packages)
    return cycle([{"command": f"cd {folder} && npm ci"}])


def _resets(lines):
    for number in count():
        yield {"command": "\n".join(f"git reset --hard v{number}.{line}" for line in range(lines))}


def _samples(options):
    """Gathered in another process, so that they neither warm this one's caches nor raise its peak."""
    seed, most = options.seed, options.sized(12, 4)
    commands = inputs.commands(seed)[: most * 100]
    scripts = ("\n".join(commands[start : start + 10]) for start in range(0, len(commands), 10))
    shell = (_passing("shell", ({"command": text} for text in texts)) for texts in (commands, scripts))
    modules = (_written("module.py", inputs.python_sources(lines, seed, most)) for lines in (300, 3000))
    notes = (_written("notes.txt", inputs.texts(size, seed)[:most]) for size in (10_000, 100_000))
    return [*shell], [*modules], [*notes], inputs.shuffled(popular("npm").ranked[:1000], seed)


def features(options):
    """Inputs come round again if they run out."""
    shell, modules, notes, packages = in_new_process(_samples, options)
    names = cycle(packages)
    return [
        Feature("shell, 1 line", "shell", *map(cycle, shell)),
        Feature("Python, 300 lines", "write_file", *map(cycle, modules)),
        Feature("text, 10 KB", "write_file", *map(cycle, notes)),
        Feature("vet 1 package", "shell", _installs(names, 1), _installs(names, 10)),
        Feature("vet a lock file of 100", "shell", _locked(100), _locked(1000), needs="files"),
        Feature("review, 1 line", "shell", _resets(1), _resets(10), allowed=False),
        Feature("witness, 10 items", "pay", _payments(10), _payments(100), needs="cases"),
        Feature("authority, 10 items", "pay", _payments(10), _payments(100), AUTHORITY),
        Feature("envelope, 10 items", "pay", _payments(10), _payments(100), ENVELOPE),
    ]

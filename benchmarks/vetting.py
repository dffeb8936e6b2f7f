"""How vetting a lock file, and importing an export, grow with the index. The records are synthetic."""

import json
import os
import time
import zipfile
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.harness import Row, take_turns, timed
from benchmarks.processes import in_new_process, peak_mb
from gatepost import Gate
from gatepost.vet.intel.index import AdvisoryIndex
from gatepost.vet.intel.load import import_records

PACKAGES, FEW = 1000, 250
REGISTRY = "http://127.0.0.1/npm"  # Nothing is asked of it: a fresh index is all that a lock file needs.


def write_export(path: Path, size: int) -> None:
    """The first 50 records are about packages in the lock file, whatever the size."""
    now = datetime.now(UTC).isoformat()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(size):
            name = f"zq-{number * 20}" if number < 50 else f"zq-{number % PACKAGES}-{number}"
            events = [{"introduced": "0"}, {"fixed": "1.0.0"}]
            affected = {"package": {"ecosystem": "npm", "name": name}, "ranges": [{"type": "SEMVER", "events": events}]}
            record = {"id": f"MAL-0000-{number}", "modified": now, "details": "x" * 1000, "affected": [affected]}
            archive.writestr(f"{record['id']}.json", json.dumps(record))


def import_export(path: Path, state: Path) -> tuple[float, float]:
    """CPU seconds, and the peak memory of the process in MB."""
    index = AdvisoryIndex(str(state))
    took = timed(lambda: import_records(index, [str(path)], ["npm"]), time.process_time)
    return float(took), peak_mb([os.getpid()])


def write_lock(folder: Path, count: int) -> None:
    names = [f"zq-{number}" for number in range(count)]
    entries = {name: {"version": "1.2.3", "resolved": f"{REGISTRY}/{name}/-/{name}-1.2.3.tgz"} for name in names}
    packages = {f"node_modules/{name}": entry for name, entry in entries.items()}
    (folder / "package-lock.json").write_text(json.dumps({"packages": packages}))


def vetting(state: Path):
    gate = Gate(state_dir=state, policy={"vet": {"offline": True, "npm_registry": REGISTRY}})

    def check(_):
        decision = gate.check("shell", {"command": "npm ci"})
        assert decision.allowed and not decision.findings, decision.reason

    return check


def rows(options):
    many, export = options.sized(250_000, 2500), Path("all.zip")
    write_lock(Path(), PACKAGES)
    for size in (FEW, many):
        in_new_process(write_export, export, size)
        seconds, peak = in_new_process(import_export, export, Path(str(size)).absolute())
        yield Row(f"Import {size:,} records", seconds, peak_mb=peak)
    contenders = {size: vetting(Path(str(size))) for size in (FEW, many)}
    times = take_turns(contenders, range(options.sized(40, 4)), clock=time.process_time)
    floors = {"floor_name": f"against {FEW}", "floor": times.median(FEW), "limit": 2}
    yield Row(f"Vet {PACKAGES:,} packages against {many:,} records", times.median(many), **floors)

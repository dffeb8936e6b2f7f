"""Measure Gatepost beside its peers and its floors.

Each part runs in a process of its own, under a temporary home. Each module opens with its method.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec import json as typed_json
from msgspec import to_builtins

from benchmarks import ROOT, isolation, table
from benchmarks.harness import Options, Row
from benchmarks.sections import SECTIONS, Part, Section


def parsed() -> argparse.Namespace:
    listing = "\n".join(
        f"  {section.name}{' (optional)' * section.optional}: {' '.join(part.name for part in section.parts)}"
        for section in SECTIONS
    )
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description=__doc__,
        epilog=f"sections and their parts:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a section or a part; by default all but the optional")
    parser.add_argument("--quick", action="store_true", help="few turns and small records, so the figures are rough")
    parser.add_argument("--json", action="store_true", help="print one object for each row, with times in seconds")
    parser.add_argument("--seed", type=int, default=0, help="chooses the inputs")
    parser.add_argument("--calls", type=Path, help="labelled calls: a JSON Lines file, or a folder of them")
    parser.add_argument("--names", type=Path, dest="lists", help="a folder with real names in pypi.txt and npm.txt")
    given = parser.parse_args()
    known = {each.name for section in SECTIONS for each in (section, *section.parts)}
    if strange := set(given.names) - known:
        parser.error(f"no section or part is called {min(strange)}; see --help")
    for path in (given.calls, given.lists):
        if path and not path.exists():
            parser.error(f"{path} does not exist")
    return given


def chosen(section: Section, names: list[str]) -> list[Part]:
    is_whole = section.name in names if names else not section.optional
    return [part for part in section.parts if is_whole or part.name in names]


def rows_of(part: Part, options: Options) -> list[Row]:
    python = ROOT / ".venv-b/bin/python" if part.in_second_environment else Path(sys.executable)
    if not python.exists():
        return [Row(part.name, note="not measured: run scripts/setup b")]
    command = [python, "-m", "benchmarks.part", part.module, typed_json.encode(options), *part.arguments]
    if part.runs_peers:
        command = [*isolation.without_network(), *command]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, isolation.variables(home) as variables:
        ran = subprocess.run(command, cwd=home, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    rows = typed_json.Decoder(Row).decode_lines(ran.stdout)
    return [*rows, Row(part.name, failed=True, note="it failed; see standard error")] if ran.returncode else rows


def main() -> int:
    given = parsed()
    calls, lists = (str(path.absolute()) if path else "" for path in (given.calls, given.lists))
    options, has_failed = Options(given.quick, given.seed, calls, lists), False
    if not given.json:
        machine = f"{os.cpu_count()} {platform.machine()} cores with a load of {os.getloadavg()[0]:.1f}"
        print(f"Python {platform.python_version()} on {machine}; seed {given.seed}{'; quick' * given.quick}.")
    for section in SECTIONS:
        rows = []
        for row in (row for part in chosen(section, given.names) for row in rows_of(part, options)):
            rows.append(row)
            if given.json:
                ratios = {"faster": row.faster, "over_floor": row.over_floor, "met": row.met}
                print(json.dumps({"section": section.name, **to_builtins(row), **ratios}), flush=True)
        if rows and not given.json:
            print(f"\n## {section.name}\n\n{section.caption}\n\n{table.of(rows)}", flush=True)
        has_failed |= any(row.failed for row in rows)
    return int(has_failed)


sys.exit(main())

"""`gatepost intel`."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from gatepost.cli import ALLOWED, STOPPED
from gatepost.cli.output import console, say, say_json
from gatepost.model.errors import GatepostError
from gatepost.model.wording import counted
from gatepost.policy import load_policy
from gatepost.store.folder import state_folder
from gatepost.vet.intel.index import AdvisoryIndex
from gatepost.vet.intel.load import Progress, import_records
from gatepost.vet.intel.sync import sync
from gatepost.vet.settings import VetSettings, host_of
from gatepost.vet.targets import ECOSYSTEMS, Ecosystem
from gatepost.vet.web import LookupFailed

_MEANINGS = {
    "fresh": "it can deny and clear",
    "stale": "it can deny but not clear; run `gatepost intel sync`",
    "partial": "it can deny but not clear; sync, or import a whole export",
    "empty": "run `gatepost intel sync` or `gatepost intel import PATH`",
}
_RECORDS_A_LINE = 25_000


def sync_index(ecosystems: Sequence[Ecosystem] | None, policy: str | None, *, json: bool) -> int:
    settings = load_policy(policy).vet
    for ecosystem in ecosystems or ECOSYSTEMS:
        try:
            with _progress(ecosystem) as progress:
                count = sync(AdvisoryIndex(state_folder()), settings.osv_export, ecosystem, progress)
        except LookupFailed as failure:
            raise GatepostError(
                f"cannot sync {ecosystem} from {host_of(settings.osv_export)}: {failure}. Its index is unchanged. "
                "On a closed network, use `gatepost intel import PATH`."
            ) from None
        if not json:
            say(f"Fetched {counted(count, 'record')} for {ecosystem}.")
    _say_status(settings, json=json)
    return ALLOWED


def import_paths(paths: Sequence[str], complete: Sequence[Ecosystem], policy: str | None, *, json: bool) -> int:
    if not paths:
        raise GatepostError("give a folder, a zip or a JSON file of OSV records")
    settings = load_policy(policy).vet
    with _progress("import") as progress:
        counts = import_records(AdvisoryIndex(state_folder()), paths, complete, progress)
    if not json:
        for ecosystem in filter(counts.get, ECOSYSTEMS):
            say(f"Read {counted(counts[ecosystem], 'record')} for {ecosystem}.")
    _say_status(settings, json=json)
    return ALLOWED


def show_status(*, json: bool, policy: str | None) -> int:
    settings = load_policy(policy).vet
    _say_status(settings, json=json)
    return ALLOWED if all(state == "fresh" for _, _, state, _ in _rows(settings)) else STOPPED


def _rows(settings: VetSettings) -> Iterator[tuple[Ecosystem, int, str, str | None]]:
    for ecosystem, (count, coverage) in AdvisoryIndex(state_folder()).status().items():
        if coverage is None:
            yield ecosystem, count, "partial" if count else "empty", None
        else:
            state = "fresh" if coverage.is_fresh(time.time(), settings.max_index_age) else "stale"
            yield ecosystem, count, state, datetime.fromtimestamp(coverage.as_of, UTC).isoformat(timespec="seconds")


def _say_status(settings: VetSettings, *, json: bool) -> None:
    rows = _rows(settings)
    if json:
        say_json(
            {ecosystem: {"records": count, "state": state, "as_of": as_of} for ecosystem, count, state, as_of in rows}
        )
        return
    for ecosystem, count, state, as_of in rows:
        holds = counted(count, "record") + (f" as of {as_of}" if as_of else "")
        say(
            (ecosystem, "bold"),
            f": {holds}, ",
            (state, "green" if state == "fresh" else "yellow"),
            f": {_MEANINGS[state]}",
        )


@contextmanager
def _progress(name: str) -> Iterator[Progress]:
    def line(count: int) -> None:
        if not count % _RECORDS_A_LINE:
            print(f"{name}: {count:,} records", file=sys.stderr)

    if sys.stderr.isatty():
        with console(stderr=True).status(name) as spinner:
            yield lambda count: spinner.update(f"{name}: {count:,} records")
    else:
        yield line

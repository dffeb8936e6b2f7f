"""Bringing the index up to date from OSV's exports."""

import io
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from urllib.parse import quote

from msgspec import MsgspecError, convert

from gatepost.connections import CONNECTIONS
from gatepost.vet.intel.advisory import OSV_NAMES, Id, Record, timestamp
from gatepost.vet.intel.index import AdvisoryIndex, Coverage, Update
from gatepost.vet.intel.load import Progress, load, read_record, unzipped
from gatepost.vet.settings import DAY, host_of
from gatepost.vet.targets import Ecosystem
from gatepost.vet.web import LookupFailed, chunks, fetch, streamed

MOST_SINGLE_RECORDS = 3000
"""With more changes than this, the whole export is quicker."""

_PATIENCE_SECONDS = 60
_LONGEST_ROW = 512
# A record that loses its last package, as many withdrawn ones do, leaves its ecosystem's folder for this one.
_NO_ECOSYSTEM = "[EMPTY]"


def sync(index: AdvisoryIndex, export: str, ecosystem: Ecosystem, progress: Progress | None = None) -> int:
    """All or nothing. Returns how many records were fetched. Raises `GatepostError`."""
    started, folder = time.time(), f"{export}/{OSV_NAMES[ecosystem]}"
    with index.updating() as update:
        coverage, count = update.coverage(ecosystem), 0
        newest = coverage.newest if coverage else 0
        changed = _changed(update, folder, newest) if coverage else []
        if coverage is None or len(changed) > MOST_SINGLE_RECORDS:
            count, newest = _load_export(update, folder, ecosystem, progress)
            changed = _changed(update, folder, newest)  # The zip can be older than the list.
        urls = [f"{folder}/{quote(name)}.json" for name in changed]
        for record in _records(urls + _emptied(update, f"{export}/{quote(_NO_ECOSYSTEM)}", newest)):
            if update.put(record, exported=True):
                newest = max(newest, record.changed)
            count += 1
            if progress:
                progress(count)
        update.cover(ecosystem, Coverage(started, min(newest, started)))
    return count


def _load_export(update: Update, folder: str, ecosystem: Ecosystem, progress: Progress | None) -> tuple[int, float]:
    with streamed(f"{folder}/all.zip", _PATIENCE_SECONDS) as response:
        name = f"the {OSV_NAMES[ecosystem]} export at {host_of(folder)}"
        loaded = load(update, unzipped(name, chunks(response)) if response.status == 200 else (), progress)
    if ecosystem not in loaded.counts:
        raise LookupFailed(f"{name} is missing or empty")
    update.end_export(ecosystem, loaded.newest[ecosystem])
    return loaded.counts[ecosystem], min(loaded.newest[ecosystem], time.time())


def _changed(update: Update, folder: str, since: float) -> list[str]:
    rows = _rows(folder, since)
    if rows is None:
        raise LookupFailed(f"{host_of(folder)} has no list of changed records")
    return [name for name, modified in rows.items() if (update.changed(name) or 0) < modified]


def _emptied(update: Update, folder: str, since: float) -> list[str]:
    held = ((name, modified, update.changed(name)) for name, modified in (_rows(folder, since) or {}).items())
    return [f"{folder}/{quote(name)}.json" for name, modified, changed in held if changed and changed < modified]


def _rows(folder: str, since: float) -> dict[str, float] | None:
    """The list is newest first. It is read a day further back, since a record can appear after its own time."""
    rows: dict[str, float] = {}
    with streamed(f"{folder}/modified_id.csv", _PATIENCE_SECONDS) as response:
        if response.status != 200:
            return None
        response.auto_close = False  # type: ignore[attr-defined]
        text = io.TextIOWrapper(response, "utf-8-sig")  # type: ignore[type-var]
        try:
            for row in filter(str.strip, iter(partial(text.readline, _LONGEST_ROW), "")):
                moment, name = row.strip().split(",")
                modified = timestamp(convert(moment, datetime))
                if modified < since - DAY:
                    break
                rows.setdefault(convert(name, Id), modified)
        except (ValueError, MsgspecError):
            raise LookupFailed(f"{host_of(folder)} sent a list of changed records that cannot be read") from None
    return rows


def _records(urls: list[str]) -> Iterator[Record]:
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        yield from filter(None, pool.map(_record, urls))
    finally:
        pool.shutdown(cancel_futures=True)


def _record(url: str) -> Record | None:
    """`None` if it has left the folder since the list was made."""
    reply = fetch(url, time.monotonic() + _PATIENCE_SECONDS)
    try:
        return read_record(reply.body) if reply.status == 200 else None
    except (ValueError, MsgspecError, RecursionError):
        raise LookupFailed(f"{host_of(url)} sent a record that cannot be read") from None

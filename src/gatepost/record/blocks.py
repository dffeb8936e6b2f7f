"""The index: a summary of each block of entries, which lets a search pass over the block without reading it.

A summary is stored when its block is full and sealed, with a MAC. One that is missing or was changed is
worked out again from the entries, so the index cannot hide any.
"""

from hmac import compare_digest

from msgspec import DecodeError, Struct, json

from gatepost.record.entry import Completed, Decided, Entry, Gap, Step, decode
from gatepost.record.key import Key
from gatepost.record.proof.tree import HASH_BYTES, TILE_WIDTH
from gatepost.store.database import Row
from gatepost.store.store import Store

Traits = tuple[str, str, str]
"""An entry's agent, tool and action. What it lacks is empty."""

CallId = tuple[str, str]
"""A session, and the id of a call in it."""

_NO_TRAITS = ("", "", "")


class Summary(Struct, gc=False, array_like=True):
    earliest: int
    latest: int
    traits: set[Traits]
    cases: set[str]
    references: list[tuple[str, str]]
    """The digest of a client's reference, and a case that was opened with it."""
    left_open: list[CallId]
    """Decisions whose outcome, if they have one, is in a later block."""
    late_outcomes: list[tuple[CallId, int]]
    """The outcomes of decisions in earlier blocks, each with its `seq`."""


_decode_summary = json.Decoder(Summary).decode


def block_of(seq: int) -> int:
    return (seq - 1) // TILE_WIDTH


def block_rows(store: Store, block: int) -> list[Row]:
    return store.entries.between(block * TILE_WIDTH + 1, (block + 1) * TILE_WIDTH, TILE_WIDTH)


def readable(body: bytes) -> Entry | None:
    try:
        entry: Entry = decode(body)
    except (DecodeError, UnicodeError, RecursionError):
        return None
    return entry


def traits_of(entry: Entry) -> Traits:
    if isinstance(entry, Decided):
        return entry.agent, entry.tool, entry.action
    if isinstance(entry, Completed | Gap):
        return _NO_TRAITS
    return entry.agent, str(entry.labels.get("tool", "")) if isinstance(entry, Step) else "", ""


def summarised(rows: list[Row]) -> Summary:
    summary = Summary(0, 0, set(), set(), [], [], [])
    is_open: dict[CallId, bool] = {}
    times = []
    for seq, body, _ in rows:
        if (entry := readable(body)) is None:
            continue
        times.append(entry.time)
        summary.traits.add(traits_of(entry))
        if type(entry) is Decided:
            if entry.call_id:
                is_open[entry.session, entry.call_id] = True
        elif type(entry) is Completed:
            if (call := (entry.session, entry.call_id)) not in is_open:
                summary.late_outcomes.append((call, seq))
            is_open[call] = False
        elif type(entry) is Step and entry.step == "case_opened" and "reference" in entry.labels:
            summary.references.append((str(entry.labels["reference"]), entry.case))
        if not isinstance(entry, Gap) and entry.case:
            summary.cases.add(entry.case)
    summary.earliest, summary.latest = min(times, default=0), max(times, default=0)
    summary.left_open = [call for call, still in is_open.items() if still]
    return summary


def store_summary(store: Store, key: Key, block: int, rows: list[Row]) -> None:
    body = json.encode(summarised(rows))
    store.seals.put_summary(block, _digest(key, block, body) + body)


def stored_summary(key: Key, block: int, stored: bytes) -> Summary | None:
    digest, body = stored[:HASH_BYTES], stored[HASH_BYTES:]
    return _decode_summary(body) if compare_digest(digest, _digest(key, block, body)) else None


def _digest(key: Key, block: int, body: bytes) -> bytes:
    return key.mac(b"summary of block %d: %b" % (block, body))

"""Sealing on demand, and writing bundles."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import IO

from msgspec import json

from gatepost.record.blocks import block_of, block_rows, readable
from gatepost.record.entry import Changed, Decided, Step, now
from gatepost.record.history import pages
from gatepost.record.proof.bundle import FORMAT, Header, Manifest, Proven, Trailer
from gatepost.record.proof.sealing import seal_batch
from gatepost.record.proof.signers import Head, current_signer
from gatepost.record.proof.stored import stored_tree
from gatepost.record.proof.tree import TILE_WIDTH, VOID, BrokenTree, hash_at, is_included, leaf_hash
from gatepost.record.proof.verdict import Fault, VerificationError, Verified, changed_values, entry_fault
from gatepost.record.proof.verifying import entry_against_leaf
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Matcher

Chosen = Iterable[tuple[int, list[int]]]
"""Blocks in order, each with the `seq` of the entries wanted from it or from later blocks."""


def seal_all(recorder: Recorder) -> Head:
    """Seal every entry so far. Raises `StoreError`."""
    recorder.flush()
    with recorder.reading() as store:
        wanted = store.entries.last()
    while True:
        with recorder.changing() as store:
            head = seal_batch(store, recorder.key)
            if head.checkpoint.size >= min(wanted, store.entries.last()):
                return head


def matching(recorder: Recorder, matcher: Matcher) -> Chosen:
    for page in pages(recorder, matcher, oldest_first=True):
        yield page.block, [seq for line in page.lines for seq in (line.seq, line.outcome_seq) if seq]


def span(first: int, last: int) -> Chosen:
    for block in range(block_of(first), block_of(last) + 1):
        yield block, list(range(max(first, block * TILE_WIDTH + 1), min(last, (block + 1) * TILE_WIDTH) + 1))


def write_bundle(
    file: IO[bytes], recorder: Recorder, head: Head, chosen: Chosen, selection: dict[str, str], values: bool
) -> int:
    """Count the entries written. Raises `VerificationError` rather than pass over one that was changed or deleted."""
    checkpoint, tree, manifest = head.checkpoint, stored_tree(recorder), Manifest(head.checkpoint)
    with recorder.reading() as store:
        signer = current_signer(store.keys, head)
    file.write(json.encode(Header(FORMAT, head.note, head.signers.first, head.signers.handovers)) + b"\n")
    for block, wanted in _by_block(chosen):
        bodies = _sealed_bodies(recorder, block, checkpoint.size)
        bodies = {seq: bodies[seq] for seq in wanted if seq in bodies}
        kept = _kept(recorder, bodies) if values else {}
        for seq, body in bodies.items():
            try:
                proof = tree.proof(seq - 1, checkpoint.size)
            except BrokenTree:
                proof = []
            if not is_included(leaf_hash(body), seq - 1, checkpoint.size, proof, checkpoint.root):
                raise _refusal(entry_fault("tree_changed", seq, "the stored hashes do not prove it"))
            manifest.add(line := Proven(seq, body.decode(), proof, kept.get(seq)))
            file.write(json.encode(line) + b"\n")
    file.write(json.encode(Trailer(signer.sign(f"{manifest}{json.encode(selection).decode()}\n"))) + b"\n")
    return manifest.count


def _by_block(chosen: Chosen) -> Chosen:
    """Each entry under the block that holds it."""
    waiting: dict[int, set[int]] = {}
    for block, wanted in chosen:
        waiting.setdefault(block, set())
        for seq in wanted:
            waiting.setdefault(block_of(seq), set()).add(seq)
        yield from _taken(waiting, [each for each in waiting if each <= block])
    yield from _taken(waiting, list(waiting))


def _taken(waiting: dict[int, set[int]], blocks: list[int]) -> Iterator[tuple[int, list[int]]]:
    return ((block, sorted(waiting.pop(block))) for block in sorted(blocks))


def _sealed_bodies(recorder: Recorder, block: int, size: int) -> dict[int, bytes]:
    """The whole block is checked, since an edit can also take an entry out of a selection."""
    with recorder.reading() as store:
        held = {seq: body for seq, body, _ in block_rows(store, block)}
        leaves, first = store.seals.tile(0, block), store.entries.first()
    bodies = {}
    for seq in range(max(first, block * TILE_WIDTH + 1), min(size, (block + 1) * TILE_WIDTH) + 1):
        if (leaf := hash_at(leaves, (seq - 1) % TILE_WIDTH)) == VOID:
            continue  # Nothing can be proved of it, and a `Gap` has said so.
        if seq not in held:
            raise _refusal(entry_fault("deleted", seq, "deleted"))
        if fault := entry_against_leaf(seq, held[seq], leaf):
            raise _refusal(fault)
        bodies[seq] = held[seq]
    return bodies


def _kept(recorder: Recorder, bodies: dict[int, bytes]) -> dict[int, str]:
    entries = {seq: readable(body) for seq, body in bodies.items()}
    keeping = {seq: each for seq, each in entries.items() if isinstance(each, Decided | Changed | Step) and each.kept}
    with recorder.reading() as store:
        held = store.kept_batches.get([entry.id for entry in keeping.values()], now())
    for seq, entry in keeping.items():
        if entry.id in held and sha256(held[entry.id]).hexdigest() != entry.kept:
            raise _refusal(changed_values(seq))
    return {seq: held[entry.id].decode() for seq, entry in keeping.items() if entry.id in held}


def _refusal(fault: Fault) -> VerificationError:
    return VerificationError([fault], Verified())

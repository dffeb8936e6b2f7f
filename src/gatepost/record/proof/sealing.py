"""Taking entries into the tree and signing for them. Everything here runs inside the caller's transaction."""

from hmac import compare_digest

from msgspec import json

from gatepost.model.errors import StoreError
from gatepost.record.blocks import block_rows, store_summary
from gatepost.record.entry import Changed, Gap, now, stamp
from gatepost.record.key import Key
from gatepost.record.proof import signers
from gatepost.record.proof.notes import BadNote, Checkpoint
from gatepost.record.proof.signers import Head, Signers
from gatepost.record.proof.tree import TILE_WIDTH, VOID, BrokenTree, Tree, grown, leaf_hash
from gatepost.record.settle import Settlement, append
from gatepost.store.seals import Seal
from gatepost.store.store import Store

BATCH = 4096
"""The most entries that one transaction seals, so that no writer waits long."""

_WIDEST_HOLE = 1_000_000


def seal_batch(store: Store, key: Key) -> Head:
    """Seal the next entries, if there are any. Raises `StoreError` rather than sign for a tree that was changed."""
    seal, tile = store.seals.latest(), store.seals.tile
    head = _checked(store, seal) if seal else None
    if not head and tile(0, 0):
        raise _refusal("its checkpoint was deleted")
    size = head.checkpoint.size if head else 0
    leaves = _leaves(store, key, size)
    if head and not leaves:
        return head
    signer = signers.current_signer(store.keys, head) if head else signers.first_signer(store.keys)
    for level, number, hashes in grown(tile, size, b"".join(leaves)):
        store.seals.put_tile(level, number, hashes)
    for block in range(size // TILE_WIDTH, (size + len(leaves)) // TILE_WIDTH):
        store_summary(store, key, block, block_rows(store, block))
    store.marks.erase_expired(now())
    size += len(leaves)
    checkpoint = Checkpoint(signer.public.name, size, Tree(tile).root(size))
    note, chain = signer.sign(str(checkpoint)), head.signers if head else Signers(str(signer.public))
    _save(store, size, note, chain)
    return Head(note, chain, checkpoint, head.keys if head else (signer.public,), head.handed_over_at if head else ())


def hand_over(store: Store, key: Key, by: str) -> Head:
    """Have the signing key vouch for a new one, which signs from here on."""
    head = seal_batch(store, key)
    old = signers.current_signer(store.keys, head)
    new = signers.next_signer(store.keys, head)
    append(store, key, Settlement(Changed(*stamp(), "key_rotated", str(new.public), "", by)))
    handovers = (*head.signers.handovers, signers.handover(old, head.checkpoint, new.public))
    _save(store, head.checkpoint.size, new.sign(str(head.checkpoint)), Signers(head.signers.first, handovers))
    return seal_batch(store, key)


def _save(store: Store, size: int, note: str, chain: Signers) -> None:
    store.seals.replace(Seal(size, now(), note.encode(), json.encode(chain)))


def _checked(store: Store, seal: Seal) -> Head:
    try:
        head = signers.head_of(seal)
        if Tree(store.seals.tile).root(head.checkpoint.size) == head.checkpoint.root:
            return head
    except (BadNote, BrokenTree):
        pass
    raise _refusal("its checkpoint or its hashes were changed")


def _refusal(cause: str) -> StoreError:
    return StoreError(f"the record cannot be sealed, because {cause}; run `gatepost verify`")


def _leaves(store: Store, key: Key, size: int) -> list[bytes]:
    """One bad entry must not leave all after it unsealed, so it gets the void leaf, and a `Gap` says so."""
    end = min(store.entries.last(), size + BATCH)
    if end <= size:
        return []
    rows = store.entries.between(size + 1, end, BATCH)
    if not rows and not store.entries.between(size + 1, size + _WIDEST_HOLE, 1):
        raise _refusal(f"over {_WIDEST_HOLE:,} entries are missing after entry {size}")
    leaves, mac = [VOID] * (end - size), key.mac
    for seq, body, given in rows:
        if compare_digest(given, mac(body)):
            leaves[seq - size - 1] = leaf_hash(body)
    if lost := leaves.count(VOID):
        append(store, key, Settlement(Gap(*stamp(), lost, "changed_or_deleted_before_sealing")))
    return leaves

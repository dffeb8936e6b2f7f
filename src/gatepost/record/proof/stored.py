"""Reading the stored tree, a tile at a time, while others may be writing to it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from gatepost.record.blocks import block_of
from gatepost.record.key import Key
from gatepost.record.proof.tree import TILE_WIDTH, VOID, Tree, hash_at
from gatepost.store.store import Store


class Reader(Protocol):
    """The part of a `Recorder` that verifying needs."""

    @property
    def key(self) -> Key: ...

    def reading(self) -> AbstractContextManager[Store]: ...


def stored_tree(recorder: Reader) -> Tree:
    def load(level: int, number: int) -> bytes:
        with recorder.reading() as store:
            return store.seals.tile(level, number)

    return Tree(load)


def leaves_between(recorder: Reader, first: int, last: int) -> Iterator[tuple[int, bytes]]:
    """Each sealed `seq` with its leaf."""
    for block in range(block_of(first), block_of(last) + 1):
        with recorder.reading() as store:
            leaves = store.seals.tile(0, block)
        start = block * TILE_WIDTH + 1
        for seq in range(max(first, start), min(last + 1, start + TILE_WIDTH)):
            yield seq, hash_at(leaves, seq - start)


def voids_between(recorder: Reader, first: int, last: int) -> Iterator[int]:
    """The entries that were changed or deleted before they were sealed."""
    for block in range(block_of(first), block_of(last) + 1):
        with recorder.reading() as store:
            has_void = VOID in store.seals.tile(0, block)
        if has_void:
            span = max(first, block * TILE_WIDTH + 1), min(last, (block + 1) * TILE_WIDTH)
            yield from (seq for seq, leaf in leaves_between(recorder, *span) if leaf == VOID)

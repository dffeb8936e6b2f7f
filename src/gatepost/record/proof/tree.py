"""The Merkle tree of RFC 9162, section 2.1, kept as tiles.

A tile is up to 256 hashes, end to end. Those of level 0 are leaves, and those above are the roots of full tiles.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from hashlib import sha256

HASH_BYTES = 32
TILE_HEIGHT = 8
TILE_WIDTH = 1 << TILE_HEIGHT

LoadTile = Callable[[int, int], bytes]
"""Gives the tile of a level and number, or nothing."""


class BrokenTree(Exception):
    """Hashes are missing. `leaf` is the first leaf under them."""

    def __init__(self, leaf: int) -> None:
        self.leaf = leaf


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


VOID = leaf_hash(b"")
"""The leaf in place of an entry that was missing or damaged when its turn came."""


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def hash_at(hashes: bytes, index: int) -> bytes:
    return hashes[index * HASH_BYTES : (index + 1) * HASH_BYTES]


def _rows(tile: bytes) -> list[bytes]:
    """The tile's hashes, those of its complete pairs, and so on up."""
    rows, pair = [tile], 2 * HASH_BYTES
    for _ in range(TILE_HEIGHT):
        row = rows[-1]
        rows.append(
            b"".join([sha256(b"\1" + row[end - pair : end]).digest() for end in range(pair, len(row) + 1, pair)])
        )
    return rows


def grown(load: LoadTile, size: int, hashes: bytes, level: int = 0) -> Iterator[tuple[int, int, bytes]]:
    """The level, number and content of each tile that changes when `hashes` follow the first `size`."""
    first, held = divmod(size, TILE_WIDTH)
    hashes, step = load(level, first)[: held * HASH_BYTES] + hashes, TILE_WIDTH * HASH_BYTES
    roots = []
    for number, start in enumerate(range(0, len(hashes), step), first):
        tile = hashes[start : start + step]
        roots.append(_rows(tile)[-1])
        yield level, number, tile
    if above := b"".join(roots):
        yield from grown(load, first, above, level + 1)


class Tree:
    """Roots and proofs for any size up to that of the tiles. It caches them, so make another after they grow."""

    def __init__(self, load: LoadTile) -> None:
        self._tile = lru_cache(16)(lambda level, number: _rows(load(level, number)))
        self._span = lru_cache(256)(self._hash_of_span)

    def root(self, size: int) -> bytes:
        return self._span(0, size) if size else sha256().digest()

    def proof(self, index: int, size: int) -> list[bytes]:
        """The inclusion proof of leaf `index`, from the leaf's sibling upwards."""
        path, start, end = [], 0, size
        while end - start > 1:
            middle = start + _split(end - start)
            if index < middle:
                path.append(self._span(middle, end))
                end = middle
            else:
                path.append(self._span(start, middle))
                start = middle
        return path[::-1]

    def first_disagreement(self, size: int) -> int | None:
        """The first leaf under a tile whose root is not the hash that stands for it in the level above."""
        level = 0
        while size := size >> TILE_HEIGHT:
            for number in range(size):
                if self._tile(level, number)[-1] != self._node((level + 1) * TILE_HEIGHT, number):
                    return number << (level + 1) * TILE_HEIGHT
            level += 1
        return None

    def _hash_of_span(self, start: int, end: int) -> bytes:
        count = end - start
        if count & (count - 1):
            middle = start + _split(count)
            return node_hash(self._span(start, middle), self._span(middle, end))
        return self._node(count.bit_length() - 1, start // count)

    def _node(self, height: int, index: int) -> bytes:
        level, row = divmod(height, TILE_HEIGHT)
        number, place = divmod(index, TILE_WIDTH >> row)
        found = hash_at(self._tile(level, number)[row], place)
        if len(found) != HASH_BYTES:
            raise BrokenTree(index << height)
        return found


def _split(count: int) -> int:
    """The largest power of two below `count`."""
    return 1 << (count - 1).bit_length() - 1


def is_included(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    """RFC 9162, section 2.1.3.2."""
    if not 0 <= index < size:
        return False
    last = size - 1
    for sibling in proof:
        if not last or len(sibling) != HASH_BYTES:
            return False
        if index & 1 or index == last:
            leaf = node_hash(sibling, leaf)
            while index and not index & 1:
                index, last = index >> 1, last >> 1
        else:
            leaf = node_hash(leaf, sibling)
        index, last = index >> 1, last >> 1
    return not last and leaf == root


def root_ending_with(leaf: bytes, index: int, size: int, proof: Sequence[bytes]) -> bytes:
    """The root that the tree had when this leaf was its last: the proof's left siblings cover every earlier leaf."""
    on_the_left, start, end = [], 0, size
    for sibling in reversed(proof):
        middle = start + _split(end - start)
        if index < middle:
            end = middle
        else:
            on_the_left.append(sibling)
            start = middle
    for sibling in reversed(on_the_left):
        leaf = node_hash(sibling, leaf)
    return leaf

"""The tiled tree agrees with the definitions in RFC 9162, however it was grown."""

import random
from base64 import b64encode
from functools import cache
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatepost.record.proof.notes import BadNote, Checkpoint, PublicKey, Signer, split
from gatepost.record.proof.signers import Signers, handover, opened
from gatepost.record.proof.tree import BrokenTree, Tree, grown, is_included, leaf_hash

LEAVES = [leaf_hash(b"%d" % number) for number in range(66_000)]


@cache
def defined_root(start, end):
    if end - start == 1:
        return LEAVES[start]
    left = 1
    while 2 * left < end - start:
        left *= 2
    return sha256(b"\1" + defined_root(start, start + left) + defined_root(start + left, end)).digest()


def tiles_of(batches):
    tiles, size = {}, 0
    for count in batches:
        for level, number, tile in grown(loader(tiles), size, b"".join(LEAVES[size : size + count])):
            tiles[level, number] = tile
        size += count
    return tiles


def loader(tiles):
    return lambda level, number: tiles.get((level, number), b"")


@settings(max_examples=60)
@given(st.lists(st.integers(1, 9) | st.integers(250, 520), min_size=1, max_size=6), st.data())
def test_roots_and_proofs_at_any_earlier_size(batches, data):
    tree = Tree(loader(tiles_of(batches)))
    size = data.draw(st.integers(1, sum(batches)))
    index = data.draw(st.integers(0, size - 1))
    root, proof = tree.root(size), tree.proof(index, size)
    assert root == defined_root(0, size) and tree.first_disagreement(sum(batches)) is None
    assert is_included(LEAVES[index], index, size, proof, root)
    assert not is_included(LEAVES[index + 1], index, size, proof, root)
    assert not is_included(LEAVES[index], index + 1, size, proof, root)
    assert not is_included(LEAVES[index], index, size, [*proof, root], root)
    for place in range(len(proof)):
        assert not is_included(LEAVES[index], index, size, [*proof[:place], *proof[place + 1 :]], root)
        assert not is_included(LEAVES[index], index, size, [*proof[:place], root, *proof[place + 1 :]], root)


def test_three_levels_of_tiles():
    tiles = tiles_of([65_535, 1, 464])
    tree, chance = Tree(loader(tiles)), random.Random(0)
    for size in (65_535, 65_536, 65_537, 66_000):
        index = chance.randrange(size)
        assert is_included(LEAVES[index], index, size, tree.proof(index, size), defined_root(0, size))
    tiles[0, 3] = tiles[0, 3][::-1]
    assert Tree(loader(tiles)).first_disagreement(66_000) == 3 * 256
    tiles = tiles_of([66_000]) | {(2, 0): bytes(32)}
    assert Tree(loader(tiles)).first_disagreement(66_000) == 0


def test_missing_hashes_give_no_root():
    with pytest.raises(BrokenTree) as raised:
        Tree(loader(tiles_of([5]))).root(6)
    assert raised.value.leaf == 4


def test_a_proof_holds_only_for_its_own_size_and_only_with_whole_hashes():
    root = defined_root(0, 2)
    assert is_included(LEAVES[0], 0, 2, [LEAVES[1]], root)
    assert not is_included(LEAVES[0], 0, 4, [LEAVES[1]], root)
    assert not is_included(LEAVES[1], 0, 1, [LEAVES[0]], root)
    assert not is_included(LEAVES[0], 0, 2, [b"short"], sha256(b"\1" + LEAVES[0] + b"short").digest())


def test_the_empty_tree():
    assert Tree(loader({})).root(0) == sha256(b"").digest()


def test_a_note_opens_with_its_key_alone_and_ignores_other_signatures():
    ours, witness = Signer("log", bytes(32)), Signer("witness", bytes(range(32)))
    text = str(Checkpoint("log", 7, bytes(32)))
    note = ours.sign(text) + witness.sign(text).partition("\n\n")[2]
    assert PublicKey.parse(str(ours.public)).open(note) == text
    for key, bad in [(Signer("log", b"x" * 32).public, note), (ours.public, note.replace("\n7\n", "\n8\n"))]:
        with pytest.raises(BadNote):
            key.open(bad)


FIRST, SECOND, STRANGER = Signer("log", bytes(32)), Signer("log", b"2" * 32), Signer("other", b"3" * 32)
POINT = Checkpoint("log", 7, bytes(32))
NOTE = FIRST.sign(str(POINT))


@pytest.mark.parametrize(
    "note",
    [
        NOTE[NOTE.index("\n\n") :],
        NOTE[:-1] + "x",
        NOTE + "approved by the board\n",
        NOTE.replace("log\n", "log\x1b\n"),
        NOTE[:-9] + "!" + NOTE[-9:],
    ],
    ids=["no text", "no last newline", "a line that nobody signed", "a control character", "not base64"],
)
def test_a_malformed_note(note):
    with pytest.raises(BadNote):
        split(note)


def test_the_text_of_a_note_may_hold_an_empty_line():
    assert FIRST.public.open(FIRST.sign("a\n\nb\n")) == "a\n\nb\n"


def test_a_key_with_a_wrong_id_or_algorithm_is_refused():
    name, key_id, data = str(FIRST.public).split("+", 2)
    of_another_kind = b64encode(b"\2" + FIRST.public.raw).decode()
    for text in (f"{name}+00000000+{data}", f"{name}+{key_id}+{of_another_kind}"):
        with pytest.raises(BadNote):
            PublicKey.parse(text)


def test_only_a_handover_within_the_log_vouches_for_a_key():
    def head(first, note):
        return opened(SECOND.sign(str(POINT)), Signers(str(first.public), (note,)), first.public)

    assert head(FIRST, handover(FIRST, POINT, SECOND.public)).handed_over_at == (POINT,)
    with pytest.raises(BadNote, match="handover is malformed"):
        head(FIRST, FIRST.sign(f"{SECOND.public}\n{POINT}"))
    with pytest.raises(BadNote, match="another log"):
        head(STRANGER, handover(STRANGER, POINT, SECOND.public))

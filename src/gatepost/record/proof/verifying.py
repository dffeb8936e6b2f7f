"""Checking a store's record from end to end, a block at a time, while others may be writing to it."""

from hashlib import sha256
from hmac import compare_digest
from itertools import islice

from gatepost.model.errors import StoreError
from gatepost.record.blocks import block_of, block_rows, readable
from gatepost.record.entry import Changed, Completed, Gap
from gatepost.record.proof.extending import checkpoint_in, fault_against
from gatepost.record.proof.notes import BadNote, Checkpoint, PublicKey
from gatepost.record.proof.signers import Head, head_of
from gatepost.record.proof.stored import Reader, leaves_between, stored_tree, voids_between
from gatepost.record.proof.tree import TILE_WIDTH, VOID, BrokenTree, Tree, hash_at, leaf_hash
from gatepost.record.proof.verdict import MOST_FAULTS, Fault, VerificationError, Verified, changed_values, entry_fault
from gatepost.store.database import Row
from gatepost.store.entries import LAST_SEQ

ACKNOWLEDGED = "damage_acknowledged"


def verify_store(recorder: Reader, kept_elsewhere: str | None = None, trusted: PublicKey | None = None) -> Verified:
    """`kept_elsewhere` is an earlier checkpoint, which the record must extend. Raises `VerificationError`."""
    audit = _Audit(recorder, Verified(key_is_trusted=trusted is not None))
    try:
        head = audit.check_head(trusted)
        audit.check_entries()
        if kept_elsewhere is not None:
            audit.check_extends(head, kept_elsewhere)
    except StoreError as error:
        audit.faults.append(Fault("unreadable", f"the store cannot be read: {error}"))
    if audit.faults:
        raise VerificationError(audit.faults, audit.result)
    return audit.result


def has_root(tree: Tree, checkpoint: Checkpoint) -> bool:
    try:
        return tree.root(checkpoint.size) == checkpoint.root
    except BrokenTree:
        return False


def entry_against_leaf(seq: int, body: bytes, leaf: bytes) -> Fault | None:
    return None if leaf_hash(body) == leaf else entry_fault("changed", seq, "changed or moved since it was sealed")


class _Audit:
    def __init__(self, recorder: Reader, result: Verified) -> None:
        self.result = result
        self.faults: list[Fault] = []
        self._recorder = recorder
        self._holes: list[tuple[int, int]] = []
        self._next = 1
        self._acknowledged = 0

    def check_head(self, trusted: PublicKey | None) -> Head | None:
        """Once this passes, the stored leaves are known to be those that were signed."""
        with self._recorder.reading() as store:
            has_leaves, seal = bool(store.seals.tile(0, 0)), store.seals.latest()
        if seal is None:
            if has_leaves or trusted:
                self.faults.append(Fault("no_checkpoint", "the record has no signed checkpoint: it was removed"))
            return None
        try:
            head = head_of(seal, trusted)
        except BadNote as error:
            self.faults.append(Fault("bad_checkpoint", f"the record's checkpoint does not hold: {error}"))
            return None
        self.result.signed_by(head)
        tree = stored_tree(self._recorder)
        try:
            leaf = tree.first_disagreement(head.checkpoint.size)
        except BrokenTree as error:
            leaf = error.leaf
        if leaf is not None or not has_root(tree, head.checkpoint):
            where = "" if leaf is None else f", at or after entry {leaf + 1}"
            self.faults.append(Fault("tree_changed", f"the stored hashes are not those that were signed{where}"))
        elif not all(has_root(tree, point) for point in head.handed_over_at):
            self.faults.append(Fault("rewritten", "the record is not the one that an earlier key handed over"))
        return head

    def check_entries(self) -> None:
        with self._recorder.reading() as store:
            if strays := store.entries.between(-LAST_SEQ - 1, 0, 1):
                self.faults.append(entry_fault("inserted", strays[0][0], "put in before the first entry"))
        start = 1
        while start <= LAST_SEQ:
            with self._recorder.reading() as store:
                if not (following := store.entries.between(start, LAST_SEQ, 1)):
                    break
                block = block_of(following[0][0])
                rows, leaves = block_rows(store, block), store.seals.tile(0, block)
            self._check_block(rows, leaves)
            start = (block + 1) * TILE_WIDTH + 1
        self._holes.append((self._next, self.result.size))
        for first, last in self._holes:
            if (first := self._first_not_void(max(first, self.result.archived + 1), last)) <= last:
                self.faults.append(entry_fault("deleted", first, "deleted", last))
        voids = voids_between(self._recorder, self.result.archived + 1, self._acknowledged)
        self.result.damaged = sum(1 for _ in voids)
        voids = voids_between(self._recorder, max(self.result.archived, self._acknowledged) + 1, self.result.size)
        said = "changed or deleted before it was sealed"
        self.faults += [entry_fault("void", seq, said) for seq in islice(voids, MOST_FAULTS)]

    def check_extends(self, head: Head | None, note: str) -> None:
        if fault := fault_against(note, head, lambda earlier: has_root(stored_tree(self._recorder), earlier)):
            self.faults.append(fault)
        else:
            self.result.extends = checkpoint_in(note).size

    def _check_block(self, rows: list[Row], leaves: bytes) -> None:
        result, mac = self.result, self._recorder.key.mac
        commitments: list[tuple[int, str, str]] = []
        for seq, body, given in rows:
            if (
                seq != self._next
                and len(self._holes) <= MOST_FAULTS
                and self._first_not_void(self._next, seq - 1) < seq
            ):
                self._holes.append((self._next, seq - 1))
            self._next = seq + 1
            if seq <= result.size:
                if (leaf := hash_at(leaves, (seq - 1) % TILE_WIDTH)) == VOID:
                    continue
                result.sealed += 1
                fault = entry_against_leaf(seq, body, leaf)
            else:
                result.unsealed += 1
                fault = None
            if fault or not compare_digest(given, mac(body)):
                self._add(fault or entry_fault("bad_mac", seq, "its MAC does not match"))
            elif (entry := readable(body)) is None:
                self._add(entry_fault("unreadable", seq, "not an entry that this Gatepost can read"))
            elif type(entry) is Gap:
                result.lost += entry.lost
            elif not isinstance(entry, Completed | Gap):
                if entry.kept:
                    commitments.append((seq, entry.id, entry.kept))
                if type(entry) is Changed:
                    self._note_change(entry)
        self._check_values(commitments)

    def _note_change(self, change: Changed) -> None:
        if change.what == "archived":
            self.result.archived = max(self.result.archived, int(change.subject.partition("-")[2]))
        elif change.what == ACKNOWLEDGED:
            self._acknowledged = max(self._acknowledged, min(int(change.subject.partition("-")[2]), self.result.size))

    def _first_not_void(self, first: int, last: int) -> int:
        sealed = leaves_between(self._recorder, first, min(last, self.result.size))
        return next((seq for seq, leaf in sealed if leaf != VOID), max(first, min(last, self.result.size) + 1))

    def _check_values(self, commitments: list[tuple[int, str, str]]) -> None:
        with self._recorder.reading() as store:
            held = store.kept_batches.get([entry_id for _, entry_id, _ in commitments], 0)
        for seq, entry_id, digest in commitments:
            if entry_id not in held:
                self.result.values_absent += 1
            elif sha256(held[entry_id]).hexdigest() == digest:
                self.result.values += 1
            else:
                self._add(changed_values(seq))

    def _add(self, fault: Fault) -> None:
        if len(self.faults) < MOST_FAULTS:
            self.faults.append(fault)

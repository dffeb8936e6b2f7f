"""Whether a record extends a checkpoint that was kept elsewhere."""

from collections.abc import Callable

from gatepost.record.proof.notes import BadNote, Checkpoint, PublicKey, split
from gatepost.record.proof.signers import Head
from gatepost.record.proof.verdict import Fault, entry_fault


def checkpoint_in(note: str) -> Checkpoint:
    return Checkpoint.parse(split(note)[0])


def fault_against(note: str, head: Head | None, has_root: Callable[[Checkpoint], bool]) -> Fault | None:
    """`has_root` says whether the record under `head` had that root at that size."""
    earlier = checkpoint_in(note)
    if head is None or earlier.origin != head.checkpoint.origin:
        return Fault(
            "rewritten", f"the checkpoint given is of {earlier.origin}, and this record is not: it was replaced"
        )
    if earlier.size > head.checkpoint.size:
        said = "cut off, or unsealed again, since the checkpoint given"
        return entry_fault("cut", head.checkpoint.size + 1, said, earlier.size)
    if not has_root(earlier):
        message = f"the first {earlier.size} entries are not those of the checkpoint given: they were rewritten"
        return Fault("rewritten", message)
    if not any(_has_signed(key, note) for key in head.keys):
        return Fault("other_key", "the checkpoint given is not signed by any key of this record")
    return None


def _has_signed(key: PublicKey, note: str) -> bool:
    try:
        key.open(note)
    except BadNote:
        return False
    return True

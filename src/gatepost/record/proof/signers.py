"""The keys that have signed a log, each vouched for by the one before."""

import os

from msgspec import DecodeError, Struct, json

from gatepost.model.errors import StoreError
from gatepost.record.proof.notes import BadNote, Checkpoint, PublicKey, Signer
from gatepost.store.folder import SIGNING
from gatepost.store.keys import KEY_BYTES, KeyRing
from gatepost.store.seals import Seal

_HANDOVER = "gatepost handover v1\n"


class Signers(Struct, frozen=True):
    first: str
    handovers: tuple[str, ...] = ()


class Head(Struct, frozen=True):
    """A checkpoint whose signature and chain of keys hold."""

    note: str
    signers: Signers
    checkpoint: Checkpoint
    keys: tuple[PublicKey, ...]
    """Oldest first. The last one signs now."""
    handed_over_at: tuple[Checkpoint, ...]


def handover(old: Signer, at: Checkpoint, new: PublicKey) -> str:
    return old.sign(f"{_HANDOVER}{new}\n{at}")


def opened(note: str, signers: Signers, trusted: PublicKey | None = None) -> Head:
    """Raises `BadNote`. Without `trusted` this shows only that the parts agree with each other."""
    keys, points = [PublicKey.parse(signers.first)], []
    for each in signers.handovers:
        text = keys[-1].open(each)
        if not text.startswith(_HANDOVER):
            raise BadNote("a key's handover is malformed")
        key, _, at = text.removeprefix(_HANDOVER).partition("\n")
        keys.append(PublicKey.parse(key))
        points.append(Checkpoint.parse(at))
    if trusted and trusted not in keys:
        raise BadNote("it is signed neither by the key given nor by one which that key vouches for")
    checkpoint = Checkpoint.parse(keys[-1].open(note))
    if any(key.name != checkpoint.origin for key in keys):
        raise BadNote("its keys belong to another log")
    return Head(note, signers, checkpoint, tuple(keys), tuple(points))


def head_of(seal: Seal, trusted: PublicKey | None = None) -> Head:
    try:
        head = opened(seal.checkpoint.decode(), json.decode(seal.signers, type=Signers), trusted)
    except (UnicodeError, DecodeError):
        raise BadNote("it cannot be read") from None
    if head.checkpoint.size != seal.size:
        raise BadNote("the size stored beside it is not the size that was signed")
    return head


def first_signer(keys: KeyRing) -> Signer:
    """Each store is a log with an origin of its own, so that a new one never contradicts an old checkpoint."""
    keys.ensure(_name(1), os.urandom(KEY_BYTES))
    return _load(keys, 1, f"gatepost/{os.urandom(8).hex()}")


def current_signer(keys: KeyRing, head: Head) -> Signer:
    signer = _load(keys, len(head.keys), head.checkpoint.origin)
    if signer.public != head.keys[-1]:
        place = keys.place(_name(len(head.keys)))
        raise StoreError(f"{place} is not the key that signed the last checkpoint: restore it")
    return signer


def next_signer(keys: KeyRing, head: Head) -> Signer:
    keys.replace(_name(len(head.keys) + 1), os.urandom(KEY_BYTES))
    return _load(keys, len(head.keys) + 1, head.checkpoint.origin)


def destroy_retired(keys: KeyRing, head: Head) -> None:
    for number in range(1, len(head.keys)):
        keys.remove(_name(number))


def _name(number: int) -> str:
    return f"{SIGNING}{number}"


def _load(keys: KeyRing, number: int, origin: str) -> Signer:
    seed = keys.get(_name(number))
    if seed is None or len(seed) != KEY_BYTES:
        state = "missing" if seed is None else "damaged"
        raise StoreError(f"{keys.place(_name(number))} cannot be used (this signing key is {state}): restore it")
    return Signer(origin, seed)

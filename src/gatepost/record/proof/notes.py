"""Signed notes and checkpoints, as c2sp.org/signed-note and c2sp.org/tlog-checkpoint define them."""

import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import Self

from msgspec import Struct
from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from gatepost.model.errors import GatepostError

_ED25519 = b"\1"
_DASH = "\u2014"
_HASH = "[A-Za-z0-9+/]{43}="


class BadNote(GatepostError):
    """A key or a note is malformed, or is not signed by whom it should be."""


class PublicKey(Struct, frozen=True):
    """Its `name` is the origin of the log that it signs."""

    name: str
    raw: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := re.fullmatch(r"([!-*,-~]+)\+([0-9a-fA-F]{8})\+([A-Za-z0-9+/]{44})", text.strip()):
            data = b64decode(found[3])
            key = cls(found[1], data[1:])
            if data[:1] == _ED25519 and key.id.hex() == found[2].lower():
                return key
        raise BadNote("it is not a public key as `gatepost record key` prints one")

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.raw).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{b64encode(_ED25519 + self.raw).decode()}"

    def open(self, note: str) -> str:
        """The text of a note that this key signed. Other keys' signatures are ignored."""
        text, signatures = split(note)
        ours = [data[4:] for name, data in signatures if (name, data[:4]) == (self.name, self.id)]
        if not ours:
            raise BadNote(f"it is not signed by the key {self.name}+{self.id.hex()}")
        try:
            for signature in ours:
                VerifyKey(self.raw).verify(text.encode(), signature)
        except CryptoError:
            raise BadNote("its signature does not match") from None
        return text


class Signer:
    def __init__(self, name: str, seed: bytes) -> None:
        self._private = SigningKey(seed)
        self.public = PublicKey(name, bytes(self._private.verify_key))

    def sign(self, text: str) -> str:
        signature = b64encode(self.public.id + self._private.sign(text.encode()).signature).decode()
        return f"{text}\n{_DASH} {self.public.name} {signature}\n"


def split(note: str) -> tuple[str, list[tuple[str, bytes]]]:
    """A note's text, which nothing vouches for yet, and the name and bytes of each signature."""
    text, _, block = note.rpartition("\n\n")
    lines = [re.fullmatch(rf"{_DASH} ([^\s+]+) (\S+)", line) for line in block[:-1].split("\n")]
    if not text or not block.endswith("\n") or not all(lines) or re.search("[\0-\t\v-\x1f]", note):
        raise BadNote("it is not a signed note")
    try:
        return f"{text}\n", [(line[1], b64decode(line[2], validate=True)) for line in lines if line]
    except ValueError:
        raise BadNote("a signature in it is not base64") from None


class Checkpoint(Struct, frozen=True):
    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(rf"(.+)\n(0|[1-9][0-9]{{0,17}})\n({_HASH})\n", text)
        if not found:
            raise BadNote("it is not a checkpoint")
        return cls(found[1], int(found[2]), b64decode(found[3]))

    def __str__(self) -> str:
        return f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n"

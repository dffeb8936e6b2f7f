"""The secret behind MACs and digests."""

import os
from hashlib import blake2b

from gatepost.model.errors import StoreError
from gatepost.store.folder import KEY, create_once, prepare

KEY_BYTES = 32


class Key:
    """Keyed BLAKE2b-256 (RFC 7693), personalised for each use so that no result can stand in for another.

    Digests are keyed with `shared`, which a server gives to its agents. No MAC can be made from that.
    """

    __slots__ = ("_digest", "_mac", "id", "secret", "shared")

    def __init__(self, secret: bytes, shared: bytes | None = None) -> None:
        self.secret = secret
        self.shared = shared or blake2b(key=secret, digest_size=32, person=b"gatepost shared").digest()
        self._mac = blake2b(key=secret, digest_size=32, person=b"gatepost mac")
        self._digest = blake2b(key=self.shared, digest_size=32, person=b"gatepost digest")
        self.id = blake2b(key=self.shared, digest_size=4, person=b"gatepost key id").hexdigest()

    def mac(self, data: bytes) -> bytes:
        state = self._mac.copy()
        state.update(data)
        return state.digest()

    def digest(self, data: bytes) -> bytes:
        state = self._digest.copy()
        state.update(data)
        return state.digest()

    def digest_of(self, *texts: str) -> bytes:
        """A short digest that stands for these texts, whatever characters they hold."""
        return self.digest(ascii(texts).encode())[:16]


def load_key(folder: str, candidate: Key) -> Key:
    """The key in the state folder. If there is none yet, `candidate` becomes it."""
    path = os.path.join(folder, KEY)
    try:
        prepare(folder)
        create_once(path, candidate.secret, durable=True)
        with open(path, "rb") as file:
            secret = file.read(KEY_BYTES + 1)
    except (OSError, ValueError) as error:
        raise StoreError(f"the state folder cannot be used ({error}): set GATEPOST_HOME to a writable one") from error
    if len(secret) != KEY_BYTES:
        raise StoreError(f"{path} is damaged: restore it, or set GATEPOST_HOME to another folder")
    return Key(secret)

"""The secret behind MACs and digests."""

from hashlib import blake2b

from gatepost.store.keys import KeyRing

RECORD_KEY = "record"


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


def load_key(keys: KeyRing, candidate: Key) -> Key:
    """The store's key. If there is none yet, `candidate` becomes it."""
    return Key(keys.ensure_random(RECORD_KEY, candidate.secret))

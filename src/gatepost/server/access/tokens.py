"""Random secrets, and what the store keeps of them."""

import time
from hashlib import sha256


def digest_of(*parts: str) -> str:
    """A fast hash is enough for secrets that are random."""
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()


def now() -> int:
    return time.time_ns() // 1000

"""Random secrets, and what the store keeps of them."""

from hashlib import sha256


def digest_of(*parts: str) -> str:
    """A fast hash is enough for secrets that are random."""
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()

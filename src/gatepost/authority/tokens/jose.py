"""All that tokens take from the `tokens` extra. Import it on first use, so that their names load without it."""

from functools import cache

from gatepost.model.extras import needs

with needs("tokens", "A signed token"):
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key
    from joserfc.jwk import OKPKey
    from joserfc.jws import JWSRegistry, serialize_compact
    from joserfc.util import json_b64encode, urlsafe_b64decode

__all__ = [
    "ALGORITHM",
    "Ed25519PrivateKey",
    "OKPKey",
    "encoded_header",
    "key_in",
    "signed",
    "urlsafe_b64decode",
]

ALGORITHM = "Ed25519"
_REGISTRY = JWSRegistry(algorithms=[ALGORITHM])


def key_in(pem: str) -> Ed25519PrivateKey | None:
    try:
        key = load_pem_private_key(pem.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    return key if isinstance(key, Ed25519PrivateKey) else None


def signed(kind: str, payload: bytes, key: OKPKey) -> str:
    return serialize_compact(_header(kind), payload, key, registry=_REGISTRY)


@cache
def encoded_header(kind: str) -> str:
    return json_b64encode(_header(kind)).decode() + "."


def _header(kind: str) -> dict[str, str]:
    return {"alg": ALGORITHM, "typ": f"gatepost-{kind}-v1"}

"""The four kinds of signed part. Each is a compact JWS with one fixed header. Times are in microseconds."""

from collections.abc import Callable
from hashlib import sha256
from typing import Annotated, ClassVar, TypeVar

from msgspec import DecodeError, Meta, Struct, json
from nacl.exceptions import CryptoError
from nacl.signing import VerifyKey

from gatepost.authority.chain import Link
from gatepost.authority.terms import Terms
from gatepost.authority.tokens.keys import SigningKey, is_public_key
from gatepost.model.durations import SECOND
from gatepost.model.errors import AuthorityError
from gatepost.store.grants import NEVER

SEPARATOR = "~"
MAX_TOKEN_CHARACTERS = 64 * 1024
CLOCK_SKEW = 30 * SECOND
"""How far ahead of ours another machine's clock may be."""

Time = Annotated[int, Meta(ge=0, le=NEVER)]


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    kind: ClassVar[str]


class Issued(Part, frozen=True):
    """The links that the issuer holds, under its one signature."""

    kind: ClassVar[str] = "grant"
    issuer: str
    holder: str
    expires: Time
    links: Annotated[tuple[Link, ...], Meta(min_length=1)]


class Narrowed(Part, frozen=True):
    """One more link, signed by the holder before it."""

    kind: ClassVar[str] = "narrowing"
    after: str
    holder: str
    expires: Time
    name: str
    terms: Terms


class Proof(Part, frozen=True):
    """That the holder presented the token to this audience at this time."""

    kind: ClassVar[str] = "proof"
    token: str
    audience: str
    time: Time
    nonce: str


class Status(Part, frozen=True):
    """The issuer's word on a token. `ended` is a reason code, or empty while the token stands."""

    kind: ClassVar[str] = "status"
    token: str
    ended: Annotated[str, Meta(pattern=r"\A[a-z_]{0,40}\Z")]
    time: Time
    expires: Time


P = TypeVar("P", bound=Part)


def sign(part: Part, key: SigningKey) -> str:
    from gatepost.authority.tokens import jose

    if not isinstance(key, SigningKey):
        raise AuthorityError("bad_key", "Expected a SigningKey.")
    return jose.signed(part.kind, json.encode(part), key.jwk)


def opened(text: str, kind: type[P], signer: Callable[[P], str]) -> P:
    """The part, if the key that `signer` gives for it signed it. Raises `AuthorityError`."""
    from gatepost.authority.tokens import jose

    # With the header compared as bytes, a token has no say in how it is checked.
    if not text.startswith(jose.encoded_header(kind.kind)):
        raise malformed(f"expected a {kind.kind} of version 1, signed with {jose.ALGORITHM}")
    try:
        header, payload, signature = text.encode("ascii").split(b".")
        part, proof = json.decode(jose.urlsafe_b64decode(payload), type=kind), jose.urlsafe_b64decode(signature)
    except (DecodeError, ValueError, ArithmeticError):
        raise malformed(f"its {kind.kind} cannot be read") from None
    # libsodium takes half the time of joserfc's check, and also refuses the weak keys that anyone can sign for.
    key = VerifyKey(jose.urlsafe_b64decode(named_key(signer(part)).encode()))
    try:
        key.verify(b"%b.%b" % (header, payload), proof)
    except CryptoError:
        raise AuthorityError("bad_signature", f"The {kind.kind} was altered, or signed with the wrong key.") from None
    return part


def digest(text: str) -> str:
    """Stands for a part, or for a token that ends in it. The signature is left out: a signer can make many."""
    return sha256(text.rpartition(SEPARATOR)[2].rpartition(".")[0].encode()).hexdigest()


def named_key(key: str) -> str:
    if not is_public_key(key):
        raise malformed("it names something that is not a public key")
    return key


def within_limit(text: object, most: int = MAX_TOKEN_CHARACTERS) -> str:
    if not isinstance(text, str):
        raise malformed(f"expected text, got {type(text).__name__}")
    if len(text) > most:
        raise AuthorityError("token_too_large", f"A token may have {MAX_TOKEN_CHARACTERS} characters, and no more.")
    return text


def malformed(problem: str) -> AuthorityError:
    return AuthorityError("token_malformed", f"This is not a valid token: {problem}.")

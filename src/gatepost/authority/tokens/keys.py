"""Ed25519 keys. A public key is text: its 32 bytes in base64url, as the `x` of a JWK."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gatepost.model.errors import AuthorityError
from gatepost.model.text import decoded
from gatepost.store.folder import create_once
from gatepost.store.keys import KeyRing

if TYPE_CHECKING:
    from gatepost.authority.tokens.jose import Ed25519PrivateKey

# The last character holds two spare bits. With those zero, a key has one spelling.
is_public_key = re.compile(r"[A-Za-z0-9_-]{42}[AEIMQUYcgkosw048]").fullmatch


class SigningKey:
    """The private key of a holder or an issuer. Others need only `public`."""

    def __init__(self, key: "Ed25519PrivateKey") -> None:
        from gatepost.authority.tokens import jose

        if not isinstance(key, jose.Ed25519PrivateKey):
            raise AuthorityError("bad_key", "Expected an Ed25519 private key.")
        self.jwk = jose.OKPKey.import_key(key)
        self.public = str(self.jwk.as_dict(private=False)["x"])

    @classmethod
    def generate(cls) -> Self:
        from gatepost.authority.tokens import jose

        return cls(jose.Ed25519PrivateKey.generate())

    @classmethod
    def load_or_create(cls, path: str | os.PathLike[str]) -> Self:
        """The key in a PEM file. If there is no such file, a new key is saved there for its owner alone."""
        path = os.path.abspath(os.path.expanduser(path))
        try:
            create_once(path, cls.generate().jwk.as_pem(private=True), durable=True)
            return cls._from_pem(Path(path).read_bytes(), path)
        except OSError as error:
            raise AuthorityError("bad_key", f"{path} cannot be used: {error.strerror}.") from None

    @classmethod
    def of_store(cls, keys: KeyRing) -> Self:
        """The key with which a gate signs its tokens."""
        return cls._from_pem(keys.ensure("token", cls.generate().jwk.as_pem(private=True)), keys.place("token"))

    @classmethod
    def _from_pem(cls, pem: bytes, place: str) -> Self:
        from gatepost.authority.tokens import jose

        if (key := jose.key_in(decoded(pem, "replace"))) is None:
            raise AuthorityError("bad_key", f"{place} does not hold an unencrypted Ed25519 private key in PEM form.")
        return cls(key)

    def __repr__(self) -> str:
        return f"<SigningKey for {self.public}>"


def public_key(text: object) -> str:
    """A public key as a person passes it. The error never repeats it, since it may be a private one."""
    if not isinstance(text, str) or not is_public_key(key := trimmed(text)):
        raise AuthorityError("bad_key", "Expected a public key: the 43 characters of SigningKey.public.")
    return key


def trimmed(text: str) -> str:
    """Without what an editor puts around the one line of a file."""
    return text.strip("\ufeff \t\r\n")

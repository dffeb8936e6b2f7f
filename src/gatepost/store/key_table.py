"""The keys of a store that has no folder, so that its replicas need hold nothing."""

import logging
import os
from functools import lru_cache

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.secret import Aead

from gatepost.model.errors import StoreError
from gatepost.store.database import Database
from gatepost.store.keys import KeyRing

VARIABLE = "GATEPOST_SERVER_SECRET"
SHORTEST_SECRET = 16

_INSERT = "INSERT INTO key_ring (name, salt, body) VALUES (?, ?, ?) ON CONFLICT (name) DO"


class KeyTable(KeyRing):
    """With the server's secret, every key is encrypted and bound to its name. Without, none is, and `salt` is empty."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._secret = os.fsencode(os.environ.get(VARIABLE, "").strip("\ufeff \t\r\n"))
        if 0 < len(self._secret) < SHORTEST_SECRET:
            raise StoreError(f"{VARIABLE} needs at least {SHORTEST_SECRET} characters: try `openssl rand -hex 32`")
        if self._secret and not self._salt():
            self._encrypt_all()

    def get(self, name: str) -> bytes | None:
        rows = self._database.query("SELECT salt, body FROM key_ring WHERE name = ?", (name,))
        return self._opened(name, *rows[0]) if rows else None

    def ensure(self, name: str, candidate: bytes) -> bytes:
        while (key := self.get(name)) is None:
            self._database.execute(f"{_INSERT} NOTHING", self._row(name, candidate, self._salt()))
        return key

    def replace(self, name: str, key: bytes) -> None:
        statement = f"{_INSERT} UPDATE SET salt = excluded.salt, body = excluded.body"
        self._database.execute(statement, self._row(name, key, self._salt()))

    def remove(self, name: str) -> None:
        self._database.execute("DELETE FROM key_ring WHERE name = ?", (name,))

    def place(self, name: str) -> str:
        return f"the key {name!r} in {self._database.name}"

    def _encrypt_all(self) -> None:
        """Only while none is encrypted. A plain key among encrypted ones was put there by someone else."""
        with self._database.transaction():
            plain = [] if self._salt() else self._database.query("SELECT name, body FROM key_ring")
            for name, key in plain:
                self.replace(name, key)
        if plain:
            said = "gatepost: the keys in %s were not encrypted, and now are; earlier backups still hold them"
            logging.getLogger("gatepost").warning(said, self._database.name)

    def _salt(self) -> bytes:
        """That of the encrypted keys, if there are any, once our secret is known to open them."""
        rows = self._database.query("SELECT name, salt, body FROM key_ring WHERE salt <> ? LIMIT 1", (b"",))
        if not rows:
            return b""
        self._opened(*rows[0])
        return bytes(rows[0][1])

    def _row(self, name: str, key: bytes, salt: bytes) -> tuple[str, bytes, bytes]:
        if not self._secret:
            return name, b"", key
        salt = salt or os.urandom(argon2id.SALTBYTES)
        return name, salt, bytes(_cipher(self._secret, salt).encrypt(key, name.encode()))

    def _opened(self, name: str, salt: bytes, body: bytes) -> bytes:
        if salt and not self._secret:
            raise StoreError(f"the keys in {self._database.name} are encrypted: set {VARIABLE} as the server has it")
        if self._secret and not salt:
            raise StoreError(f"{self.place(name)} is not encrypted: it was put there without {VARIABLE}")
        if not salt:
            return body
        try:
            return _cipher(self._secret, salt).decrypt(body, name.encode())
        except CryptoError:
            raise StoreError(f"{VARIABLE} does not open {self.place(name)}: it is wrong, or the key changed") from None


@lru_cache(8)
def _cipher(secret: bytes, salt: bytes) -> Aead:
    return Aead(argon2id.kdf(Aead.KEY_SIZE, secret, salt, opslimit=2, memlimit=64 * 2**20))

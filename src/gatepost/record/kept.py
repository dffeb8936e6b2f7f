"""Values kept apart from an entry, which commits to them by digest and so outlives them."""

import os
from hashlib import sha256
from typing import Any

from msgspec import Struct, json

from gatepost.model.durations import SECOND
from gatepost.model.errors import StoreError
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.store.store import Store

DEFAULT_SECONDS = 365 * 24 * 3600


class ValuesChanged(StoreError):
    """They are not those that their entry commits to."""


class Kept(Struct, frozen=True, gc=False):
    """`body` is a JSON object of `values` and a random `salt`, without which the digest could be guessed at."""

    body: bytes
    expires: int

    @property
    def digest(self) -> str:
        return sha256(self.body).hexdigest()


def keep(key: Key, values: dict[str, object], length: int = DEFAULT_SECONDS * SECOND) -> Kept:
    """A copy of `values` as they are now, without secrets or personal data, to be kept for `length`."""
    from gatepost.record.scrub import scrubbed

    return keep_as_they_are(scrubbed(key, values), length)


def keep_as_they_are(values: object, length: int) -> Kept:
    """For values that have been scrubbed already."""
    return Kept(json.encode({"salt": os.urandom(16).hex(), "values": values}), now() + length)


def kept_values(store: Store, entry_id: str, digest: str) -> dict[str, Any] | None:
    """What was kept for an entry, or `None` if it has expired or was erased. Raises if it has been changed."""
    return checked_values(entry_id, digest, store.kept.get(entry_id, now()) if digest else None)


def checked_values(entry_id: str, digest: str, body: bytes | None) -> dict[str, Any] | None:
    if body is None:
        return None
    if not isinstance(body, bytes) or sha256(body).hexdigest() != digest:
        raise ValuesChanged(f"the values kept for entry {entry_id} have been changed; run `gatepost verify`")
    values: dict[str, Any] = json.decode(body)["values"]
    return values

"""Hashing and checking passwords, with Argon2id."""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar
from unicodedata import normalize

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from gatepost.server.errors import Refusal

SHORTEST, LONGEST = 12, 1024

T = TypeVar("T")

_hasher = PasswordHasher()
_hashing = ThreadPoolExecutor(2, "gatepost-password")


def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Refusal(400, "bad_request", f"a password has {SHORTEST} to {LONGEST:,} characters")
    return _hasher.hash(normalize("NFKC", password))


def matches(stored: str | None, password: str) -> bool:
    """It takes as long when there is no such account."""
    try:
        return _hasher.verify(stored or _of_nobody(), normalize("NFKC", password[: LONGEST + 1]))
    except VerificationError:
        return False


async def aside(work: Callable[[], T]) -> T:
    """A hash takes 64 MB, so few run at once, and none on the threads that agents need."""
    return await asyncio.get_running_loop().run_in_executor(_hashing, work)


async def hashed_aside(password: str) -> str:
    return await aside(lambda: hashed(password))


@cache
def _of_nobody() -> str:
    return hashed(secrets.token_hex())

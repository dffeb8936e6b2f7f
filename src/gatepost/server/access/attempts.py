"""Checking a password, within limits that all replicas share.

A browser that has signed in to an account gets a cookie, and with it an allowance of its own. So strangers who use up
the allowance of a name, or of an address, do not shut its owner out (OWASP's "device cookies").
"""

import hmac
import secrets

from gatepost.model.durations import SECOND
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.record.entry import now
from gatepost.record.recorder import Recorder
from gatepost.server.access import passwords
from gatepost.server.access.names import folded, is_local
from gatepost.server.access.tokens import digest_of
from gatepost.server.errors import TooMany
from gatepost.server.service import Service
from gatepost.store.accounts import Account, Accounts, SignInAttempts

WINDOW_SECONDS = 15 * 60
FOR_DEVICE = FOR_NAME_AT_ADDRESS = 10
FOR_NAME = FOR_ADDRESS = 50


async def checked(service: Service, name: str, password: str, sender: str, device: str) -> Account | None:
    """The account, if that is its password. An attempt counts before it is checked, so that a burst gains nothing."""
    attempt = secrets.token_hex(8)
    account = await service.run(lambda recorder: _count(recorder, attempt, folded(name), sender, device))
    if not await passwords.aside(lambda: passwords.matches(account.password if account else None, password)):
        return None
    await service.run(lambda recorder: _forget(recorder, attempt))
    return account


def device_mark(account: Account, nonce: str) -> str:
    """The password's salted hash is its key, so a new password voids it."""
    proof = hmac.digest(str(account.password).encode(), f"{account.name} {nonce}".encode(), "sha256")
    return f"{nonce}.{proof.hex()}"


def _count(recorder: Recorder, attempt: str, name: str, sender: str, device: str) -> Account | None:
    start = now() - WINDOW_SECONDS * SECOND
    with recorder.changing(durable=False) as store:
        account = Accounts(store.database).find(name) if is_local(name) else None
        if account and hmac.compare_digest(device.encode(), device_mark(account, device.partition(".")[0]).encode()):
            limits = {("device", device): FOR_DEVICE}
        else:
            limits = {
                ("name", name): FOR_NAME,
                ("address", sender): FOR_ADDRESS,
                (f"name at {sender}", name): FOR_NAME_AT_ADDRESS,
            }
        attempts = SignInAttempts(store.database)
        attempts.keep_between(start, now() + MAX_CLOCK_SKEW)
        for parts, most in limits.items():
            source = recorder.key.digest_of(digest_of(*parts)).hex()  # People do type a password as their name.
            if len(earlier := attempts.since(source, start)) >= most:
                raise TooMany("attempts to sign in", (earlier[-most] - start) / SECOND)
            attempts.add(source, attempt, now())
    return account


def _forget(recorder: Recorder, attempt: str) -> None:
    with recorder.changing(durable=False) as store:
        SignInAttempts(store.database).forget(attempt)

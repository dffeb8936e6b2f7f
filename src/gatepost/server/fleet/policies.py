"""The policy that a server holds: its versions, who made them, and the one in force."""

import os
import time
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gatepost.gate.remote.charter import Charter
from gatepost.model.errors import OversightError, PolicyError
from gatepost.model.limits import LEASE_SECONDS
from gatepost.model.mistakes import at
from gatepost.model.text import decoded
from gatepost.oversight.people import person
from gatepost.oversight.webhook import Webhook
from gatepost.policy.policy import FILE_NAME
from gatepost.record import scribe
from gatepost.record.entry import now
from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.record.scrub import scrubbed_text
from gatepost.record.settle import append
from gatepost.server.logs import log
from gatepost.store.policies import Policies, Version
from gatepost.store.store import Store

__all__ = ["Edition", "Version", "change", "current", "in_force", "read_file", "take_from_file", "versions"]

MAX_POLICY_CHARACTERS = 512 * 1024
MOST_VERSIONS_LISTED = 200

_NONE_YET = Version(0, "", "", 0, "")
_FILE = "the policy file"
"""No account or key can have this name, which holds spaces."""
_FOUND = "Found in the working folder"


class PolicyText(NamedTuple):
    path: str
    text: str
    is_named: bool


class Edition:
    """A version of the policy, ready to judge with under one record key. Raises `PolicyError`."""

    def __init__(self, version: Version, key: Key) -> None:
        self.version, self.key = version, key
        self.charter = Charter(version.text)
        self.tag = key.digest_of(str(version.number), version.text).hex()
        self.webhook = _webhook(self.charter)


def versions(store: Store) -> list[Version]:
    """Newest first."""
    return Policies(store.database).newest(MOST_VERSIONS_LISTED)


def current(store: Store) -> Version:
    return next(iter(Policies(store.database).newest(1)), _NONE_YET)


def in_force(recorder: Recorder) -> Edition:
    with recorder.reading() as store:
        return _edition(current(store), recorder.key.secret)


def change(recorder: Recorder, text: str, by: str, why: str, replaces: int | None = None) -> Version:
    """It binds the next call anywhere. `replaces` is the version that was edited, lest another's change be lost."""
    text = _checked(text)
    with recorder.changing() as store:
        latest = current(store)
        if replaces not in (None, latest.number):
            raise OversightError(
                f"{latest.by} has changed the policy meanwhile; start again from version {latest.number}"
            )
        if text == latest.text:
            return latest
        version = _add(store, recorder.key, text, person(by), why)
    time.sleep(2 * LEASE_SECONDS)  # A replica's lease, and then an agent's.
    return version


def read_file(named: str | None) -> PolicyText | None:
    """The file that is named, or else `$GATEPOST_POLICY` or `gatepost.toml`. Raises `PolicyError`."""
    named = named or os.environ.get("GATEPOST_POLICY")
    path = named or (FILE_NAME if os.path.lexists(FILE_NAME) else None)
    if path in (None, os.devnull):
        return None
    with at(path):
        try:
            return PolicyText(path, _checked(decoded(Path(path).expanduser().read_bytes())), bool(named))
        except (OSError, UnicodeError) as error:
            raise PolicyError(f"cannot be read: {getattr(error, 'strerror', 'save it as UTF-8')}") from None


def take_from_file(recorder: Recorder, file: PolicyText) -> None:
    """Only if the file has changed, so that a restart does not undo what an admin has done since.

    A file that nobody named may be some project's, so it never displaces a policy that someone chose.
    """
    with recorder.changing() as store:
        earlier, latest = Policies(store.database).newest_by(_FILE), current(store)
        if earlier is not None and earlier.text == file.text:
            return
        if not file.is_named and latest.number and (latest.by, latest.why) != (_FILE, _FOUND):
            advice = f"version {latest.number} stays in force; to replace it with this file, give --policy"
            log.warning("policy_not_taken", extra={"fields": {"file": file.path, "message": advice}})
            return
        version = _add(store, recorder.key, file.text, _FILE, "" if file.is_named else _FOUND)
    log.info("policy_taken", extra={"fields": {"file": file.path, "version": version.number}})


def _add(store: Store, key: Key, text: str, by: str, why: str) -> Version:
    version = Version(current(store).number + 1, by, scrubbed_text(key, why), now(), text)
    Policies(store.database).add(version)
    subject = f"policy {version.number} {sha256(text.encode()).hexdigest()}"
    append(store, key, scribe.changed(key, "policy_changed", subject, "", by, why=why))
    return version


def _checked(text: str) -> str:
    if len(text) > MAX_POLICY_CHARACTERS:
        raise PolicyError(f"a policy may have at most {MAX_POLICY_CHARACTERS:,} characters")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace").decode()
    _webhook(Charter(text))
    return text


def _webhook(charter: Charter) -> Webhook | None:
    table = charter.policy.reviews.webhook
    with at("reviews.webhook"):
        return Webhook(table) if table else None


@lru_cache(maxsize=8)
def _edition(version: Version, secret: bytes) -> Edition:
    return Edition(version, Key(secret))

"""The state folder. It and everything in it are for their owner alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

DATABASE, KEY, WAITING, SESSIONS, HALTS = "gatepost.db", "record.key", "waiting", "sessions", "halts.json"
TOKEN_KEY, SECRET = "token.key", "secret-"
VETTING, DRAFT = "vetting", ".draft-"
HOOKS, TRUSTED, SERVERS = "hooks", "trusted", "servers"
SIGNING, PRESENT = "signing-", "present"
KEY_FILES = (KEY, SIGNING, TOKEN_KEY, SECRET)
"""How their names start."""

_OURS = (DATABASE, *KEY_FILES, WAITING, SESSIONS, HALTS, VETTING, PRESENT, DRAFT, HOOKS, TRUSTED, SERVERS)


def state_folder() -> str:
    """`$GATEPOST_HOME`, or else the platform's folder for an application's state."""
    if chosen := os.environ.get("GATEPOST_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    from platformdirs import user_state_dir

    return user_state_dir("gatepost")


def prepare(folder: str) -> None:
    """Make the state folder. One that exists is closed to others, unless it also holds files that are not ours."""
    os.makedirs(folder, 0o700, exist_ok=True)
    status = os.stat(folder)
    is_open = status.st_mode & 0o077 and status.st_uid == os.geteuid()
    if is_open and all(name.startswith(_OURS) for name in os.listdir(folder)):
        with suppress(OSError):
            os.chmod(folder, status.st_mode & 0o700)


def private(path: str, flags: int) -> int:
    """An `opener` for `open`, which creates the file and its folder for the owner alone."""
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        return os.open(path, flags, 0o600)


def create_once(path: str, content: bytes, *, durable: bool = False) -> None:
    """Create a file unless it exists. Nobody sees it half written, and of several racing processes one wins."""
    if not os.path.exists(path):
        with suppress(FileExistsError), drafting(path, durable=durable) as file:
            file.write(content)


def replace_file(path: str, content: bytes) -> None:
    """Nobody sees it half written."""
    with drafting(path, replace=True) as file:
        file.write(content)


@contextmanager
def drafting(path: str, *, durable: bool = True, replace: bool = False) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all. Without `replace`, one that exists is a `FileExistsError`."""
    folder = os.path.dirname(path) or "."
    draft = os.path.join(folder, DRAFT + os.urandom(8).hex())
    try:
        with open(draft, "xb", opener=private) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    finally:
        with suppress(OSError):
            os.unlink(draft)
    if durable:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

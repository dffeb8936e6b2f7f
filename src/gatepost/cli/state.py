"""The store, for commands that need no policy: the one at `$GATEPOST_DATABASE_URL`, or else the state folder's."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from gatepost.gate.remote.address import URL, Address, server_from_environment
from gatepost.model.errors import GatepostError
from gatepost.record import location
from gatepost.record.recorder import Recorder
from gatepost.store.folder import KEY, state_folder


def folder_is_used() -> bool:
    """Looking creates nothing, and a folder that cannot be looked into is an error."""
    try:
        return any(name == KEY or name.startswith("gatepost.") for name in os.listdir(state_folder()))
    except FileNotFoundError:
        return False


def server() -> Address | None:
    """The server through which commands reach the store. `$GATEPOST_DATABASE_URL` wins over `$GATEPOST_URL`."""
    return None if location.database_url() else server_from_environment()


def names_a_server() -> bool:
    return bool(os.environ.get(URL, "").strip()) and not location.database_url()


def refuse_a_server(command: str) -> None:
    """For a command that a server has no route for, and that must not quietly use another store."""
    if names_a_server():
        raise GatepostError(
            f"`gatepost {command}` works on the store itself, and {URL} names a server: set GATEPOST_DATABASE_URL to "
            f"its database, or run this where its store is, with {URL} unset"
        )


def shown_place() -> str:
    """How messages refer to the server, or else the store."""
    return address.url if (address := server()) else place()


def place() -> str:
    """How messages refer to the store."""
    return location.place(Recorder(state_folder(), location.database_url()))


def opened() -> closing[Recorder]:
    """It is made if it is not there."""
    return closing(location.operators_recorder())


@contextmanager
def if_any() -> Iterator[Recorder | None]:
    with opened() as recorder:
        is_used = not location.what_is_missing(recorder) if recorder.database_url else folder_is_used()
        yield recorder if is_used else None


@contextmanager
def existing(wanted: str) -> Iterator[Recorder]:
    with if_any() as recorder:
        if recorder is None:
            setting = "GATEPOST_DATABASE_URL the server's" if location.database_url() else "GATEPOST_HOME the agent's"
            raise GatepostError(f"there is no {wanted}: no gate has used {place()}; is {setting}?")
        yield recorder

"""The agents that are halted."""

import os
from contextlib import suppress

from msgspec import DecodeError, Struct, json
from msgspec.structs import astuple

from gatepost.store.database import Table
from gatepost.store.folder import HALTS, replace_file


class Halt(Struct, frozen=True, gc=False):
    """`agent` is a name in lower case, or `*` for every agent."""

    agent: str
    by: str
    why: str
    time: int


class Halts(Table):
    def all(self) -> list[Halt]:
        return [Halt(*row) for row in self._query("SELECT agent, who, why, time FROM halts")]

    def add(self, halt: Halt) -> bool:
        statement = "INSERT INTO halts (agent, who, why, time) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
        return bool(self._execute(statement, astuple(halt)))

    def remove(self, agent: str) -> None:
        self._execute("DELETE FROM halts WHERE agent = ?", (agent,))


def last_known(folder: str) -> list[Halt]:
    """The halts, for when the store cannot be asked."""
    with suppress(OSError, ValueError, DecodeError), open(os.path.join(folder, HALTS), "rb") as file:
        return json.decode(file.read(), type=list[Halt])
    return []


def remember(folder: str, halts: list[Halt]) -> None:
    with suppress(OSError):
        replace_file(os.path.join(folder, HALTS), json.encode(halts))

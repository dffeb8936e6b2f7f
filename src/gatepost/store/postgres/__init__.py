"""The engine of a fleet: one PostgreSQL database that many replicas share.

Invariants:
- Every write happens under one advisory lock, so writers are serial, as they are on SQLite.
- A commit is durable.
- No message holds the password.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gatepost.model.errors import StoreError

if TYPE_CHECKING:
    from gatepost.store.postgres.engine import Postgres


def connect(url: str) -> "Postgres":
    with _needing_the_driver():
        from gatepost.store.postgres.engine import Postgres
    return Postgres(url)


def name_of(url: str) -> str:
    """How messages refer to a database."""
    with _needing_the_driver():
        from gatepost.store.postgres.address import Address
    return Address(url).name


@contextmanager
def _needing_the_driver() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        from gatepost.model.extras import advice

        raise StoreError(advice("postgres", "PostgreSQL")) from error

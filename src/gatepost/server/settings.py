"""How one replica is set up."""

from msgspec import Struct


class Settings(Struct, frozen=True, kw_only=True):
    state_dir: str
    database: str | None = None
    """The URL of a PostgreSQL database. Without one, the store is the SQLite file in `state_dir`."""

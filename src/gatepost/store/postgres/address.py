"""Reading a database's URL."""

import re

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from gatepost.model.errors import StoreError

_DEFAULTS = {
    "application_name": "gatepost",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
    "target_session_attrs": "read-write",
}

_SETTINGS = (
    "lock_timeout=5s",
    "statement_timeout=30s",
    "idle_in_transaction_session_timeout=10s",  # A frozen replica loses the writers' lock.
    # Every query is written for an index. A plan to scan, made while a table was small, would outlast its growth.
    "enable_seqscan=off",
    "jit=off",
)


class Address:
    """`name` is for messages, and `conninfo` for libpq. What the URL sets wins over our defaults."""

    def __init__(self, url: str) -> None:
        given = _parts(url.strip("\ufeff \t\r\n"))
        port = f":{given['port']}" if "port" in given else ""
        self.name = f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"
        options = " ".join([*(f"-c {setting}" for setting in _SETTINGS), given.get("options", "")])
        self.conninfo = make_conninfo("", **{**_DEFAULTS, **given, "options": options, "client_encoding": "UTF8"})


def _parts(url: str) -> dict[str, str]:
    """libpq's errors quote the URL, and it reads the rest of a password with a bare @ or / as the host or database."""
    try:
        parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        parts = None
    if (
        parts is None
        or not url.startswith(("postgresql://", "postgres://"))
        or "@" in parts.get("host", "") + parts.get("dbname", "")
        or not re.fullmatch("[0-9,]*", parts.get("port", ""))
    ):
        raise StoreError(
            "the database's URL cannot be read: expected postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "with any @, / or % in the password written as %40, %2F or %25"
        )
    return parts

"""An embedded store that has moved. Triggers refuse every write, also from processes that have it open."""

from gatepost.store.database import Database
from gatepost.store.sqlite import SQLite

_EVENTS = ("INSERT", "UPDATE", "DELETE")


def moved_to(database: Database) -> str:
    """The name of the database that took its place, if one has."""
    return str(database.query("SELECT target FROM moved")[0][0]) if database.has_table("moved") else ""


def notice(target: str) -> str:
    return (
        f"this store has moved to {target}: set GATEPOST_URL for agents and GATEPOST_DATABASE_URL for commands, "
        "and run `gatepost store move` again to deliver the entries that wait here"
    )


def freeze(database: SQLite, target: str) -> None:
    said = notice(target).replace("'", "''")
    with database.durable_transaction():
        for table in data_tables(database):
            for event in _EVENTS:
                trigger = f"moved_{table}_{event} BEFORE {event} ON {table}"
                database.execute(f"CREATE TRIGGER {trigger} BEGIN SELECT RAISE(ABORT, '{said}'); END")
        database.execute("CREATE TABLE moved (target TEXT NOT NULL)")
        database.execute("INSERT INTO moved (target) VALUES (?)", (target,))


def thaw(database: SQLite) -> None:
    with database.durable_transaction():
        for table in data_tables(database):
            for event in _EVENTS:
                database.execute(f"DROP TRIGGER moved_{table}_{event}")
        database.execute("DROP TABLE moved")


def data_tables(database: SQLite) -> list[str]:
    """In the order that they were made, so that each comes after those that it refers to."""
    rows = database.query("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid")
    return [name for (name,) in rows if name not in ("migrations", "moved") and not name.startswith("sqlite_")]

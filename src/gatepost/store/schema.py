"""The tables, as migrations that every engine runs. A released migration never changes: add another."""

from gatepost.model.errors import StoreError
from gatepost.store.database import Database
from gatepost.store.migrations import access, catalog, gate, policies, review_history

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    gate.STATEMENTS,
    (*access.STATEMENTS, *policies.STATEMENTS, *catalog.STATEMENTS),
    review_history.STATEMENTS,
)


def migrate(database: Database) -> None:
    """Bring the schema up to date. Any number of processes may do so at once."""
    if _version(database) == len(MIGRATIONS):
        return
    with database.transaction():
        database.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)")
        for done in range(_version(database), len(MIGRATIONS)):
            for statement in MIGRATIONS[done]:
                database.define(statement)
            database.execute("INSERT INTO migrations (version) VALUES (?)", (done + 1,))


def _version(database: Database) -> int:
    if not database.has_table("migrations"):
        return 0
    version: int = database.query("SELECT COALESCE(MAX(version), 0) FROM migrations")[0][0]
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{database.name} has schema version {version}, and this Gatepost knows only up to {len(MIGRATIONS)}: "
            "upgrade Gatepost, or set GATEPOST_HOME to another folder"
        )
    return version

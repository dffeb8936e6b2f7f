"""The commands that look after the store."""

from cyclopts import App

from gatepost.cli.root import JsonOption, app

store_app = App(name="store", help="Look after the store.")
app.command(store_app)


@store_app.command
def move(url: str, /, *, json: JsonOption = False) -> int:
    """Move the embedded store, with its record and keys, into an empty PostgreSQL database.

    Parameters
    ----------
    url
        The database: postgresql://USER@HOST/NAME. The password may be in PGPASSWORD or ~/.pgpass.
    """
    from gatepost.cli.moving import move_store

    return move_store(url, json)

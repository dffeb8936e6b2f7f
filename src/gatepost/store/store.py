"""All the tables of one gate."""

from gatepost.store.calls import OpenCalls
from gatepost.store.database import Database
from gatepost.store.entries import Entries
from gatepost.store.grants import Grants
from gatepost.store.halts import Halts
from gatepost.store.kept import KeptValues
from gatepost.store.kept_batches import KeptBatches
from gatepost.store.keys import KeyFiles, KeyRing
from gatepost.store.meters import Marks, Meters, Ticks
from gatepost.store.pins import Pins
from gatepost.store.reviews import Reviews
from gatepost.store.schema import migrate
from gatepost.store.seals import Seals


class Store:
    """Group calls with `database.transaction()`. `folder` holds the files beside an embedded store."""

    def __init__(self, database: Database, folder: str | None = None) -> None:
        migrate(database)
        self.database = database
        self.folder = folder
        self.keys = _key_table(database) if folder is None else KeyFiles(folder)
        self.entries = Entries(database)
        self.kept = KeptValues(database)
        self.kept_batches = KeptBatches(database)
        self.seals = Seals(database)
        self.open_calls = OpenCalls(database)
        self.grants = Grants(database, folder)
        self.meters = Meters(database)
        self.ticks = Ticks(database)
        self.marks = Marks(database)
        self.halts = Halts(database)
        self.reviews = Reviews(database)
        self.pins = Pins(database)


def _key_table(database: Database) -> KeyRing:
    from gatepost.store.key_table import KeyTable  # It loads the ciphers, which a hook has no time for.

    return KeyTable(database)

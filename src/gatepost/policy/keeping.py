"""`[record]`: which values are kept beside the record, and for how long."""

from msgspec import Struct

from gatepost.model.durations import Duration, microseconds
from gatepost.model.mistakes import at, one_of
from gatepost.model.patterns import Patterns, listed
from gatepost.record.kept import DEFAULT_SECONDS

KEPT_CALLS = ("reviews", "stopped", "all")


class RecordTable(Struct, frozen=True, omit_defaults=True):
    keep: str = "reviews"
    """Whose arguments are kept: calls that open a review, all stopped calls, or all calls."""
    keep_fields: Patterns = []
    """Fields to keep of every other call."""
    keep_for: Duration = DEFAULT_SECONDS
    """When kept values expire."""


class Keeping:
    def __init__(self, table: RecordTable) -> None:
        with at("keep"):
            calls = one_of("choice", table.keep, KEPT_CALLS)
        with at("keep_for"):
            self.length = microseconds(table.keep_for)
        self.stopped, self.everything = calls == "stopped", calls == "all"
        self.fields = listed(table.keep_fields)
        self.beyond_reviews = calls != "reviews" or bool(self.fields)

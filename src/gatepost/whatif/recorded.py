"""The record's decisions, with the calls that were kept for them."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from gatepost.model.call import Call
from gatepost.model.effects import Effect
from gatepost.model.effects.summary import in_words
from gatepost.model.errors import StoreError
from gatepost.oversight.kept_call import KeptCall, is_altered, kept_call
from gatepost.record.arguments import digest_arguments
from gatepost.record.entry import Decided
from gatepost.record.history import history
from gatepost.record.kept import kept_values
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Selection


class Recorded(Struct, frozen=True):
    """`is_exact` if the kept arguments are the very ones that were judged, with nothing masked."""

    seq: int
    entry: Decided
    kept: KeptCall
    call: Call
    is_exact: bool

    def shows_no_more_than(self, effects: Iterable[Effect]) -> bool:
        """False if the gate then saw more than can be seen now, such as a script that the session had written."""
        # A secret is gone from the kept text.
        gone = {effect for effect in self.kept.effects if not is_altered(effect)} - set(map(in_words, effects))
        return not gone if self.is_exact else all("secret" in effect for effect in gone)


def decisions(recorder: Recorder, selection: Selection) -> Iterator[tuple[int, Decided]]:
    """Newest first. Raises `StoreError` for a forged entry."""
    for line in history(recorder, selection):
        if not line.authentic:
            raise StoreError(f"entry {line.seq} of the record is damaged or was changed; run `gatepost verify`")
        if isinstance(line.entry, Decided):
            yield line.seq, line.entry


def with_call(recorder: Recorder, seq: int, entry: Decided) -> Recorded | None:
    """`None` unless its arguments were kept."""
    with recorder.reading() as store:
        kept = kept_call(kept_values(store, entry.id, entry.kept))
    if kept is None:
        return None
    call = Call(entry.tool, kept.input, kept.cwd, kept.home, entry.session, "", entry.agent)
    return Recorded(seq, entry, kept, call, digest_arguments(recorder.key, kept.input).hex() == entry.digest)


def is_stand_in(name: str) -> bool:
    """The record holds a digest in place of a name that could be a value."""
    return name.startswith("#")

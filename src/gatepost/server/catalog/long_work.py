"""Work that reads the whole record. Only so much of it may run at once, or no thread would be left for agents."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from gatepost.record import scribe
from gatepost.record.evidence import Format, Record, VerificationError
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Selection
from gatepost.record.settle import append
from gatepost.server.errors import Refusal, TooMany

_AT_ONCE = threading.BoundedSemaphore(2)
_CHUNK_BYTES = 256 * 1024


class Export(NamedTuple):
    chunks: Iterator[bytes]
    entries: int
    first_in_store: int


@contextmanager
def a_turn() -> Iterator[None]:
    if not _AT_ONCE.acquire(blocking=False):
        raise TooMany("exports, erasures and verifications at once", 5)
    try:
        yield
    finally:
        _AT_ONCE.release()


def export(recorder: Recorder, selection: Selection, format: Format, values: bool, by: str) -> Export:
    """The file is whole before its first byte is sent, and has no name by then. The record says who took it."""
    with a_turn(), TemporaryDirectory(prefix="gatepost-export-") as folder:
        path = os.path.join(folder, "export")
        try:
            count = Record(recorder).export(path, selection, format=format, values=values)
        except VerificationError as error:
            raise Refusal(409, "does_not_verify", str(error)) from error
        what = f"{count} entries as {format}{', with values' if values else ''}"
        with recorder.changing() as store:
            append(store, recorder.key, scribe.changed(recorder.key, "exported", what, "", by))
        with recorder.reading() as store:
            return Export(_chunks(open(path, "rb")), count, store.entries.first())


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(_CHUNK_BYTES), b"")

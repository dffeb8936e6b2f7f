"""`gatepost export` and `gatepost record …`."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from json import dumps
from typing import TYPE_CHECKING

from gatepost.cli import office, state
from gatepost.cli.output import complain, say_either
from gatepost.model.errors import GatepostError
from gatepost.oversight.people import person
from gatepost.record.evidence import Format, Record, Selection, VerificationError

if TYPE_CHECKING:
    from gatepost.cli.remote_office import RemoteOffice

_FORMATS: dict[str, Format] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".html": "html", ".htm": "html"}


def export(file: str, selection: Selection, format: Format | None, values: bool, json: bool) -> int:
    if file == "-":
        raise GatepostError("export writes a file, so name one; `gatepost log --json --limit 0` prints the entries")
    format = format or _FORMATS.get(os.path.splitext(file.lower().removesuffix(".gz"))[1], "bundle")
    server = office.remote()
    try:
        count, first = (server.export if server else _export_here)(file, selection, format, values)
    except VerificationError as error:
        return _refused(error, "exported")
    written = {"file": file, "format": format, "entries": count}
    say_either(json, written, f"wrote {_entries(count)} to {file} ({format})")
    if first > 1:
        complain(f"entries before {first} are no longer in the store: look for them in its archives")
    return 0


def _export_here(file: str, selection: Selection, format: Format, values: bool) -> tuple[int, int]:
    with Record() as record:
        count = record.export(file, selection, format=format, values=values)
        with record.recorder.reading() as store:
            return count, store.entries.first()


def _here_or_remote() -> "AbstractContextManager[Record | RemoteOffice]":
    return nullcontext(server) if (server := office.remote()) else Record()


def _only_here(command: str) -> Record:
    state.refuse_a_server(f"record {command}")
    return Record()


def checkpoint() -> int:
    with _here_or_remote() as record:
        note = record.checkpoint()
    sys.stdout.buffer.write(note.encode())  # Signed bytes, which must not depend on the terminal's encoding.
    return 0


def key(every: bool, json: bool) -> int:
    with _here_or_remote() as record:
        keys = record.public_keys()
    _say_keys(keys if every else keys[-1:], json)
    return 0


def rotate(by: str | None, json: bool) -> int:
    with _only_here("rotate") as record:
        _say_keys([record.rotate(by=person(by))], json)
    return 0


def archive(file: str, before: str, by: str | None, json: bool) -> int:
    with _only_here("archive") as record:
        try:
            moved = record.archive(file, before=before, by=person(by))
        except VerificationError as error:
            return _refused(error, "archived")
    if moved:
        said = f"moved {_entries(len(moved))} ({moved[0]} to {moved[-1]}) to {file}"
    else:
        said = "nothing was archived: the oldest entry is newer than that, or its review is still open"
    say_either(json, {"file": file if moved else None, "entries": len(moved)}, said)
    return 0


def acknowledge(why: str, by: str | None, json: bool) -> int:
    with _only_here("acknowledge") as record:
        try:
            count = record.acknowledge(by=person(by), why=why)
        except VerificationError as error:
            return _refused(error, "acknowledged")
    said = f"acknowledged the loss of {_entries(count)}" if count else "nothing to acknowledge: the record verifies"
    say_either(json, {"entries": count}, said)
    return 0


def erase(case: str | None, expired: bool, by: str | None, json: bool) -> int:
    if (case is not None) == expired:
        raise GatepostError("give either --case or --expired")
    if case is not None and (server := office.remote(by)):
        count = server.erase(case)
    else:
        with _only_here("erase --expired") as record:
            count = record.erase_expired() if case is None else record.erase(case, by=person(by))
    say_either(json, {"entries": count}, f"erased the values of {_entries(count)}")
    return 0


def _say_keys(keys: list[str], json: bool) -> None:
    """A public key can look like a secret, so it is not masked."""
    print(*(dumps({"key": key}) if json else key for key in keys), sep="\n")


def _refused(error: VerificationError, done: str) -> int:
    complain(f"nothing was {done}, because the record does not verify: {error}")
    return 1


def _entries(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"

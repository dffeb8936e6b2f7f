"""The record for whoever must read it, prove it or look after it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from io import TextIOWrapper
from typing import Any, Literal, Self, get_args

from gatepost.model.errors import Absent, GatepostError, StoreError
from gatepost.record import retention
from gatepost.record.export import report, tables
from gatepost.record.export.files import new_file
from gatepost.record.history import Line, history, matcher_for, pages, values_of
from gatepost.record.location import operators_recorder, place, what_is_missing
from gatepost.record.moments import moment
from gatepost.record.proof import bundle, damage, proving, sealing, signers
from gatepost.record.proof.extending import checkpoint_in
from gatepost.record.proof.notes import BadNote, PublicKey
from gatepost.record.proof.verdict import VerificationError, Verified
from gatepost.record.proof.verifying import verify_store
from gatepost.record.recorder import Recorder
from gatepost.record.selection import EVERYTHING, Matcher, Selection

__all__ = ["Format", "Record", "Selection", "VerificationError", "Verified", "verify_bundle"]

Format = Literal["bundle", "jsonl", "csv", "html"]
StrPath = str | os.PathLike[str]


def verify_bundle(path: StrPath, key: str, *, checkpoint: str | None = None) -> Verified:
    """Check a bundle or an archive with a public key, and that it extends `checkpoint`. Raises `VerificationError`."""
    note = None if checkpoint is None else _checkpoint_note(checkpoint)
    return bundle.verify_bundle(os.fspath(path), _public_key(key), note)


class Record:
    """The record in a state folder, or that of a recorder. Every failure is a `GatepostError`.

    By default it is the one at `$GATEPOST_DATABASE_URL`, or else the one that a `Gate` uses.
    """

    def __init__(self, state_dir: StrPath | Recorder | None = None) -> None:
        self._is_borrowed = isinstance(state_dir, Recorder)
        if isinstance(state_dir, Recorder):
            self.recorder = state_dir
            return
        self.recorder = operators_recorder(state_dir)
        if missing := what_is_missing(self.recorder):
            raise StoreError(f"there is no record to open in {place(self.recorder)} ({missing})")
        if self.recorder.database_url:
            with self.recorder.reading():
                pass  # A wrong secret is an error of set-up, and no fault of the record.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._is_borrowed:
            self.recorder.close()

    def lines(self, selection: Selection = EVERYTHING, *, oldest_first: bool = False) -> Iterator[Line]:
        return history(self.recorder, selection, oldest_first=oldest_first)

    def values(self, line: Line) -> dict[str, Any] | None:
        return values_of(self.recorder, line)

    def verify(self, *, checkpoint: str | None = None, key: str | None = None) -> Verified:
        """`checkpoint` and `key` are the text of ones that were kept elsewhere. Raises `VerificationError`."""
        note = None if checkpoint is None else _checkpoint_note(checkpoint)
        return verify_store(self.recorder, note, None if key is None else _public_key(key))

    def checkpoint(self) -> str:
        """Seal every entry, and give the signed checkpoint."""
        return proving.seal_all(self.recorder).note

    def public_keys(self) -> list[str]:
        """Oldest first. The last one signs now, and the first verifies whatever any of them signed."""
        with self.recorder.reading() as store:
            seal = store.seals.latest()
        try:
            head = signers.head_of(seal) if seal else proving.seal_all(self.recorder)
        except BadNote as error:
            raise StoreError(f"the record's checkpoint does not hold: {error}; run `gatepost verify`") from None
        return [str(key) for key in head.keys]

    def rotate(self, *, by: str) -> str:
        """Replace the signing key, and give the new public key."""
        proving.seal_all(self.recorder)
        with self.recorder.changing() as store:
            head = sealing.hand_over(store, self.recorder.key, by)
        with self.recorder.changing() as store:
            signers.destroy_retired(store.keys, head)
        return str(head.keys[-1])

    def acknowledge(self, *, by: str, why: str) -> int:
        """Accept the loss of entries that were damaged before they were sealed, and count them."""
        return damage.acknowledge(self.recorder, by, why)

    def export(
        self, path: StrPath, selection: Selection = EVERYTHING, *, format: Format = "bundle", values: bool = True
    ) -> int:
        """Write a new file, and count its entries. In all but a bundle, a decision and its outcome are one."""
        if format not in get_args(Format):
            raise GatepostError(f"{format!r} is not a format; use one of {', '.join(get_args(Format))}")
        self.recorder.flush()
        matcher = self._matcher(selection)
        with new_file(os.fspath(path)) as file:
            if format == "bundle":
                head, chosen = proving.seal_all(self.recorder), proving.matching(self.recorder, matcher)
                return proving.write_bundle(file, self.recorder, head, chosen, matcher.conditions(), values)
            text, rows = TextIOWrapper(file, "utf-8", newline=""), _Rows(self.recorder, matcher, values)
            if format == "html":
                totals = report.totals_of(_Rows(self.recorder, matcher, values=False))
                report.write_report(text, rows, totals, matcher.conditions(), self._verdict())
            else:
                (tables.write_csv if format == "csv" else tables.write_json_lines)(text, rows)
            text.detach()
        return rows.count

    def archive(self, path: StrPath, *, before: datetime | str, by: str) -> range:
        """Move the entries older than `before` to a bundle, with their values, and give their `seq`."""
        return retention.archive(self.recorder, os.fspath(path), moment(before), by)

    def erase(self, case: str, *, by: str) -> int:
        """Erase the values kept for a case, or for all with that client reference, and count their entries."""
        if waiting := self.recorder.flush():
            raise StoreError(f"{waiting} entries still wait for the store, and may hold values: try again")
        return retention.erase_cases(self.recorder, self._matcher(Selection(case=case)), by)

    def erase_expired(self) -> int:
        return retention.erase_expired(self.recorder)

    def _matcher(self, selection: Selection) -> Matcher:
        matcher = matcher_for(self.recorder, selection)
        if matcher.cases is not None and not matcher.cases:
            raise Absent(f"no case in the store has the id or client reference {selection.case!r}")
        return matcher

    def _verdict(self) -> Verified | VerificationError:
        with suppress(StoreError):
            proving.seal_all(self.recorder)
        try:
            return self.verify()
        except VerificationError as error:
            return error


class _Rows:
    def __init__(self, recorder: Recorder, matcher: Matcher, values: bool) -> None:
        self._recorder, self._matcher, self._values = recorder, matcher, values
        self.count = 0

    def __iter__(self) -> Iterator[tuple[Line, dict[str, Any] | None]]:
        for page in pages(self._recorder, self._matcher, oldest_first=True):
            self.count += len(page.lines)
            yield from ((line, values_of(self._recorder, line) if self._values else None) for line in page.lines)


def _public_key(text: str) -> PublicKey:
    try:
        return PublicKey.parse(text)
    except BadNote as error:
        raise GatepostError(f"the key cannot be used: {error}") from None


def _checkpoint_note(text: str) -> str:
    """The note as it was signed, after an editor, a shell or a mail program has had it."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    note = "\n".join([*lines[:3], "", *lines[3:], ""])
    try:
        checkpoint_in(note)
    except BadNote as error:
        raise GatepostError(f"the checkpoint is not one that `gatepost record checkpoint` printed: {error}") from None
    return note

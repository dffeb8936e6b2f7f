"""Evidence bundles: their lines, and verifying one with a public key alone. `docs/record-format.md` is the format."""

import gzip
import zlib
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from typing import IO, Literal, cast

from msgspec import DecodeError, Struct, json

from gatepost.model.errors import GatepostError
from gatepost.record.blocks import readable
from gatepost.record.entry import Gap
from gatepost.record.proof.extending import checkpoint_in, fault_against
from gatepost.record.proof.notes import BadNote, Checkpoint, PublicKey
from gatepost.record.proof.signers import Head, Signers, opened
from gatepost.record.proof.tree import is_included, leaf_hash, root_ending_with
from gatepost.record.proof.verdict import MOST_FAULTS, Fault, VerificationError, Verified, changed_values, entry_fault

FORMAT: Literal["gatepost bundle v1"] = "gatepost bundle v1"
MAX_LINE_BYTES = 256 * 1024 * 1024

_BOM = b"\xef\xbb\xbf"


class Header(Struct, frozen=True, tag_field="type", tag="header", forbid_unknown_fields=True):
    format: Literal["gatepost bundle v1"]
    checkpoint: str
    first_key: str
    handovers: tuple[str, ...]


class Proven(Struct, frozen=True, tag_field="type", tag="entry", forbid_unknown_fields=True, omit_defaults=True):
    """`entry` and `kept` are text, not objects, so that their bytes are beyond dispute."""

    seq: int
    entry: str
    proof: list[bytes]
    kept: str | None = None


class Trailer(Struct, frozen=True, tag_field="type", tag="manifest", forbid_unknown_fields=True):
    note: str


_decode = json.Decoder(Header | Proven | Trailer).decode


class Manifest:
    """What the exporter put in a bundle. It is signed, so that nobody can take an entry out afterwards."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self._listed = checkpoint, sha256()
        self.count = 0

    def add(self, line: Proven) -> None:
        self.count += 1
        self._listed.update(b"%d%b\n" % (line.seq, b"" if line.kept is None else b" kept"))

    def __str__(self) -> str:
        """The signed text up to its last line, which is the selection."""
        return f"{FORMAT}\n{self._checkpoint}{self.count}\n{self._listed.hexdigest()}\n"


def verify_bundle(path: str, trusted: PublicKey, kept_elsewhere: str | None = None) -> Verified:
    """Raises `VerificationError`, or `OSError` if the file cannot be opened."""
    result, faults = Verified(key_is_trusted=True), list[Fault]()
    with cast(IO[bytes], (gzip.open if path.lower().endswith(".gz") else open)(path, "rb")) as file:
        try:
            _check(_lines(file), trusted, kept_elsewhere, result, faults)
        except BadNote as error:
            faults.append(Fault("bad_bundle", f"the bundle does not hold: {error}"))
    if faults:
        raise VerificationError(faults, result)
    return result


def _lines(file: IO[bytes]) -> Iterator[Header | Proven | Trailer]:
    number = 0
    try:
        while line := file.readline(MAX_LINE_BYTES):
            number += 1
            if line := line.removeprefix(_BOM).strip():
                yield _decode(line)
    except (DecodeError, UnicodeError, RecursionError) as error:
        raise BadNote(f"line {number} is torn, or is not a line of a bundle ({error})") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadNote(f"it cannot be unpacked after line {number} ({error})") from None


def _check(
    lines: Iterator[Header | Proven | Trailer],
    trusted: PublicKey,
    kept_elsewhere: str | None,
    result: Verified,
    faults: list[Fault],
) -> None:
    if not isinstance(header := next(lines, None), Header):
        raise BadNote("it does not begin with a header")
    head = opened(header.checkpoint, Signers(header.first_key, header.handovers), trusted)
    result.signed_by(head)
    manifest = Manifest(head.checkpoint)
    earlier_size, last_then = checkpoint_in(kept_elsewhere).size if kept_elsewhere else None, None
    while isinstance(line := next(lines, None), Proven):
        manifest.add(line)
        if line.seq == earlier_size:
            last_then = line
        if (fault := _check_entry(line, head, result)) and len(faults) < MOST_FAULTS:
            faults.append(fault)
    if not isinstance(line, Trailer) or next(lines, None):
        raise BadNote("it does not end with its manifest: it was cut short, or added to")
    text = head.keys[-1].open(line.note)
    if not text.startswith(listed := str(manifest)):
        raise BadNote("entries or values were taken out, put in or moved since it was exported")
    try:
        result.selection = json.decode(text.removeprefix(listed), type=dict[str, str])
    except DecodeError:
        raise BadNote("its manifest is malformed") from None
    if kept_elsewhere and not faults:
        if fault := fault_against(kept_elsewhere, head, partial(_had_root, head.checkpoint, last_then)):
            faults.append(fault)
        else:
            result.extends = earlier_size


def _had_root(own: Checkpoint, last_then: Proven | None, earlier: Checkpoint) -> bool:
    """`last_then` is the last entry under the earlier checkpoint, already proven to be under the bundle's own."""
    if earlier.size in (0, own.size):
        return earlier.root == (own.root if earlier.size else sha256().digest())
    if last_then is None:
        raise GatepostError(
            f"the bundle lacks entry {earlier.size}, the last under the checkpoint given, so the two cannot be "
            "compared; export every entry, or all since before that checkpoint"
        )
    leaf = leaf_hash(last_then.entry.encode())
    return root_ending_with(leaf, earlier.size - 1, own.size, last_then.proof) == earlier.root


def _check_entry(line: Proven, head: Head, result: Verified) -> Fault | None:
    body, checkpoint = line.entry.encode(), head.checkpoint
    result.sealed += 1
    if not is_included(leaf_hash(body), line.seq - 1, checkpoint.size, line.proof, checkpoint.root):
        return entry_fault("changed", line.seq, "not what was sealed in that place")
    if (entry := readable(body)) is None:
        return entry_fault("unreadable", line.seq, "not an entry that this Gatepost can read")
    result.lost += entry.lost if isinstance(entry, Gap) else 0
    digest = getattr(entry, "kept", "")
    if line.kept is None:
        result.values_absent += bool(digest)
    elif sha256(line.kept.encode()).hexdigest() == digest:
        result.values += 1
    else:
        return changed_values(line.seq)
    return None

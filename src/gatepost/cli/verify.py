"""`gatepost verify`: the record, or a bundle."""

import os

from msgspec import to_builtins

from gatepost.cli import office
from gatepost.cli.output import complain, say, say_json
from gatepost.model.errors import GatepostError, StoreError
from gatepost.model.text import decoded
from gatepost.model.wording import counted
from gatepost.record.evidence import Record, VerificationError, Verified, verify_bundle
from gatepost.record.proof.verdict import Fault

_LONGEST_FILE = 100_000


def verify(bundle: str | None, *, checkpoint: str | None, key: str | None, json: bool) -> int:
    if key is not None and (key.count("+") < 2 or os.path.exists(key)):
        key = _text_of(key)
    faults: list[Fault] = []
    note = None if checkpoint is None else _text_of(checkpoint)
    try:
        result = _verify_record(note, key) if bundle is None else _verify_bundle(bundle, note, key)
    except VerificationError as error:
        result, faults = error.checked, error.faults
    if json:
        say_json({"ok": not faults, "faults": to_builtins(faults), **to_builtins(result)})
    elif faults:
        say(("FAILED", "bold red"), f"  {faults[0].message}")
        for fault in faults[1:]:
            say(f"  also  {fault.message}")
        if all(fault.code == "void" for fault in faults):
            say(("Once you know the cause, `gatepost record acknowledge --why ...` accepts the loss.", "dim"))
    else:
        _explain(result)
    return 1 if faults else 0


def _verify_record(note: str | None, key: str | None) -> Verified:
    if server := office.remote():
        complain("note: the server checks itself; to check it from here, run `gatepost export FILE` and verify that")
        return server.verify(checkpoint=note, key=key)
    try:
        record = Record()
    except StoreError as error:
        if note is None and key is None:
            raise
        raise VerificationError([Fault("deleted", str(error))], Verified()) from error
    with record:
        return record.verify(checkpoint=note, key=key)


def _verify_bundle(bundle: str, note: str | None, key: str | None) -> Verified:
    if key is None and (server := office.remote()):
        key = server.public_keys()[0]
    if key is None:
        try:
            with Record() as record:
                key = record.public_keys()[0]
        except StoreError:
            raise GatepostError("give --key: the public key that `gatepost record key` prints") from None
    return verify_bundle(bundle, key, checkpoint=note)


def _text_of(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return decoded(file.read(_LONGEST_FILE))
    except UnicodeError:
        raise GatepostError(f"{path} is not UTF-8 text; save it again as UTF-8") from None


def _explain(result: Verified) -> None:
    is_bundle = result.selection is not None
    unsealed = "" if is_bundle else f", {result.unsealed:,} not yet sealed"
    say(
        ("verified", "bold green"),
        f"  {result.sealed:,} sealed {'entry' if result.sealed == 1 else 'entries'}{unsealed}",
    )
    selection = "; ".join(f"{name} {text}" for name, text in (result.selection or {}).items())
    facts = {
        "selection": is_bundle and (selection or "every entry"),
        "checkpoint": result.origin and f"{result.origin}, size {result.size:,}",
        "key": result.key,
        "extends": result.extends is not None and f"the checkpoint given, of size {result.extends:,}",
        "archived": result.archived and f"entries 1 to {result.archived}, which only their archives can show",
        "values": (result.values or result.values_absent)
        and f"{result.values:,} checked, {result.values_absent:,} expired, erased or left out",
        "damaged": result.damaged
        and f"{counted(result.damaged, 'record')} before sealing, which a person acknowledged",
        "gaps": result.lost and f"the record reports {counted(result.lost, 'record')} lost",
    }
    for name, fact in facts.items():
        if fact:
            say((f"  {name:<12}", "dim"), str(fact))
    if is_bundle:
        say(("A bundle cannot show that its exporter put in every entry that matches.", "dim"))
    elif result.extends is None:
        say(("Only a checkpoint kept elsewhere (--checkpoint) shows a record that its key's holder rewrote.", "dim"))

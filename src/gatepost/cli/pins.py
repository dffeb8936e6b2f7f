"""`gatepost pins`."""

from msgspec import to_builtins

from gatepost.cli import office, state
from gatepost.cli.output import complain, say, say_either, say_json, say_unmasked
from gatepost.model.wording import roughly
from gatepost.record.entry import now
from gatepost.record.moments import as_text
from gatepost.vet.definitions.invisible import spelled
from gatepost.vet.definitions.pins import Pin, Standing
from gatepost.vet.definitions.words import difference, flag_in_words, subject

_STYLES = {"held": "yellow", "pinned": "green", "rejected": "red", "+": "green", "-": "red"}


def pins(pin_id: str | None, *, all: bool, json: bool) -> int:
    if pin_id is not None:
        with office.existing(f"pin {pin_id!r}") as desk:
            standing = desk.pin(pin_id)
        if json:
            say_json({**_as_json(standing.pin), "diff": list(difference(standing))})
        else:
            _say_pin(standing)
        return 0
    with office.if_any() as kept:
        found = kept.pins(all=all) if kept else []
    for pin in found:
        if json:
            say_json(_as_json(pin))
            continue
        age = (f", seen {roughly(now() - pin.seen)} ago", "dim")
        say((pin.id, "bold"), f"  {subject(pin)}  ", (pin.state, _STYLES[pin.state]), age)
        if pin.flags:
            say(" " * 14, (", ".join(dict.fromkeys(flag.code for flag in pin.flags)), "yellow"))
    if not found:
        complain(f"nothing is {'pinned' if all else 'held'} in {state.shown_place()}")
    elif not json:
        say(("`gatepost pins ID` shows one. Then `gatepost pins approve ID` or `gatepost pins reject ID`.", "dim"))
    return 0


def answer(pin_id: str, approves: bool, *, by: str | None, why: str, json: bool) -> int:
    with office.existing(f"pin {pin_id!r}", by) as desk:
        given = desk.answer_pin(pin_id, approves, by=by, why=why)
    pin, name = given.pin, given.by
    verb = ("Approved", "bold green") if approves else ("Rejected", "bold red")
    say_either(json, {**_as_json(pin), "by": name}, verb, f" {pin.id}, {subject(pin)}, as {name}.")
    return 0


def _say_pin(standing: Standing) -> None:
    pin = standing.pin
    say((f"Pin {pin.id}", "bold"), f", {subject(pin)}: ", (pin.state, _STYLES[pin.state]))
    for flag in pin.flags:
        say("  ", (flag.code, "bold"), ": ", flag_in_words(pin, flag))
        if flag.excerpt:
            say_unmasked((f"    {spelled(flag.field)} | ", "dim"), spelled(flag.excerpt))
    if pin.kind != "launch":
        say()
        say(("What has changed" if standing.earlier else "The definition", "bold"))
        # Nothing is masked: this is the server's text, and a mask could cover what it hides.
        for line in difference(standing):
            say_unmasked("  ", (line, _STYLES.get(line[0], "")))
    if pin.state == "held":
        say()
        say((f"gatepost pins approve {pin.id}   or   gatepost pins reject {pin.id}", "dim"))


def _as_json(pin: Pin) -> dict[str, object]:
    plain = {name: getattr(pin, name) for name in ("id", "state", "server", "kind", "name", "definition")}
    return {**plain, "seen": as_text(pin.seen), "flags": to_builtins(pin.flags)}

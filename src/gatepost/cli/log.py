"""`gatepost log`: the record, newest first."""

from typing import Any

from gatepost.cli import office, state
from gatepost.cli.moments import as_clock
from gatepost.cli.output import ACTION_STYLES, Part, complain, say, say_json
from gatepost.model.errors import GatepostError
from gatepost.model.wording import spelled_out
from gatepost.oversight.kept_call import kept_call
from gatepost.oversight.shown_call import glimpse
from gatepost.record.entry import Changed, Decided, Gap, Step
from gatepost.record.export.words import UNREADABLE, as_data, happening, verb
from gatepost.record.history import Line
from gatepost.record.selection import EVERYTHING, Selection

_KIND_STYLES = {Changed: "magenta", Step: "cyan", Gap: "red"}


def log(selection: Selection, *, json: bool, limit: int, values: bool) -> int:
    if limit < 0:
        raise GatepostError("--limit is a number of entries, or 0 for all")
    shown = 0
    with office.if_any() as desk:
        if desk:
            for shown, line in enumerate(desk.lines(selection), 1):
                if 0 < limit < shown:
                    complain(f"these are the newest {limit:,}; --limit 0 shows all")
                    break
                kept = desk.values(line) if values and getattr(line.entry, "kept", None) else None
                if json:
                    say_json(as_data(line) | ({"values": kept} if values else {}))
                else:
                    say(*_as_text(line))
                    for text in _in_short(kept, line) if kept else ():
                        say("    ", text)
    if not shown:
        nothing = "no decisions are recorded" if selection == EVERYTHING else "no entry matches"
        complain(f"{nothing} in {state.shown_place()}")
    return 0


def _in_short(kept: dict[str, Any], line: Line) -> list[str]:
    if isinstance(line.entry, Decided) and (call := kept_call(kept)):
        return [glimpse(call.input), *dict.fromkeys(spelled_out(finding.message) for finding in call.findings)]
    return [glimpse(kept)]


def _as_text(line: Line) -> list[Part]:
    entry = line.entry
    if entry is None:
        return [(f"entry {line.seq} {UNREADABLE}", "red")]
    style = ACTION_STYLES[entry.action] if isinstance(entry, Decided) else _KIND_STYLES[type(entry)]
    case, agent = ("", "") if isinstance(entry, Gap) else (entry.case, entry.agent)
    parts: list[Part] = [(f"{as_clock(entry.time)}  ", "dim"), (f"{verb(entry):<8}", style)]
    parts.append(f"{agent}: {happening(entry)}" if agent else happening(entry))
    if isinstance(entry, Decided):
        if entry.would not in (None, entry.action):
            parts.append((f"  would {entry.would}", "yellow"))
        if entry.reason_codes:
            parts.append((f"  {', '.join(entry.reason_codes)}", "bold"))
        if line.outcome:
            parts.append((f"  -> {line.outcome}", "dim"))
        if entry.review:
            parts.append((f"  request {entry.review}", "dim"))
    if case:
        parts.append((f"  case {case}", "dim"))
    if not line.authentic:
        parts.append(("  [its MAC does not match]", "bold red"))
    return parts

"""What the console says, beyond the wording that it shares with the command line."""

import re
from collections.abc import Iterable, Iterator

from gatepost.gate.remote.views import Review
from gatepost.oversight.kept_call import EFFECTS_KEPT, KeptCall, KeptFinding, is_altered
from gatepost.oversight.requests import Request
from gatepost.oversight.shown_call import shortened, shown_fields
from gatepost.record.entry import Changed, Decided, Gap, Step
from gatepost.record.export.words import happening
from gatepost.record.history import Line
from gatepost.server.access.roles import Principal
from gatepost.server.console.showing import has_unseen

TAGS = {
    "allow": "Allowed",
    "review": "Held",
    "deny": "Denied",
    "defer": "Deferred",
    "used": "Approved, used",
    "held": "Waiting",
    "pinned": "In use",
}

DONE = {
    "halted": "Halted. It binds from the very next call.",
    "resumed": "The halt is lifted.",
    "revoked": "Revoked. It binds from the very next call.",
    "renewed": "Renewed. The next grant of that name starts afresh.",
    "tool-approved": "Approved. Agents may use this version.",
    "tool-rejected": "Rejected. This version is kept from agents.",
    "policy": "Saved. The new version is in force.",
    "key-revoked": "The key is revoked.",
    "person-added": "The account is added. Give them their password yourself.",
    "person-removed": "The account is removed, with its sessions and keys.",
    "role": "The role is changed.",
    "password": "The password is changed, and every session that used the old one has ended.",
}
"""An address names one of these, and never carries a message of its own."""

_CUT = re.compile(r"\[cut[:\]]")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """An error's text, without its advice for the command line."""
    text = capitalised(re.sub(r"; `gatepost \w+` lists them$", "", text))
    return text if text.endswith((".", "?", "!")) else f"{text}."


def in_a_line(review: Review) -> str:
    return gist(review.call.input) if review.call else review.problem or "Its arguments are no longer kept."


def gist(arguments: object) -> str:
    """The start of a call, for a list. It says how much it leaves out."""
    fields = [(field, value) for field, value, _ in shown_fields(arguments, ())]
    if len(fields) == 1 and isinstance(fields[0][1], str):
        return shortened(fields[0][1])
    return shortened(", ".join(f"{field}: {value}" for field, value in fields))


def headline(entry: Decided | Changed | Step | Gap) -> str:
    match entry:
        case Decided():
            return happening(entry)
        case Step(step="custom", labels={"name": str(name)}):
            return capitalised(name.replace("_", " "))
        case Step(step="action", labels={"outcome": str(outcome)}):
            return f"Outcome: {outcome}"
        case Step(step="case_closed", labels={"status": "ok"}):
            return "Case closed"
    return capitalised(happening(entry))


def distinct_findings(findings: Iterable[KeptFinding]) -> list[KeptFinding]:
    return list({(each.rule, each.action, each.message): each for each in findings}.values())


def caveats(call: KeptCall) -> Iterator[str]:
    """Each way in which what is shown is less than the call."""
    if _CUT.search(str(call.input)):
        yield "This call was too large to keep whole. A [cut] mark stands wherever a part is left out."
    if is_altered(call.input):
        yield "Marks in brackets stand for secrets and personal data. The findings and effects are about the real text."
    if any(has_unseen(f"{field}{value}") for field, value, _ in shown_fields(call.input, ())):
        yield "It holds characters that are invisible, or that change how text is shown. Each is in a dashed box."
    if len(call.effects) >= EFFECTS_KEPT:
        yield f"Only its first {EFFECTS_KEPT} effects are listed, and it may have more."


def remarks(line: Line) -> list[str]:
    if not isinstance(entry := line.entry, Decided):
        return []
    would = f"would have been {TAGS[entry.would].lower()}" if entry.would and entry.would != entry.action else ""
    released = "approved by a person" if entry.action == "allow" and entry.decided_by == "review" else ""
    return list(
        filter(None, (", ".join(entry.reason_codes), would, released, line.outcome and f"ended {line.outcome}"))
    )


def has_answered(request: Request, user: Principal) -> bool:
    return any(given.by.casefold() == user.name.casefold() for given in request.answers)


def too_late(request: Request) -> str:
    """Why a request that was pending a moment ago no longer is."""
    if request.state == "expired":
        return f"This request has expired.{'' if request.sampled else ' The call did not run.'}"
    if request.state == "closed" and not request.sampled:
        return "This request was dealt with elsewhere, and is closed."
    last = request.answers[-1]
    ran = " The call was let through." if request.state == "used" else ""
    return f"It was {'approved' if last.approves else 'rejected'} by {last.by} while you had it open.{ran}"

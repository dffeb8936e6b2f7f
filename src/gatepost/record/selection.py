"""Which entries a reader wants."""

from collections.abc import Set
from datetime import datetime

from msgspec import Struct

from gatepost.model.decision import Action
from gatepost.model.errors import GatepostError
from gatepost.record.arguments import agent_label, id_label, name_label
from gatepost.record.blocks import Summary, Traits, traits_of
from gatepost.record.entry import Decided, Entry, Gap, Step
from gatepost.record.key import Key
from gatepost.record.moments import as_text, moment


class Selection(Struct, frozen=True, kw_only=True):
    """An entry must meet every condition that is given. Text in `since` and `until` is read as on the command line."""

    agent: str | None = None
    """Its delegates too."""
    case: str | None = None
    """A case's id, or a client's reference."""
    tool: str | None = None
    action: Action | str | None = None
    reason: str | None = None
    """One of a decision's reason codes."""
    session: str | None = None
    since: datetime | str | None = None
    until: datetime | str | None = None


EVERYTHING = Selection()


def session_of(entry: Entry) -> str:
    if isinstance(entry, Decided):
        return entry.session
    return str(entry.labels.get("session", "")) if isinstance(entry, Step) else ""


class Matcher:
    """A selection in the record's own terms, with its times fixed. Raises `GatepostError` for one that is bad."""

    def __init__(self, key: Key, selection: Selection) -> None:
        for name in selection.__struct_fields__:
            if isinstance(given := getattr(selection, name), str) and not given.strip():
                raise GatepostError(f"{name} is empty; leave it out to select every {name}")
        agent, tool, case, action = (
            (text or "").strip() for text in (selection.agent, selection.tool, selection.case, selection.action)
        )
        self.agent = agent and agent_label(key, agent).casefold()
        self.tool = tool and name_label(key, tool).casefold()
        self.action = action.lower()
        if action and self.action not in tuple(Action):
            raise GatepostError(f"{action!r} is not an action; use one of {', '.join(Action)}")
        self.reason = id_label(key, selection.reason.strip()).casefold() if selection.reason else ""
        self.session = id_label(key, selection.session.strip()) if selection.session else ""
        self.reference = case and key.digest_of("client_ref", case).hex()
        self.cases: Set[str] | None = {case} if case else None
        self.since = None if selection.since is None else moment(selection.since)
        self.until = None if selection.until is None else moment(selection.until, end=True)
        if self.since is not None and self.until is not None and self.since >= self.until:
            raise GatepostError(f"the period ends ({as_text(self.until)}) before it starts ({as_text(self.since)})")

    def conditions(self) -> dict[str, str]:
        """For others to read. It names cases by id, since a client's reference is a value."""
        times = {"since": self.since, "until": self.until}
        found = {"agent": self.agent, "tool": self.tool, "action": self.action}
        found |= {"reason": self.reason, "session": self.session}
        found["case"] = " ".join(sorted(self.cases or ()))
        found |= {name: as_text(time) for name, time in times.items() if time is not None}
        return {name: text for name, text in found.items() if text}

    def takes(self, entry: Entry) -> bool:
        if not self._overlaps(entry.time, entry.time):
            return False
        if self.cases is not None and (isinstance(entry, Gap) or entry.case not in self.cases):
            return False
        if self.reason and not (isinstance(entry, Decided) and self.reason in map(str.casefold, entry.reason_codes)):
            return False
        return (not self.session or session_of(entry) == self.session) and self._takes_traits(traits_of(entry))

    def may_take_from(self, summary: Summary) -> bool:
        if not self._overlaps(summary.earliest, summary.latest):
            return False
        if self.cases is not None and summary.cases.isdisjoint(self.cases):
            return False
        return any(map(self._takes_traits, summary.traits or [("", "", "")]))

    def _overlaps(self, earliest: int, latest: int) -> bool:
        return (self.since is None or latest >= self.since) and (self.until is None or earliest < self.until)

    def _takes_traits(self, traits: Traits) -> bool:
        agent, tool, action = traits
        if (self.action and action != self.action) or (self.tool and tool.casefold() != self.tool):
            return False
        return not self.agent or f"{agent.casefold()}/".startswith(f"{self.agent}/")

"""Rules about what a session did before."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from gatepost.model.call import Call
from gatepost.model.claim import Claim, Condition
from gatepost.model.decision import Action, objection
from gatepost.model.effects import Effect
from gatepost.model.effects.flow import Send
from gatepost.model.errors import PolicyError
from gatepost.model.patterns import Patterns, listed, name_matcher

_MAY_LEAK = objection(
    "private_data_may_leave",
    "This session has read private data and untrusted content, which may have told it to send that data out.",
    "Wait for a person to approve this call.",
    Action.REVIEW,
)


class Labels(Struct, frozen=True, omit_defaults=True):
    """`[labels]`: the tools that read private data, read untrusted content, and send out."""

    private: Patterns = []
    """The tools that read private data."""
    untrusted: Patterns = []
    """The tools that read untrusted content."""
    outbound: Patterns = []
    """The tools that send out."""


class SessionRules:
    def __init__(self, labels: Labels, requires: Mapping[str, Patterns]) -> None:
        if labels != Labels() and not (labels.private and labels.untrusted):
            raise PolicyError("labels: name both private and untrusted tools, or no call would ever be held")
        self._labelled = labels != Labels()
        self._is_private, self._is_untrusted, self._is_outbound = (
            name_matcher(listed(tools), any_case=True) for tools in (labels.private, labels.untrusted, labels.outbound)
        )
        for tool, earlier in requires.items():
            if not earlier or any(name_matcher([tool], any_case=True)(each) for each in listed(earlier)):
                raise PolicyError(f"requires.{tool}: name the other tools that must come first")
        self._requires = [(name_matcher([tool], any_case=True), listed(first)) for tool, first in requires.items()]
        self._required = {each: name_matcher([each]) for _, earlier in self._requires for each in earlier}

    def add_to(self, claim: Claim | None, call: Call, sends: bool) -> Claim | None:
        session, tool = call.session, call.tool
        private, untrusted = ("private", session), ("untrusted", session)
        marks = [mark for mark, fits in ((private, self._is_private), (untrusted, self._is_untrusted)) if fits(tool)]
        ran = tuple(("ran", session, name) for name, fits in self._required.items() if fits(tool))
        conditions = [_first(name, session) for fits, earlier in self._requires if fits(tool) for name in earlier]
        # A shell can send too, whatever its label.
        if self._labelled and (self._is_outbound(tool) or sends):
            conditions.append(Condition(_MAY_LEAK, (untrusted,) if private in marks else (private, untrusted)))
        if not (marks or ran or conditions):
            return claim
        claim = claim or Claim()
        return replace(
            claim, conditions=(*claim.conditions, *conditions), session_marks=tuple(marks), marks_of_success=ran
        )


def sends_out(effects: tuple[Effect, ...]) -> bool:
    return any(type(effect) is Send and not effect.saved for effect in effects)


def _first(tool: str, session: str) -> Condition:
    message = f"This tool may run only after {tool} has succeeded in the same session."
    finding = objection("required_tool_missing", message, f"Call {tool} first, and wait for its result.")
    return Condition(finding, absent=(("ran", session, tool),))

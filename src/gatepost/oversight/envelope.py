"""What an agent may decide alone. No I/O."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from gatepost.model.call import Call
from gatepost.model.claim import Claim, Condition
from gatepost.model.decision import Action, Finding, objection
from gatepost.model.errors import PolicyError
from gatepost.model.fields import Number, amount_of, as_number, values_at
from gatepost.model.mistakes import at, one_of
from gatepost.model.patterns import Patterns, listed, name_matcher

STAKES_FIELDS = ("amount", "stakes")
CONFIDENCE_FIELDS = ("confidence", "score")
OUTCOMES = ("auto", "review", "block")

_ANY_STAKES = Decimal("Infinity")
_WAIT = "Wait for a person to approve this call; do not change or split it to get round that."


class EnvelopeRule(Struct, frozen=True, omit_defaults=True):
    """`[[envelope.AGENT.rule]]`. It matches if all that it states holds. Bounds are inclusive."""

    then: str
    """`auto` proceeds, `review` waits for a person, and `block` is refused."""
    tool: Patterns = "*"
    """The tools that it is for."""
    min_stakes: int | float | Decimal | None = None
    """The lowest stakes that match."""
    max_stakes: int | float | Decimal | None = None
    """The highest stakes that match."""
    min_confidence: int | float | Decimal | None = None
    """The lowest confidence that matches, from 0 to 1."""
    max_confidence: int | float | Decimal | None = None
    """The highest confidence that matches, from 0 to 1."""
    novel: bool | None = None
    """Whether the agent has never been allowed this tool under its envelope."""


class EnvelopeTable(Struct, frozen=True, omit_defaults=True):
    rule: list[EnvelopeRule] = []
    """The first that matches decides. A call that none matches waits for a person."""
    exempt_tools: Patterns = []
    """Tools that skip the envelope. They are still inspected and recorded."""
    stakes_fields: Patterns = []
    """The arguments that hold the stakes. `amount` and `stakes` if left out."""
    confidence_fields: Patterns = []
    """The arguments that hold the confidence. `confidence` and `score` if left out."""
    sample: float = 0.0
    """The share of `auto` calls that are also queued for a later look."""


class Band(Struct, frozen=True, gc=False):
    least: Number | None
    most: Number | None

    def holds(self, signal: Number | None) -> bool | None:
        """`None` if that hangs on a signal that is missing."""
        if self.least is None and self.most is None:
            return True
        if signal is None:
            return None
        return (self.least is None or signal >= self.least) and (self.most is None or signal <= self.most)


class Rule:
    """An `EnvelopeRule`, checked."""

    def __init__(self, number: int, table: EnvelopeRule) -> None:
        self.number = number
        with at("then"):
            self.then = one_of("outcome", table.then, OUTCOMES)
        self.tools = listed(table.tool)
        # What lets a call through must fit exactly; what holds one back need not.
        self.fits_tool = name_matcher(self.tools, any_case=self.then != "auto")
        self.novel = table.novel
        self.stakes = _band(table, "stakes", None)
        self.confidence = _band(table, "confidence", 1)


def _band(table: EnvelopeRule, signal: str, top: int | None) -> Band:
    bounds = []
    for key in (f"min_{signal}", f"max_{signal}"):
        written = getattr(table, key)
        number = as_number(written)
        if written is not None and (number is None or number < 0 or (top is not None and number > top)):
            raise PolicyError(f"{key}: expected a number from 0 {f'to {top}' if top else 'up'}, got {written}")
        bounds.append(number)
    least, most = bounds
    if least is not None and most is not None and least > most:
        raise PolicyError(f"min_{signal} is above max_{signal}")
    return Band(least, most)


class Envelope:
    """Ordered rules, of which the first that matches decides."""

    def __init__(self, table: EnvelopeTable) -> None:
        if not 0 <= table.sample <= 1:
            raise PolicyError("sample: expected a share from 0 to 1")
        self.table = table
        self.rules = []
        for index, rule in enumerate(table.rule):
            with at(f"rule[{index}]"):
                self.rules.append(Rule(index + 1, rule))
        self.is_exempt = name_matcher(listed(table.exempt_tools))
        self._stakes_fields = listed(table.stakes_fields) or STAKES_FIELDS
        self._confidence_fields = listed(table.confidence_fields) or CONFIDENCE_FIELDS
        self.fields = (*self._stakes_fields, *self._confidence_fields)
        self._minds_novelty = any(rule.novel is not None for rule in self.rules)

    def with_options(self, exempt: Sequence[str], stakes: Sequence[str], confidence: Sequence[str]) -> "Envelope":
        """This envelope, with the tools and fields that a caller names as well."""
        table = self.table
        return Envelope(
            replace(
                table,
                exempt_tools=[*listed(table.exempt_tools), *exempt],
                stakes_fields=[*listed(table.stakes_fields), *stakes],
                confidence_fields=[*listed(table.confidence_fields), *confidence],
            )
        )

    def add_to(self, claim: Claim | None, call: Call) -> Claim | None:
        if self.is_exempt(call.tool):
            return claim
        stakes, confidence, unreadable = self.signals(call)
        findings = [_unreadable(field) for field in unreadable]
        claim = claim or Claim()
        if_known = self._judge(call.tool, stakes, confidence, novel=False)
        if not self._minds_novelty:
            findings += [if_known] if if_known else []
        else:
            seen = (("seen", call.agent, call.tool),)
            if_novel = self._judge(call.tool, stakes, confidence, novel=True)
            conditions = [Condition(if_known, present=seen)] if if_known else []
            conditions += [Condition(if_novel, absent=seen)] if if_novel else []
            claim = replace(claim, conditions=(*claim.conditions, *conditions), marks=(*claim.marks, *seen))
        # Stakes that cannot be read could be any, so they must not get a lesser review than large ones.
        stakes = _ANY_STAKES if any(field in self._stakes_fields for field in unreadable) else stakes
        if claim.stakes is not None and (stakes is None or stakes < claim.stakes):
            stakes = claim.stakes
        sample = max(claim.sample, self.table.sample)
        return replace(claim, findings=(*claim.findings, *findings), stakes=stakes, sample=sample)

    def signals(self, call: Call) -> tuple[Number | None, Number | None, list[str]]:
        """The highest stake, the lowest confidence, and the fields that are present and cannot be read."""
        stakes, confidences, unreadable = [], [], []
        for field in self._stakes_fields:
            if values := values_at(call.input, field):
                if (amount := amount_of(values)) is None:
                    unreadable.append(field)
                else:
                    stakes.append(amount)
        for field in self._confidence_fields:
            for value in values_at(call.input, field):
                if (confidence := as_number(value)) is not None and 0 <= confidence <= 1:
                    confidences.append(confidence)
                elif field not in unreadable:
                    unreadable.append(field)
        return max(stakes) if stakes else None, min(confidences) if confidences else None, unreadable

    def _judge(self, tool: str, stakes: Number | None, confidence: Number | None, novel: bool) -> Finding | None:
        for rule in self.rules:
            if rule.novel not in (None, novel) or not rule.fits_tool(tool):
                continue
            within = rule.stakes.holds(stakes), rule.confidence.holds(confidence)
            if False in within:
                continue
            if None in within:
                signal = "stakes" if within[0] is None else "confidence"
                fields = " or ".join(self._stakes_fields if within[0] is None else self._confidence_fields)
                message = f"Rule {rule.number} of the envelope needs the call's {signal}, from {fields}."
                return objection("signal_missing", message, _WAIT, Action.REVIEW)
            if rule.then == "auto":
                return None
            this = _described(stakes, confidence, novel and bool(rule.novel))
            if rule.then == "block":
                message = f"Rule {rule.number} of the envelope forbids {this}."
                return objection("envelope_block", message, "Report that this is beyond what you may decide.")
            message = f"Rule {rule.number} of the envelope sends {this} to a person."
            return objection("envelope_review", message, _WAIT, Action.REVIEW)
        if not self.rules:
            return objection("outside_envelope", "The policy gives this agent no envelope rules.", _WAIT, Action.REVIEW)
        message = f"No rule of the envelope covers {_described(stakes, confidence, False)}."
        return objection("outside_envelope", message, _WAIT, Action.REVIEW)


def _described(stakes: Number | None, confidence: Number | None, novel: bool) -> str:
    signals = [f"{name} {n:,}" for name, n in (("stakes", stakes), ("confidence", confidence)) if n is not None]
    return ("a first use of this tool" if novel else "this call") + (f" ({', '.join(signals)})" if signals else "")


def _unreadable(field: str) -> Finding:
    message = f"The envelope cannot read {field}: stakes are a number of 0 or more, and confidence one from 0 to 1."
    return objection("signal_unreadable", message, f"Give {field} as such a number.", Action.REVIEW, field)

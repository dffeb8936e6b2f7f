"""Judging a call under every link from a root grant down to its holder. No I/O, and no clock."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from gatepost.authority.argument_limits import ArgumentLimit, missing, unreadable
from gatepost.authority.authority import Limit
from gatepost.authority.effect_limits import EffectLimit
from gatepost.authority.terms import Terms, readings
from gatepost.model.call import Call
from gatepost.model.claim import Charge, Claim, Window
from gatepost.model.decision import Action, Finding, objection
from gatepost.model.durations import in_words
from gatepost.model.effects import Effect
from gatepost.model.facts import Facts
from gatepost.model.fields import amount_of, from_text, values_at
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.model.patterns import name_matcher
from gatepost.store.grants import NEVER

_TOOLS_REMEMBERED = 512
_REPORT = "Report that the task needs more authority."


class Link(Struct, frozen=True, forbid_unknown_fields=True):
    """One grant. `agent` is the path of names from the root. All of its `terms` hold."""

    grant: str
    agent: str
    expires: int
    terms: tuple[Terms, ...]

    def calls_meter(self) -> str:
        return f"{self.grant}:calls"

    def total_meter(self, key: str) -> str:
        return f"{self.grant}:total:{key}"

    def rate_meter(self, pattern: str, rate: tuple[int, int]) -> str:
        return f"{self.grant}:rate:{pattern}:{rate[0]}/{rate[1]}"

    def least(self, limit: str) -> int | None:
        """The tightest of its values for `max_calls`, `ttl`, `max_depth` or `max_children`."""
        return min((value for terms in self.terms if (value := getattr(terms, limit)) is not None), default=None)


class Easing(Struct, frozen=True, omit_defaults=True):
    """How an adapter's call is judged more lightly than plain work."""

    crossing: str | None = None
    """A tool that does nothing but start a delegate, whose own calls the chain will bind.

    It need not be listed, and a limit on a field of every tool does not ask for that field.
    """
    counted: bool = True
    """Whether a crossing counts as a call."""
    paid: tuple[str, ...] = ()
    """The grants that this same call has just been charged to."""

    def applied(self, link: Link) -> Link:
        terms, tool = link.terms, self.crossing
        if tool is not None:
            terms = tuple(
                replace(
                    each,
                    tools=(tool,),
                    hand_on=(tool,),
                    arguments={key: limit for key, limit in each.arguments.items() if key.startswith(f"{tool}.")},
                    max_total={key: total for key, total in each.max_total.items() if key.startswith(f"{tool}.")},
                    max_calls=each.max_calls if self.counted else None,
                )
                for each in terms
            )
        if link.grant in self.paid:
            terms = tuple(replace(each, max_calls=None, max_total={}, rates={}) for each in terms)
        return replace(link, terms=terms)


NO_EASING = Easing()


class _Plan(Struct, frozen=True):
    """What a chain demands of each call of one tool."""

    claim: Claim
    limits: tuple[ArgumentLimit, ...] = ()
    totals: tuple[tuple[str, str, Charge], ...] = ()
    """Whose total it is, the field, and the charge without its amount."""


class Chain:
    def __init__(self, links: tuple[Link, ...], easing: Easing = NO_EASING, follows: bool = False) -> None:
        """`follows` says that its holder wants whichever term its name has now."""
        self.links, self.easing, self.follows = links, easing, follows
        self._eased = links if easing is NO_EASING else tuple(map(easing.applied, links))
        self.grant, self.agent = links[-1].grant, links[-1].agent
        self.expires = min(link.expires for link in links)
        # No link was made before this. A clock that shows an earlier time would lengthen its `ttl`.
        made = (link.expires - ttl for link in links if link.expires < NEVER and (ttl := link.least("ttl")))
        self._earliest = max(made, default=0) - MAX_CLOCK_SKEW
        self._effect_limits = [EffectLimit(link.agent, terms.effects) for link, terms in self._all() if terms.effects]
        self._plans: dict[str, _Plan] = {}

    def permits(self, tool: str) -> bool:
        """Whether the holder may use this tool at all."""
        return not self._plan(tool).claim.findings

    def fields(self, tool: str) -> list[str]:
        """The arguments of this tool that it has limits on."""
        plan = self._plans.get(tool) or self._plan(tool)
        return [*(limit.field for limit in plan.limits), *(field for _, field, _ in plan.totals)]

    def claim(self, call: Call, effects: tuple[Effect, ...], facts: Facts, now: int, delegates: bool) -> Claim:
        if now >= self.expires:
            return Claim(
                (objection("grant_expired", f"The authority of {self.agent} has expired.", _REPORT),), self.grant
            )
        if now < self._earliest:
            message = f"The authority of {self.agent} is dated ahead of this clock, so its ttl cannot be checked."
            remedy = "Report that. A person must set the clocks right, or renew the grant."
            return Claim((objection("clock_behind", message, remedy, Action.DEFER),), self.grant)
        plan = self._plans.get(call.tool) or self._plan(call.tool)
        claim = plan.claim
        if claim.findings:
            return claim
        findings = []
        for limit in plan.limits:
            if found := limit.objection(call, facts):
                findings.append(found)
        for effect_limit in self._effect_limits:
            if found := effect_limit.objection(call, effects, facts, delegates):
                findings.append(found)
        for agent, field, charge in plan.totals:
            values = values_at(call.input, field)
            if values and (amount := amount_of(values)) is not None:
                claim = replace(claim, charges=(*claim.charges, replace(charge, amount=amount)))
            else:
                findings.append(unreadable(agent, field, "a number of 0 or more") if values else missing(agent, field))
        return Claim(tuple(dict.fromkeys(findings)), self.grant) if findings else claim

    def _all(self) -> Iterator[tuple[Link, Terms]]:
        return ((link, terms) for link in self._eased for terms in link.terms)

    def _plan(self, tool: str) -> _Plan:
        if len(self._plans) >= _TOOLS_REMEMBERED:
            self._plans.clear()
        plan = self._plans[tool] = self._refusal(tool) or self._demands(tool)
        return plan

    def _refusal(self, tool: str) -> _Plan | None:
        for link in reversed(self._eased):
            holds = link is self._eased[-1]
            if link.terms and all(name_matcher(terms.tools if holds else terms.hand_on)(tool) for terms in link.terms):
                continue
            why = "" if holds else f": {link.agent} cannot hand it on"
            message = f"{self.agent} was not granted this tool{why}."
            remedy = "Use the tools that you were granted, or report that the task needs this one."
            return _Plan(Claim((objection("scope_not_granted", message, remedy),), self.grant))
        return None

    def _demands(self, tool: str) -> _Plan:
        limits, totals, windows = [], [], []
        stated: list[tuple[str, Limit]] = []
        for link, terms in self._all():
            for key, limit in terms.arguments.items():
                if (field := _field_of(key, tool)) and (field, limit) not in stated:
                    stated.append((field, limit))
                    limits.append(ArgumentLimit(link.agent, field, limit))
            for key, total in terms.max_total.items():
                if field := _field_of(key, tool):
                    over = _spent("budget_exhausted", link, f"a total of {total} for {key}", field)
                    totals.append((link.agent, field, Charge(link.total_meter(key), 0, from_text(total), over)))
            for pattern, (count, length) in terms.rates.items():
                if name_matcher([pattern], any_case=True)(tool):
                    message = f"{link.agent} and its delegates may call {pattern} {count} times in {in_words(length)}."
                    full = objection("rate_exceeded", message, "Wait, and then try again.")
                    windows.append(Window(link.rate_meter(pattern, (count, length)), count, length, full))
        calls = [
            Charge(link.calls_meter(), 1, most, _spent("calls_exhausted", link, f"{most} calls"), counts_calls=True)
            for link in self._eased
            if (most := link.least("max_calls")) is not None
        ]
        claim = Claim((), self.grant, tuple(calls), tuple(dict.fromkeys(windows)))
        return _Plan(claim, tuple(limits), tuple(totals))


def _field_of(key: str, tool: str) -> str | None:
    return next((field for pattern, field in readings(key) if name_matcher([pattern], any_case=True)(tool)), None)


def _spent(code: str, link: Link, budget: str, field: str = "") -> Finding:
    message = f"{link.agent} and its delegates share a budget of {budget}, and this call would pass it."
    return objection(code, message, _REPORT, field=field)

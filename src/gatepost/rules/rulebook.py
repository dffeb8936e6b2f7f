"""Running a set of rules over a call's effects."""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module

from gatepost import rules as families
from gatepost.model.decision import Action, Finding, Severity
from gatepost.model.effects.base import Effect
from gatepost.model.effects.flow import Start
from gatepost.rules.rule import Rule, Site

Allowance = Callable[[Effect, Rule, Site], bool]
"""Whether policy permits an effect that a rule objects to."""


@cache
def built_in_rules() -> tuple[Rule, ...]:
    modules = (import_module(f"{families.__name__}.{found.name}") for found in pkgutil.iter_modules(families.__path__))
    by_name = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return tuple(by_name.values())


class Rulebook:
    """Rules with their final severities, what policy allows in spite of them, and the severity that stops a call."""

    __slots__ = ("_allowances", "_by_effect", "block_at", "judges_programs", "rules")

    def __init__(self, rules: Iterable[Rule], block_at: Severity, allowances: Sequence[Allowance] = ()) -> None:
        self.rules = tuple(rules)
        self.block_at = block_at
        self._allowances = allowances
        self._by_effect: dict[type[Effect], list[Rule]] = {}
        for rule in self.rules:
            for kind in rule.judges:
                self._by_effect.setdefault(kind, []).append(rule)
        self.judges_programs = Start in self._by_effect

    def judge(self, effects: Iterable[Effect], site: Site) -> tuple[Finding, ...]:
        """The findings, each once, strictest first."""
        findings: dict[Finding, None] = {}
        for effect in effects:
            for rule in self._by_effect.get(type(effect), ()):
                message = rule.check(effect, site)
                if message and not (self._allowances and self._is_allowed(effect, rule, site)):
                    findings[self._finding(rule, effect, message)] = None
        if len(findings) < 2:
            return tuple(findings)
        return tuple(sorted(findings, key=lambda finding: (-finding.action.strictness, -finding.severity)))

    def _is_allowed(self, effect: Effect, rule: Rule, site: Site) -> bool:
        return any(allows(effect, rule, site) for allows in self._allowances)

    def _finding(self, rule: Rule, effect: Effect, message: str) -> Finding:
        severity, action = rule.severity, rule.action
        if effect.machine:
            message = f"On {effect.machine}: {message}"
        if effect.saved and not rule.counts_when_saved:
            severity, action, message = min(severity, Severity.MEDIUM), Action.REVIEW, f"If run: {message}"
        if severity < self.block_at:
            action = Action.ALLOW
        return Finding(rule.name, severity, message, rule.remedy, effect.span, action)

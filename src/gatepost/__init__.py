"""A deterministic gate that every tool call of an AI agent passes before it runs."""

TYPE_CHECKING = False  # Importing `typing` would slow every hook.

if TYPE_CHECKING:
    from gatepost.assess import evaluate
    from gatepost.authority.authority import Authority, Effects, Limit
    from gatepost.authority.tokens.issuer import Issuer
    from gatepost.authority.tokens.keys import SigningKey
    from gatepost.authority.tokens.token import Token
    from gatepost.gate import Gate
    from gatepost.gate.decide import decide
    from gatepost.gate.grant import Grant
    from gatepost.model.call import Call
    from gatepost.model.decision import Action, Decision, Finding, Severity
    from gatepost.model.durations import Rate
    from gatepost.model.errors import (
        AuthorityError,
        ExtraMissing,
        GatepostError,
        OversightError,
        PolicyError,
        StoreError,
    )
    from gatepost.model.facts import Facts
    from gatepost.witness.case import Case

__all__ = [
    "Action",
    "Authority",
    "AuthorityError",
    "Call",
    "Case",
    "Decision",
    "Effects",
    "ExtraMissing",
    "Facts",
    "Finding",
    "Gate",
    "GatepostError",
    "Grant",
    "Issuer",
    "Limit",
    "OversightError",
    "PolicyError",
    "Rate",
    "Severity",
    "SigningKey",
    "StoreError",
    "Token",
    "decide",
    "evaluate",
]

# Loaded on first use, so that a short-lived process pays only for what it calls.
_HOMES = {
    "Action": "model.decision",
    "Authority": "authority.authority",
    "AuthorityError": "model.errors",
    "Call": "model.call",
    "Case": "witness.case",
    "Decision": "model.decision",
    "Effects": "authority.authority",
    "ExtraMissing": "model.errors",
    "Facts": "model.facts",
    "Finding": "model.decision",
    "Gate": "gate",
    "GatepostError": "model.errors",
    "Grant": "gate.grant",
    "Issuer": "authority.tokens.issuer",
    "Limit": "authority.authority",
    "OversightError": "model.errors",
    "PolicyError": "model.errors",
    "Rate": "model.durations",
    "Severity": "model.decision",
    "SigningKey": "authority.tokens.keys",
    "StoreError": "model.errors",
    "Token": "authority.tokens.token",
    "decide": "gate.decide",
    "evaluate": "assess",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'gatepost' has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(f"gatepost.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

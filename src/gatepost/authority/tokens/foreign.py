"""Chains that start at another gate, whose revocations this store does not hold."""

from collections.abc import Callable

from gatepost.authority.chain import Chain, Link
from gatepost.model.call import Call
from gatepost.model.claim import Claim
from gatepost.model.decision import Finding
from gatepost.model.effects import Effect
from gatepost.model.facts import Facts


class ForeignLink(Link, frozen=True):
    """It carries the question to its issuer, so that every chain made from it asks that too."""

    ask_issuer: Callable[[], Finding | None]


class _ForeignChain(Chain):
    def __init__(self, chain: Chain, ask_issuer: Callable[[], Finding | None]) -> None:
        super().__init__(chain.links, chain.easing)
        self._ask_issuer = ask_issuer

    def claim(self, call: Call, effects: tuple[Effect, ...], facts: Facts, now: int, delegates: bool) -> Claim:
        claim = super().claim(call, effects, facts, now, delegates)
        found = None if claim.findings else self._ask_issuer()
        return Claim((found,), self.grant) if found else claim


def watched(chain: Chain) -> Chain:
    root = chain.links[0]
    return _ForeignChain(chain, root.ask_issuer) if isinstance(root, ForeignLink) else chain

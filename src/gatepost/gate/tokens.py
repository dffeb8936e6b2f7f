"""Issuing and accepting tokens, as their holder sees it."""

from collections.abc import Iterable
from functools import cached_property

from gatepost.authority.chain import Chain
from gatepost.authority.tokens import parts, verify
from gatepost.authority.tokens.foreign import ForeignLink
from gatepost.authority.tokens.issuer import Issuer
from gatepost.authority.tokens.keys import public_key, trimmed
from gatepost.authority.tokens.token import Token
from gatepost.gate.token_operations import Accept, Issue, TokenKey, Vouch, presented, refuse
from gatepost.model.durations import Duration, microseconds
from gatepost.model.errors import AuthorityError, PolicyError
from gatepost.model.mistakes import at
from gatepost.record.entry import now
from gatepost.record.recording import Recording
from gatepost.witness.current import case_id


class Tokens:
    """Every method raises `AuthorityError` or `StoreError`."""

    def __init__(self, recorder: Recording) -> None:
        self._recorder = recorder

    @cached_property
    def public_key(self) -> str:
        return self._recorder.perform(TokenKey())

    def issue(self, chain: Chain, holder: str, ttl: Duration, folder: str) -> Token:
        if isinstance(chain.links[0], ForeignLink):
            message = "Signing another issuer's grant would hide its revocation. Narrow the token that it came in."
            raise AuthorityError("foreign_grant", message)
        if now() >= chain.expires:
            raise AuthorityError("grant_expired", f"The authority of {chain.agent} has expired.")
        issue = Issue(chain.links, public_key(holder), now() + _length(ttl), case_id(self._recorder.folder), folder)
        return Token(self._recorder.perform(issue))

    def accept(self, presentation: str, audience: str, trust: Issuer | Iterable[Issuer]) -> Chain:
        issuers, audience = _by_key(trust), verify.audience_name(audience)
        token, proof = presented(presentation, frozenset((self.public_key, *issuers)))
        issuer = None if token.issuer == self.public_key else issuers[token.issuer]
        if issuer:
            verify.verify_proof(proof, token, audience, now())  # Or anyone could have us ask the issuer.
            refuse(issuer.objection(token))
        ignores, case = bool(issuer and issuer.ignores_revocation), case_id(self._recorder.folder)
        links = self._recorder.perform(Accept(trimmed(presentation), audience, token.issuer, ignores, case))
        return Chain(issuer.watching(token, links) if issuer else links)

    def status(self, text: str, ttl: Duration) -> str:
        return self._recorder.perform(Vouch(trimmed(parts.within_limit(text)), _length(ttl)))


def _by_key(trust: Issuer | Iterable[Issuer]) -> dict[str, Issuer]:
    issuers = list(trust) if isinstance(trust, Iterable) else [trust]
    if not all(isinstance(issuer, Issuer) for issuer in issuers):
        raise PolicyError("trust: expected Issuer(public_key, status=…), or a list of them")
    return {issuer.key: issuer for issuer in issuers}


def _length(ttl: Duration) -> int:
    with at("ttl"):
        return microseconds(ttl)

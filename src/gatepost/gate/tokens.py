"""Issuing and accepting tokens: the part that needs a gate's key and its store."""

from collections.abc import Iterable
from functools import cached_property

from msgspec import json
from msgspec.structs import replace

from gatepost.authority import ledger
from gatepost.authority.chain import Chain, Link
from gatepost.authority.terms import Terms
from gatepost.authority.tokens import parts, verify
from gatepost.authority.tokens.foreign import ForeignLink
from gatepost.authority.tokens.issuer import Issuer
from gatepost.authority.tokens.keys import SigningKey, public_key, trimmed
from gatepost.authority.tokens.parts import MAX_TOKEN_CHARACTERS, SEPARATOR, Issued, Status
from gatepost.authority.tokens.token import Token
from gatepost.model.decision import Finding
from gatepost.model.durations import SECOND, Duration, microseconds
from gatepost.model.errors import AuthorityError, PolicyError
from gatepost.model.mistakes import at
from gatepost.oversight.halts import halted
from gatepost.record import scribe
from gatepost.record.entry import now
from gatepost.record.recorder import Recorder
from gatepost.record.settle import append
from gatepost.store.store import Store
from gatepost.witness.current import case_id

_MAX_PROOF_CHARACTERS = 2048
_PROOF_REMEMBERED = 3600 * SECOND
"""Far longer than a proof is fresh, in case a clock is set back."""


class Tokens:
    """Every method raises `AuthorityError` or `StoreError`."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    @cached_property
    def key(self) -> SigningKey:
        self._recorder.require()
        with self._recorder.reading() as store:
            return SigningKey.of_store(store.keys)

    def issue(self, chain: Chain, holder: str, ttl: Duration) -> Token:
        if isinstance(chain.links[0], ForeignLink):
            message = "Signing another issuer's grant would hide its revocation. Narrow the token that it came in."
            raise AuthorityError("foreign_grant", message)
        if now() >= chain.expires:
            raise AuthorityError("grant_expired", f"The authority of {chain.agent} has expired.")
        expires = min(chain.expires, now() + _length(ttl))
        token = Token(parts.sign(Issued(self.key.public, public_key(holder), expires, chain.links), self.key))
        with self._recorder.changing(durable=False) as store:
            _refuse(ledger.standing(store, chain.grant, chain.agent))
            self._record(store, "token_issued", chain.links[-1], token.holder)
        return token

    def accept(self, presentation: str, audience: str, trust: Issuer | Iterable[Issuer]) -> Chain:
        issuers, audience = _by_key(trust), verify.audience_name(audience)
        presentation = trimmed(parts.within_limit(presentation, MAX_TOKEN_CHARACTERS + _MAX_PROOF_CHARACTERS))
        text, _, proof = presentation.rpartition(SEPARATOR)
        if not text:
            raise parts.malformed("it comes without a proof; send what Token.present returns")
        token = verify.verify(text, frozenset((self.key.public, *issuers)), now())
        verify.verify_proof(proof, token, audience, now())
        issuer = None if token.issuer == self.key.public else issuers[token.issuer]
        if issuer:
            _refuse(issuer.objection(token))
        with self._recorder.changing(durable=False) as store:
            used = self._recorder.key.digest_of("proof", parts.digest(proof))
            if store.marks.has(used):
                raise AuthorityError("proof_replayed", "This presentation was used already. Present the token again.")
            store.marks.add(used, now() + _PROOF_REMEMBERED)
            links: tuple[Link, ...] = ()
            for index, link in enumerate(issuer.links(token) if issuer else token.links):
                is_ours = not issuer and index < token.issued
                links += (_as_it_stands(store, link) if is_ours else self._admit(store, links, link),)
            what = "token_accepted_ignoring_revocation" if issuer and issuer.ignores_revocation else "token_accepted"
            self._record(store, what, links[-1], token.holders[-1])
            chain = Chain(verify.ending_with(token, links))
            if now() >= chain.expires:
                raise AuthorityError("grant_expired", f"The authority of {chain.agent} has expired.")
        return chain

    def status(self, text: str, ttl: Duration) -> str:
        time = now()
        token = verify.verify(trimmed(parts.within_limit(text)), frozenset((self.key.public,)), time)
        with self._recorder.reading() as store:
            ended = _ending(store, token)
        return parts.sign(Status(token.digest, ended, time, time + _length(ttl)), self.key)

    def _admit(self, store: Store, above: tuple[Link, ...], link: Link) -> Link:
        """Enter a link that was made elsewhere in the tree, unless it is there already with what it has spent."""
        if store.grants.ending(link.grant) is None:
            if revoked := store.grants.revoked(link.agent):
                _refuse(ledger.standing(store, revoked.id, link.agent))
            if above:
                ledger.check_may_delegate(above, now())
            ledger.register(
                store, self._recorder.key, above, link, shared=False, time=now(), case=case_id(self._recorder.folder)
            )
        _refuse(ledger.standing(store, link.grant, link.agent))
        return link

    def _record(self, store: Store, what: str, link: Link, holder: str) -> None:
        key = self._recorder.key
        append(
            store,
            key,
            scribe.changed(key, what, link.grant, link.agent, case=case_id(self._recorder.folder), holder=holder),
        )


def _as_it_stands(store: Store, link: Link) -> Link:
    """A grant of this gate's own. If it was granted again on other terms since the token was issued, both hold."""
    _refuse(ledger.standing(store, link.grant, link.agent))
    row = store.grants.get(link.grant)
    assert row is not None
    added = tuple(terms for terms in json.decode(row.terms, type=tuple[Terms, ...]) if terms not in link.terms)
    return replace(link, expires=min(link.expires, row.expires), terms=link.terms + added)


def _ending(store: Store, token: verify.Verified) -> str:
    """The code of why a token of this gate's no longer stands. An offline link that it never saw has not ended."""
    for index, link in enumerate(token.links):
        if index >= token.issued and store.grants.ending(link.grant) is None:
            break
        if ended := ledger.standing(store, link.grant, link.agent):
            return ended.rule
        # Another store cannot take on new terms, so a token on the old ones must stop.
        stands = _as_it_stands(store, link)
        if stands.terms != link.terms or now() >= stands.expires:
            return "token_outdated"
    return "halted" if halted(store.halts.all(), token.links[-1].agent) else ""


def _by_key(trust: Issuer | Iterable[Issuer]) -> dict[str, Issuer]:
    issuers = list(trust) if isinstance(trust, Iterable) else [trust]
    if not all(isinstance(issuer, Issuer) for issuer in issuers):
        raise PolicyError("trust: expected Issuer(public_key, status=…), or a list of them")
    return {issuer.key: issuer for issuer in issuers}


def _length(ttl: Duration) -> int:
    with at("ttl"):
        return microseconds(ttl)


def _refuse(finding: Finding | None) -> None:
    if finding:
        raise AuthorityError(finding.rule, finding.message)

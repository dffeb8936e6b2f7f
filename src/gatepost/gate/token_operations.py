"""The part of issuing and accepting tokens that needs a gate's key and its store."""

from weakref import WeakKeyDictionary

from msgspec import json
from msgspec.structs import replace

from gatepost.authority import ledger
from gatepost.authority.chain import Link
from gatepost.authority.terms import Terms
from gatepost.authority.tokens import parts, verify
from gatepost.authority.tokens.issuer import Issuer
from gatepost.authority.tokens.keys import SigningKey, public_key, trimmed
from gatepost.authority.tokens.parts import MAX_TOKEN_CHARACTERS, SEPARATOR, Issued, Status
from gatepost.model.decision import Finding
from gatepost.model.durations import SECOND
from gatepost.model.errors import AuthorityError
from gatepost.oversight.halts import halted
from gatepost.record import scribe
from gatepost.record.entry import now
from gatepost.record.kept import DEFAULT_SECONDS, keep_as_they_are
from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.record.recording import Operation
from gatepost.record.settle import Settlement, append
from gatepost.store.store import Store

_MAX_PROOF_CHARACTERS = 2048
_PROOF_REMEMBERED = 3600 * SECOND
"""Far longer than a proof is fresh, in case a clock is set back."""

_SIGNING_KEYS: WeakKeyDictionary[Store, SigningKey] = WeakKeyDictionary()


class TokenKey(Operation[str], frozen=True):
    def run(self, recorder: Recorder) -> str:
        recorder.require()
        return _signing_key(recorder).public


class Issue(Operation[str], frozen=True):
    links: tuple[Link, ...]
    holder: str
    expires: int
    case: str
    folder: str = ""
    """Where the relative paths of a server's policy start for the grant's holder."""

    def run(self, recorder: Recorder) -> str:
        signer, holder, last = _signing_key(recorder), public_key(self.holder), self.links[-1]
        expires = min(self.expires, *(link.expires for link in self.links))
        text = parts.sign(Issued(signer.public, holder, expires, self.links), signer)
        with recorder.changing(durable=False) as store:
            refuse(ledger.standing(store, last.grant, last.agent))
            _record(store, recorder.key, "token_issued", last, holder, self.case)
        return text


class Accept(Operation[tuple[Link, ...]], frozen=True):
    """`issuer` is the key that signed it, which is trusted. That one is asked about revocation by the caller."""

    presentation: str
    audience: str
    issuer: str
    ignores_revocation: bool
    case: str

    def run(self, recorder: Recorder) -> tuple[Link, ...]:
        return self.run_below(recorder, ())

    def is_foreign(self, recorder: Recorder) -> bool:
        return self.issuer != _signing_key(recorder).public

    def run_below(self, recorder: Recorder, above: tuple[Link, ...]) -> tuple[Link, ...]:
        """The token's links, entered in the tree below those `above`."""
        token, proof = presented(self.presentation, frozenset((self.issuer,)))
        verify.verify_proof(proof, token, verify.audience_name(self.audience), now())
        is_foreign, links = self.is_foreign(recorder), above
        with recorder.changing(durable=False) as store:
            key = recorder.key
            if store.marks.has(used := key.digest_of("proof", parts.digest(proof))):
                raise AuthorityError("proof_replayed", "This presentation was used already. Present the token again.")
            store.marks.add(used, now() + _PROOF_REMEMBERED)
            for index, link in enumerate(Issuer(self.issuer).links(token) if is_foreign else token.links):
                if above:
                    grant = key.digest_of(above[-1].agent, link.grant).hex()
                    link = replace(link, grant=grant, agent=f"{above[-1].agent}/{link.agent}")
                is_ours = not is_foreign and index < token.issued
                links += (_as_it_stands(store, link) if is_ours else self._admit(store, key, links, link),)
            what = "token_accepted_ignoring_revocation" if self.ignores_revocation else "token_accepted"
            _record(store, key, what, links[-1], token.holders[-1], self.case)
            links = verify.ending_with(token, links)
            if now() >= min(link.expires for link in links):
                raise AuthorityError("grant_expired", f"The authority of {links[-1].agent} has expired.")
        return links[len(above) :]

    def _admit(self, store: Store, key: Key, above: tuple[Link, ...], link: Link) -> Link:
        """Enter a link that was made elsewhere in the tree, unless it is there already with what it has spent."""
        if (ending := store.grants.ending(link.grant)) == "":
            return link
        if ending is None:
            if revoked := store.grants.revoked(link.agent):
                refuse(ledger.standing(store, revoked.id, link.agent))
            if above:
                ledger.check_may_delegate(above, now())
            ledger.register(store, key, above, link, shared=False, time=now(), case=self.case)
        refuse(ledger.standing(store, link.grant, link.agent))
        return link


class Vouch(Operation[str], frozen=True):
    """A signed word on whether a token of this gate's stands, good for `length`."""

    token: str
    length: int

    def run(self, recorder: Recorder) -> str:
        signer, time = _signing_key(recorder), now()
        token = verify.verify(trimmed(parts.within_limit(self.token)), frozenset((signer.public,)), time)
        with recorder.reading() as store:
            ended = _ending(store, token)
        return parts.sign(Status(token.digest, ended, time, time + self.length), signer)


def presented(presentation: str, trusted: frozenset[str]) -> tuple[verify.Verified, str]:
    """The token in a presentation, and its proof, which is not yet checked."""
    presentation = trimmed(parts.within_limit(presentation, MAX_TOKEN_CHARACTERS + _MAX_PROOF_CHARACTERS))
    text, _, proof = presentation.rpartition(SEPARATOR)
    if not text:
        raise parts.malformed("it comes without a proof; send what Token.present returns")
    return verify.verify(text, trusted, now()), proof


def refuse(finding: Finding | None) -> None:
    if finding:
        raise AuthorityError(finding.rule, finding.message)


def _signing_key(recorder: Recorder) -> SigningKey:
    with recorder.reading() as store:
        if store not in _SIGNING_KEYS:
            _SIGNING_KEYS[store] = SigningKey.of_store(store.keys)
        return _SIGNING_KEYS[store]


def _record(store: Store, key: Key, what: str, link: Link, holder: str, case: str) -> None:
    kept = keep_as_they_are({"holder": holder}, DEFAULT_SECONDS * SECOND)  # A public key needs no scrubbing.
    entry = scribe.changed(key, what, link.grant, link.agent, case=case).entry
    append(store, key, Settlement(replace(entry, kept=kept.digest), kept=kept))


def _as_it_stands(store: Store, link: Link) -> Link:
    """A grant of this gate's own. If it was granted again on other terms since the token was issued, both hold."""
    refuse(ledger.standing(store, link.grant, link.agent))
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

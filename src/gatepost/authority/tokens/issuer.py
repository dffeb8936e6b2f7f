"""Another gate whose tokens are trusted, and what it last said of them."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from inspect import iscoroutinefunction

from gatepost.authority.chain import Link
from gatepost.authority.tokens import parts
from gatepost.authority.tokens.foreign import ForeignLink
from gatepost.authority.tokens.keys import public_key, trimmed
from gatepost.authority.tokens.parts import CLOCK_SKEW, Status
from gatepost.authority.tokens.verify import Verified, tagged
from gatepost.model.decision import Action, Finding, objection
from gatepost.model.errors import AuthorityError, PolicyError
from gatepost.record.entry import now

_STATUSES_REMEMBERED = 4096


class Issuer:
    """`key` is that gate's `public_key`. `status` takes a token's text to its `token_status`, and returns the answer.

    Without `status` its tokens are refused, because nothing could tell that one was revoked.
    """

    def __init__(
        self, key: str, *, status: Callable[[str], str] | None = None, unsafe_ignore_revocation: bool = False
    ) -> None:
        if status is not None and (not callable(status) or iscoroutinefunction(status)):
            raise PolicyError("status: expected a plain function that takes a token's text")
        if not isinstance(unsafe_ignore_revocation, bool) or (status and unsafe_ignore_revocation):
            raise PolicyError("unsafe_ignore_revocation: expected True or False, and no status beside True")
        self.key = public_key(key)
        self.ignores_revocation = unsafe_ignore_revocation
        self._ask = status
        self._statuses: dict[str, Status] = {}

    def links(self, token: Verified) -> tuple[Link, ...]:
        """The token's links under ids and names that no other issuer's can have, and the same each time."""
        mark, links, above = sha256(self.key.encode()).hexdigest(), [], ""
        for index, link in enumerate(token.links):
            name = link.agent.rpartition("/")[2]
            agent = above + (tagged(name, mark) if index < token.issued else name)
            grant = sha256(f"{self.key}:{link.grant}".encode()).hexdigest()[:32]
            links.append(Link(grant, agent, link.expires, link.terms))
            above = agent + "/"
        return tuple(links)

    def watching(self, token: Verified, links: tuple[Link, ...]) -> tuple[ForeignLink, ...]:
        ask = partial(self.objection, token)
        return tuple(ForeignLink(link.grant, link.agent, link.expires, link.terms, ask) for link in links)

    def objection(self, token: Verified) -> Finding | None:
        """Against a token that has ended at its issuer, or may have."""
        if self.ignores_revocation:
            return None
        try:
            ended = self._status(token).ended
        except AuthorityError as error:
            message = f"It cannot be told whether the token of {token.links[-1].agent} was revoked. {error.args[1]}"
            return objection(
                "revocation_unknown", message, "Try again shortly, and report it if it lasts.", Action.DEFER
            )
        if not ended:
            return None
        message = f"The issuer no longer stands behind the token of {token.links[-1].agent}."
        return objection(ended, message, "Stop, and report that to whoever gave you the task.")

    def _status(self, token: Verified) -> Status:
        known = self._statuses.get(token.digest)
        if known and (known.ended == "revoked" or _is_fresh(known)):
            return known
        status = parts.opened(trimmed(parts.within_limit(self._fetch(token))), Status, lambda _: self.key)
        if status.token != token.digest or not _is_fresh(status):
            raise _unknown("The status is for another token, or is not fresh.")
        if len(self._statuses) >= _STATUSES_REMEMBERED:
            self._statuses.clear()
        self._statuses[token.digest] = status
        return status

    def _fetch(self, token: Verified) -> object:
        if self._ask is None:
            raise _unknown("Give its Issuer a status function that asks the issuing gate's token_status.")
        try:
            return self._ask(token.text)
        except Exception as error:
            # Its text may hold an address with a password, and would be shown to an agent.
            raise _unknown(f"The status function raised {type(error).__name__}.") from error


def _is_fresh(status: Status) -> bool:
    return status.time - CLOCK_SKEW <= now() < status.expires


def _unknown(message: str) -> AuthorityError:
    return AuthorityError("revocation_unknown", message)

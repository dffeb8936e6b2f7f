"""An agent's authority, as its holder sees it."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Self, Unpack

from gatepost.authority.authority import Authority
from gatepost.authority.chain import Chain, Easing, Link
from gatepost.authority.operations import Finish
from gatepost.authority.tokens.foreign import watched
from gatepost.gate.options import CallOptions
from gatepost.model.decision import Decision
from gatepost.model.durations import Duration
from gatepost.witness.current import case_id

if TYPE_CHECKING:
    from gatepost.authority.tokens.token import Token
    from gatepost.gate.gate import Gate


class Grant:
    """Made by `Gate.grant` and `Grant.delegate`. Leaving `with grant:` finishes it."""

    def __init__(self, gate: "Gate", chain: Chain) -> None:
        self.gate = gate
        self.chain = watched(chain)
        self.id = chain.grant
        self.agent = chain.agent
        """The path of names from the root, such as `lead/summarizer`."""
        self.follow: Callable[[], Grant] | None = None
        """For a grant that stands for whichever term its name has: moves it on to the present one."""

    def eased(self, easing: Easing) -> "Grant":
        eased = Grant(self.gate, Chain(self.chain.links, easing, self.chain.follows))
        eased.follow = self.follow
        return eased

    def check(
        self, tool: str, input: Mapping[str, object], *, wait: Duration | None = None, **options: Unpack[CallOptions]
    ) -> Decision:
        """`Gate.check`, under this grant."""
        return self.gate.check(tool, input, wait=wait, grant=self, **options)

    async def acheck(
        self, tool: str, input: Mapping[str, object], *, wait: Duration | None = None, **options: Unpack[CallOptions]
    ) -> Decision:
        return await self.gate.acheck(tool, input, wait=wait, grant=self, **options)

    def permits(self, tool: str) -> bool:
        """Whether the tool is among those granted. `check(…, dry_run=True)` also looks at limits and the store."""
        return self.gate.pipeline.permits(self.chain, tool)

    def delegate(self, name: str, authority: Authority | None = None, *, separate: bool = False) -> "Grant":
        """A grant of what both `authority` and this one permit. Raises `AuthorityError` if this may not delegate.

        Without `authority`, it is the one that the policy declares for `name`. Delegating to a name again resumes
        that grant and its budgets, unless `separate`.
        """
        if separate:
            return self.gate.grants.mint(self.chain.links, name, authority, shared=False)
        return self.gate.grants.named(self.chain.links, name, authority)

    def token(self, holder: str, *, ttl: Duration = "1h") -> "Token":
        """This grant, signed for the public key `holder` to take to another process. Raises `AuthorityError`."""
        servers = self.gate.policy.above
        return self.gate.tokens.issue(self.chain, holder, ttl, os.path.realpath(servers.folder) if servers else "")

    def revoke(self, *, by: str | None = None, why: str = "") -> None:
        """Refuse every later call of this grant and of all below it, in any process, until its name is renewed."""
        self.gate.desk.revoke(self.id, by=by, why=why)

    def finish(self) -> None:
        """End this grant and all below it, because their work is done. That frees its place among live delegates."""
        link = Link(self.id, self.agent, 0, ())
        self.gate.recorder.perform(Finish(link, case_id(self.gate.state_dir)))
        self.gate.grants.forget(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.finish()

    def __repr__(self) -> str:
        return f"<Grant {self.agent} {self.id}>"

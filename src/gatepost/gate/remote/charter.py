"""A server's policy, as it binds agents. The agent and the server each judge with it.

Only the agent can see where a path leads or what a command does. All else the server works out again, from the fields
that the policy names, so that nothing in an agent's own settings can loosen it.
"""

from collections.abc import Callable, Container, Sequence
from functools import lru_cache

from msgspec.structs import replace

from gatepost.authority.authority import Limit
from gatepost.authority.chain import Chain, Easing, Link
from gatepost.authority.ledger import expiry
from gatepost.authority.terms import Terms
from gatepost.gate.governance import Governance
from gatepost.model.errors import PolicyError
from gatepost.model.patterns import listed
from gatepost.model.typed import typed
from gatepost.policy import Policy
from gatepost.policy.file import parse
from gatepost.policy.schema import PolicyFile
from gatepost.store.grants import NEVER

ANY_TERMS = Terms(("*",), ("*",))

Place = tuple[str, str, int]
"""A link of a chain: the id of its grant, its agent's path, and when it was made."""

_REMEMBERED = 4096


class Charter:
    """Relative paths start at `folder`. Raises `PolicyError`."""

    def __init__(self, text: str, folder: str = "/", real_path: Callable[[str], str] = str) -> None:
        self.text = text
        self.written = parse(text.encode(errors="replace"))
        self.policy = Policy(_without_files(typed(self.written, PolicyFile)), None, (), folder, real_path=real_path)
        self.governance = Governance(self.policy)
        named = (name.partition("/")[0] for name in (*self.policy.authorities, *self.policy.envelopes))
        self._agents = frozenset(name for name in named if "*" not in name)
        self._by_lower_case = {name.casefold(): name for name in self._agents}
        self.chain = lru_cache(_REMEMBERED)(self._chain)
        self.envelopes = lru_cache(_REMEMBERED)(lambda path: tuple(self.policy.envelopes_of(path)))

    def path_of(self, agent: str, own: Sequence[str]) -> str:
        """An agent's name on the server, for a key that may act as `own`.

        A name that means nothing there goes below the key's. One that is another agent's stays, to be refused.
        """
        return agent if agent.partition("/")[0] in self._agents else below(own, agent)

    def other_spelling(self, agent: str) -> str | None:
        """The name that the policy gives `agent`, if that differs from it only in letter case."""
        return None if agent in self._agents else self._by_lower_case.get(agent.casefold())

    def terms_of(self, path: str) -> Terms | None:
        return self.policy.authorities.get(path.rpartition("/")[2])

    def _chain(self, places: tuple[Place, ...], easing: Easing, on_server: bool) -> Chain | None:
        """`None` if the policy declares no authority for any of them."""
        links: tuple[Link, ...] = ()
        for grant, path, created in places:
            terms = self.terms_of(path) or ANY_TERMS
            expires = expiry(links, (terms,), created) if created else NEVER
            links += (Link(grant, path, expires, (placeless(terms) if on_server else terms,)),)
        return Chain(links, easing) if any(self.terms_of(path) for _, path, _ in places) else None


def below(own: Sequence[str], agent: str) -> str:
    if agent.partition("/")[0] in own:
        return agent
    return f"{own[0]}/{agent}" if agent else own[0]


def is_own(path: str, own: Container[str]) -> bool:
    return path.partition("/")[0] in own


def placeless(terms: Terms) -> Terms:
    limits = {key: replace(limit, paths=None, hosts=None) for key, limit in terms.arguments.items()}
    left = {key: limit for key, limit in limits.items() if replace(limit, optional=False) != Limit()}
    return replace(terms, arguments=left, effects=None)


def _without_files(settings: PolicyFile) -> PolicyFile:
    feeds = [feed for feed in listed(settings.vet.servers.feeds) if "://" not in feed]
    local = {"cedar": settings.cedar, "plugins": settings.plugins, "project_root": settings.project_root}
    for key, value in (*local.items(), ("vet.servers.feeds", feeds)):
        if value:
            raise PolicyError(f"{key}: a server's policy names no file or module; put that in each agent's own policy")
    return settings

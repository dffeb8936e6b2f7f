"""The roles, and who may use a route. Give a handler one of the audiences below as its `opt`."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

Role = Literal["agent", "reviewer", "auditor", "admin"]


class Principal(Struct, frozen=True):
    """Whoever made a request. A handler finds it in `request.user`."""

    name: str
    role: Role
    agents: tuple[str, ...] = ()
    """For an agent's key, every agent that it may act as. The first is `name`."""

    def is_among(self, audience: Mapping[str, frozenset[Role] | None]) -> bool:
        roles = audience["roles"]
        return roles is None or self.role in roles


def _only(*roles: Role) -> Mapping[str, frozenset[Role] | None]:
    return {"roles": frozenset(roles)}


ANYONE: Mapping[str, frozenset[Role] | None] = {"roles": None}
KNOWN = _only("agent", "reviewer", "auditor", "admin")
AGENTS = _only("agent")
READERS = _only("reviewer", "auditor", "admin")
REVIEWERS = _only("reviewer", "admin")
AUDITORS = _only("auditor", "admin")
ADMINS = _only("admin")

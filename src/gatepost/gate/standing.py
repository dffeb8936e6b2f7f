"""The authority that an agent would have under a policy, without granting it."""

from collections.abc import Collection, Sequence

from gatepost.authority.chain import Chain, Link
from gatepost.policy import Policy
from gatepost.store.grants import NEVER


def chain_under(policy: Policy, agent: str, granted: Sequence[Link], declared: Collection[str]) -> Chain | None:
    """What `policy` declares for each name in the agent's path, together with what code has `granted` to it.

    `declared` are the names whose granted terms began with a policy's own. An agent whose name has no terms
    acts under those above it.
    """
    links: list[Link] = []
    names, by_agent = agent.split("/"), {link.agent: link for link in granted}
    for depth, name in enumerate(names, 1):
        path = "/".join(names[:depth])
        link = by_agent.get(path) or Link("", path, NEVER, ())
        in_code = link.terms[1:] if name in declared or len(link.terms) > 1 else link.terms
        terms = (policy.authorities[name], *in_code) if name in policy.authorities else in_code
        if terms:
            links.append(Link(link.grant, path, link.expires, terms))
    return Chain(tuple(links)) if links else None

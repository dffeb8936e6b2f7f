"""The grants that adapters make where one agent starts another. Making or pausing one may raise `StoreError`."""

from collections.abc import Sequence

from msgspec.structs import replace

from gatepost.authority.authority import as_grant_name
from gatepost.authority.operations import Mint, Pause
from gatepost.authority.terms import Terms
from gatepost.gate.gate import Gate
from gatepost.gate.grant import Grant
from gatepost.gate.grants import ANYTHING
from gatepost.model.errors import AuthorityError
from gatepost.record.key import Key


def delegate(parent: Grant, name: str, terms: Sequence[Terms], crossing: Sequence[str]) -> Grant:
    """A grant of its own for one crossing, or the one that it paused with. Raises `AuthorityError`.

    All of `terms` hold. With none, it is what the parent may hand on.
    """
    grants, name = parent.gate.grants, as_grant_name(name)
    every, label = tuple(terms) or grants.terms(name, ANYTHING), _label(parent.gate.recorder.key, crossing)
    try:
        return grants.make(Mint(parent.chain.links, name, every, shared=False, paused_in=label))
    except AuthorityError as error:
        if error.code != "grant_ended" or not parent.follow:
            raise
    return grants.make(Mint(parent.follow().chain.links, name, every, shared=False, paused_in=label))


def pause(grant: Grant, crossing: Sequence[str]) -> None:
    """Leave a grant for `delegate` to find again, in any process, with what it has spent."""
    recorder = grant.gate.recorder
    recorder.perform(Pause(grant.id, _label(recorder.key, crossing)))


def unlimited(gate: Gate, agent: str) -> Grant:
    """A grant for a parent that has no authority, so that its delegate has a place below it in the tree."""
    root, *below = map(as_grant_name, agent.split("/"))
    grant = gate.grants.mint((), root, ANYTHING)
    for name in below:
        grant = grant.delegate(name, ANYTHING)
    return grant


def is_below(grant: Grant, ancestor: Grant) -> bool:
    return any(link.grant == ancestor.id for link in grant.chain.links)


def for_crossing(grant: Grant, tool: str, *, counted: bool) -> Grant:
    """`grant`, as it judges a call that does nothing but start a delegate."""
    return grant.eased(replace(grant.chain.easing, crossing=tool, counted=counted))


def paid_by(grant: Grant, payers: Sequence[Grant]) -> Grant:
    """`grant`, as it judges a call that has just been charged to `payers`. What they share is not spent again."""
    paid = [link for payer in payers if payer.gate.shares_store(grant.gate) for link in payer.chain.links]
    shared = (link for link in grant.chain.links if any((link.grant, link.terms) == (p.grant, p.terms) for p in paid))
    return grant.eased(replace(grant.chain.easing, paid=tuple(link.grant for link in shared)))


def _label(key: Key, crossing: Sequence[str]) -> str:
    return key.digest_of("paused", *crossing).hex()

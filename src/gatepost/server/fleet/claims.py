"""An agent's own claim can only add to the server's, and can touch nothing that is another's."""

from collections.abc import Container
from decimal import Decimal

from msgspec.structs import replace

from gatepost.model.claim import Claim, Condition, Mark
from gatepost.model.errors import GatepostError
from gatepost.model.fields import as_number
from gatepost.store.grants import NEVER

_MOST_PARTS = 1024
_LONGEST_METER = 2048


def confined(claim: Claim, owner: str, grants: Container[str]) -> Claim:
    """`grants` are those on whose meters it may draw. Raises `GatepostError` for what no Gatepost would send."""
    parts = (claim.charges, claim.windows, claim.conditions, claim.marks, claim.session_marks, claim.marks_of_success)
    is_sound = (
        sum(map(len, parts)) <= _MOST_PARTS
        and all(grant_of(meter) in grants and len(meter.encode()) <= _LONGEST_METER for meter in meters_of(claim))
        and all(_is_amount(each.amount) and _is_amount(each.ceiling) for each in claim.charges)
        and all(
            0 < each.count < NEVER and 0 < each.length < NEVER and each.meter.endswith(f":{each.count}/{each.length}")
            for each in claim.windows
        )
        and not (isinstance(claim.stakes, Decimal) and claim.stakes.is_nan())
    )
    if not is_sound:
        raise GatepostError("the claim is not one that this key can make")
    if not any(parts[2:]):
        return claim

    def own(marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
        return tuple(("of", owner, *mark) for mark in marks[:_MOST_PARTS])

    return replace(
        claim,
        conditions=tuple(Condition(each.finding, own(each.present), own(each.absent)) for each in claim.conditions),
        marks=own(claim.marks),
        session_marks=own(claim.session_marks),
        marks_of_success=own(claim.marks_of_success),
    )


def meters_of(claim: Claim) -> list[str]:
    return [*(each.meter for each in claim.charges), *(each.meter for each in claim.windows)]


def grant_of(meter: str) -> str:
    return meter.partition(":")[0]


def joined(agents: Claim | None, servers: Claim | None) -> Claim | None:
    """Where both charge one meter, both ceilings hold and the server's amount is paid."""
    if agents is None or servers is None:
        return agents or servers
    stakes = [each for each in (agents.stakes, servers.stakes) if each is not None]
    return Claim(
        (*agents.findings, *servers.findings),
        servers.grant or agents.grant,
        (*agents.charges, *servers.charges),
        tuple({each.meter: each for each in (*agents.windows, *servers.windows)}.values()),
        (*agents.conditions, *servers.conditions),
        (*agents.marks, *servers.marks),
        (*agents.session_marks, *servers.session_marks),
        (*agents.marks_of_success, *servers.marks_of_success),
        max(stakes, default=None),
        max(servers.sample, agents.sample),
    )


def _is_amount(number: object) -> bool:
    exact = as_number(number)
    return exact is not None and exact >= 0

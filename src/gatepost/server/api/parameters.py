"""Query parameters that several routes share."""

from typing import Annotated

from litestar.params import QueryParameter

from gatepost.record.selection import Selection
from gatepost.store.entries import LAST_SEQ

Limit = Annotated[int, QueryParameter(ge=1, le=500, description="The most that the page holds.")]
Before = Annotated[int | None, QueryParameter(ge=1, le=LAST_SEQ, description="The `next` of the page before.")]

_LONGEST = 4096
_TIME = "UTC unless it has a zone: 2027-01-31, 2027-01-31T14:00Z, 2h or yesterday."


async def selection_in_query(
    agent: Annotated[str | None, QueryParameter(max_length=_LONGEST, description="An agent and its delegates.")] = None,
    case: Annotated[
        str | None, QueryParameter(max_length=_LONGEST, description="An id, or a client's reference.")
    ] = None,
    tool: Annotated[str | None, QueryParameter(max_length=_LONGEST)] = None,
    action: Annotated[str | None, QueryParameter(max_length=16, description="allow, defer, review or deny.")] = None,
    reason: Annotated[str | None, QueryParameter(max_length=_LONGEST, description="A reason code.")] = None,
    session: Annotated[str | None, QueryParameter(max_length=_LONGEST)] = None,
    since: Annotated[str | None, QueryParameter(max_length=100, description=_TIME)] = None,
    until: Annotated[
        str | None, QueryParameter(max_length=100, description=f"{_TIME} A day counts to its end.")
    ] = None,
) -> Selection:
    return Selection(
        agent=agent, case=case, tool=tool, action=action, reason=reason, session=session, since=since, until=until
    )

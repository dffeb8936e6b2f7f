"""Query parameters that several routes share."""

from typing import Annotated, Any

from litestar.connection import ASGIConnection
from litestar.di import Provide
from litestar.handlers import BaseRouteHandler
from litestar.params import QueryParameter

from gatepost.model.errors import GatepostError
from gatepost.model.mistakes import unknown
from gatepost.record.selection import Selection
from gatepost.store.entries import LAST_SEQ

Limit = Annotated[int, QueryParameter(ge=1, le=500, description="The most that the page holds.")]
Before = Annotated[int | None, QueryParameter(ge=1, le=LAST_SEQ, description="The `next` of the page before.")]

_LONGEST = 4096
_TIME = "UTC unless it has a zone: 2027-01-31, 2027-01-31T14:00Z, 2h or yesterday."


def selecting(*others: str) -> dict[str, Any]:
    """The options of a route that takes a `selection`, and `others` beside it.

    Any other name is refused, or a misspelt filter would select the whole record.
    """
    known = (*Selection.__struct_fields__, *others)

    async def refuse_unknown(connection: ASGIConnection[Any, Any, Any, Any], _: BaseRouteHandler) -> None:
        for name in connection.query_params:
            if name not in known:
                raise GatepostError(unknown("parameter", name, known))
            if len(connection.query_params.getall(name)) > 1:
                raise GatepostError(f"{name} is given more than once; it takes one value")

    return {"dependencies": {"selection": Provide(_selection_in_query)}, "guards": [refuse_unknown]}


async def _selection_in_query(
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

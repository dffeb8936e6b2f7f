"""Halts and grants."""

from typing import Annotated, Any

from litestar import Request, get, post
from litestar.di import NamedDependency
from litestar.params import JSONBody, QueryParameter

from gatepost.gate.remote.views import AgentOrder, Changes, Delegations, GrantOrder, Halted
from gatepost.model.errors import GatepostError
from gatepost.oversight.desk import Desk
from gatepost.server.access.roles import ADMINS, READERS, REVIEWERS, Principal
from gatepost.server.catalog import standing
from gatepost.server.service import Service
from gatepost.store.halts import Halt


@get("/v1/halts", opt=READERS, tags=["halts"])
async def list_halts(service: NamedDependency[Service]) -> list[Halt]:
    """Who is halted, oldest first."""
    return await service.run(standing.halts)


@post("/v1/halts", opt=REVIEWERS, tags=["halts"], status_code=200)
async def halt(
    service: NamedDependency[Service], request: Request[Principal, Any, Any], data: JSONBody[AgentOrder]
) -> Halted:
    """Refuse every call of an agent and its delegates, or with `*` of all agents."""
    return await service.run(lambda recorder: standing.halt(recorder, _named(data.agent), request.user.name, data.why))


@post("/v1/halts/resume", opt=REVIEWERS, tags=["halts"], status_code=200)
async def resume(
    service: NamedDependency[Service], request: Request[Principal, Any, Any], data: JSONBody[AgentOrder]
) -> list[Halt]:
    """Lift an agent's halt, or with `*` every halt, and give those lifted."""
    agent = _named(data.agent)
    return await service.run(lambda recorder: Desk(recorder).resume(agent, by=request.user.name, why=data.why))


@get("/v1/grants", opt=READERS, tags=["grants"])
async def get_tree(
    service: NamedDependency[Service],
    fold: Annotated[bool, QueryParameter(description="One node for the ended grants of a name.")] = True,
) -> Delegations:
    """The delegation tree, with what each grant has left."""
    return await service.run(lambda recorder: standing.delegations(recorder, fold))


@post("/v1/grants/revoke", opt=REVIEWERS, tags=["grants"], status_code=200)
async def revoke(
    service: NamedDependency[Service], request: Request[Principal, Any, Any], data: JSONBody[GrantOrder]
) -> Changes:
    """Refuse every later call of a grant and of all below it, until it is renewed."""
    grant, by = _named(data.grant), request.user.name
    return Changes(await service.run(lambda recorder: Desk(recorder).revoke(grant, by=by, why=data.why)))


@post("/v1/grants/renew", opt=ADMINS, tags=["grants"], status_code=200)
async def renew(
    service: NamedDependency[Service], request: Request[Principal, Any, Any], data: JSONBody[GrantOrder]
) -> Changes:
    """End a grant and lift its revocation, so that the next one of that name starts with whole budgets."""
    grant, by = _named(data.grant), request.user.name
    return Changes(await service.run(lambda recorder: Desk(recorder).renew(grant, by=by, why=data.why)))


def _named(name: str) -> str:
    if not name.strip():
        raise GatepostError("the name is empty")
    return name.strip()


ROUTES = [list_halts, halt, resume, get_tree, revoke, renew]

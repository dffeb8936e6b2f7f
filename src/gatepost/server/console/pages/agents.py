"""The delegation tree, and halts."""

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import URLEncodedBody
from msgspec import Struct

from gatepost.gate.remote.views import Name, Text
from gatepost.model.errors import GatepostError
from gatepost.oversight.desk import Desk
from gatepost.server.access.roles import ADMINS, READERS, REVIEWERS
from gatepost.server.catalog import standing
from gatepost.server.console.visit import Page, Visit, see


class AboutGrant(Struct):
    grant: Name
    why: Text = ""


class AboutAgent(Struct):
    agent: Name
    why: Text = ""


@get("/delegation", opt=READERS)
async def show_delegation(visit: NamedDependency[Visit]) -> Page:
    return await visit.page("delegation.html", delegations=await visit.run(standing.delegations))


@post("/delegation/revoke", opt=REVIEWERS)
async def revoke(visit: NamedDependency[Visit], data: URLEncodedBody[AboutGrant]) -> Page:
    await visit.run(lambda recorder: Desk(recorder).revoke(data.grant, by=visit.user.name, why=data.why))
    return see("/delegation", done="revoked")


@post("/delegation/renew", opt=ADMINS)
async def renew(visit: NamedDependency[Visit], data: URLEncodedBody[AboutGrant]) -> Page:
    await visit.run(lambda recorder: Desk(recorder).renew(data.grant, by=visit.user.name, why=data.why))
    return see("/delegation", done="renewed")


@get("/halts", opt=READERS)
async def show_halts(visit: NamedDependency[Visit]) -> Page:
    return await visit.page("halts.html")


@post("/halts", opt=REVIEWERS)
async def halt(visit: NamedDependency[Visit], data: URLEncodedBody[AboutAgent]) -> Page:
    if not (agent := data.agent.strip()):
        return await visit.page("halts.html", GatepostError("say which agent to halt"))
    halted = await visit.run(lambda recorder: standing.halt(recorder, agent, visit.user.name, data.why))
    if halted.doubt:
        return await visit.page("halts.html", doubt=halted.doubt)
    return see("/halts", done="halted")


@post("/halts/resume", opt=REVIEWERS)
async def resume(visit: NamedDependency[Visit], data: URLEncodedBody[AboutAgent]) -> Page:
    lifted = await visit.attempt(lambda recorder: Desk(recorder).resume(data.agent, by=visit.user.name, why=data.why))
    if isinstance(lifted, GatepostError):
        return await visit.page("halts.html", lifted)
    return see("/halts", done="resumed")


ROUTES = [show_delegation, revoke, renew, show_halts, halt, resume]

"""MCP tools that have changed or look suspect."""

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, URLEncodedBody

from gatepost.gate.remote.views import answer_pin
from gatepost.server.access.roles import READERS, REVIEWERS
from gatepost.server.catalog import standing
from gatepost.server.console.pages.reviews import Answer
from gatepost.server.console.visit import Page, Visit, see
from gatepost.vet.definitions.pins import Standing, State
from gatepost.vet.definitions.words import difference


@get("/tools", opt=READERS)
async def show_tools(visit: NamedDependency[Visit], show: FromQuery[State] = "held") -> Page:
    found = await visit.run(lambda recorder: standing.pins(recorder, [show]))
    return await visit.page("tools.html", pins=found, show=show)


@get("/tools/{pin_id:str}", opt=READERS)
async def show_tool(visit: NamedDependency[Visit], pin_id: FromPath[str]) -> Page:
    found = await visit.run(lambda recorder: standing.pin(recorder, pin_id))
    changes, whole = difference(Standing(found.pin, found.earlier)), difference(Standing(found.pin, None))
    unsigned = (f" {line[1:]}" for line in whole)
    return await visit.page("tool.html", pin=found.pin, earlier=found.earlier, difference=changes, whole=unsigned)


@post("/tools/{pin_id:str}", opt=REVIEWERS)
async def answer_tool(visit: NamedDependency[Visit], pin_id: FromPath[str], data: URLEncodedBody[Answer]) -> Page:
    approves = data.answer == "approve"
    await visit.run(lambda recorder: answer_pin(recorder, pin_id, approves, visit.user.name, data.note))
    return see("/tools", done="tool-approved" if approves else "tool-rejected")


ROUTES = [show_tools, show_tool, answer_tool]

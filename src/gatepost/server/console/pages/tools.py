"""MCP tools that have changed or look suspect."""

from typing import Annotated

from litestar import get, post

from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import READERS, REVIEWERS
from gatepost.server.catalog import standing
from gatepost.server.console.pages.reviews import Answer
from gatepost.server.console.visit import FORM, Page, Visit, see
from gatepost.vet.definitions import pins
from gatepost.vet.definitions.pins import Pin, Standing, State
from gatepost.vet.definitions.words import difference


@get("/tools", opt=READERS)
async def show_tools(visit: Visit, show: State = "held") -> Page:
    found = await visit.run(lambda recorder: standing.pins(recorder, [show]))
    return await visit.page("tools.html", pins=found, show=show)


@get("/tools/{pin_id:str}", opt=READERS)
async def show_tool(visit: Visit, pin_id: str) -> Page:
    found = await visit.run(lambda recorder: standing.pin(recorder, pin_id))
    changes, whole = difference(Standing(found.pin, found.earlier)), difference(Standing(found.pin, None))
    unsigned = (f" {line[1:]}" for line in whole)
    return await visit.page("tool.html", pin=found.pin, earlier=found.earlier, difference=changes, whole=unsigned)


@post("/tools/{pin_id:str}", opt=REVIEWERS)
async def answer_tool(visit: Visit, pin_id: str, data: Annotated[Answer, FORM]) -> Page:
    def answer(recorder: Recorder) -> Pin:
        with recorder.changing() as store:
            return pins.answer(store, recorder.key, pin_id, data.answer == "approve", visit.user.name, data.note)

    pin = await visit.run(answer)
    return see("/tools", done="tool-approved" if pin.state == "pinned" else "tool-rejected")


ROUTES = [show_tools, show_tool, answer_tool]

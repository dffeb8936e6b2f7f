"""What MCP servers have shown of themselves."""

from typing import Annotated, Any, Literal

from litestar import Request, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody, QueryParameter

from gatepost.gate.remote.views import Note, PinAnswer, PinVersions, answer_pin
from gatepost.server.access.roles import READERS, REVIEWERS, Principal
from gatepost.server.catalog import standing
from gatepost.server.service import Service
from gatepost.vet.definitions.pins import STATES, Pin


@get("/v1/pins", opt=READERS, tags=["pins"])
async def list_pins(
    service: NamedDependency[Service],
    shown: Annotated[Literal["held", "pinned", "rejected", "all"], QueryParameter(name="state")] = "held",
) -> list[Pin]:
    """Versions of tool definitions, oldest first within a state."""
    return await service.run(lambda recorder: standing.pins(recorder, STATES if shown == "all" else (shown,)))


@get("/v1/pins/{pin_id:str}", opt=READERS, tags=["pins"])
async def get_pin(service: NamedDependency[Service], pin_id: FromPath[str]) -> PinVersions:
    """One version, with the newest other one that may be used."""
    return await service.run(lambda recorder: standing.pin(recorder, pin_id))


@post("/v1/pins/{pin_id:str}/approve", opt=REVIEWERS, tags=["pins"], status_code=200)
async def approve_pin(
    service: NamedDependency[Service],
    request: Request[Principal, Any, Any],
    pin_id: FromPath[str],
    data: JSONBody[Note],
) -> PinAnswer:
    """Accept exactly this definition from now on."""
    return await service.run(lambda recorder: answer_pin(recorder, pin_id, True, request.user.name, data.why))


@post("/v1/pins/{pin_id:str}/reject", opt=REVIEWERS, tags=["pins"], status_code=200)
async def reject_pin(
    service: NamedDependency[Service],
    request: Request[Principal, Any, Any],
    pin_id: FromPath[str],
    data: JSONBody[Note],
) -> PinAnswer:
    """Refuse this definition, also if it was pinned or approved."""
    return await service.run(lambda recorder: answer_pin(recorder, pin_id, False, request.user.name, data.why))


ROUTES = [list_pins, get_pin, approve_pin, reject_pin]

"""The routes of `Gate(url=…)`. They change with the library, so the OpenAPI spec leaves them out."""

from typing import Any, TypeVar

from litestar import Request, get, post
from msgspec import Raw, json

from gatepost.gate.remote import wire
from gatepost.model.errors import AuthorityError, GatepostError, StoreError
from gatepost.record.settle import Settlement
from gatepost.server.access.roles import AGENTS, Principal
from gatepost.server.fleet.arrivals import Arrivals
from gatepost.server.fleet.fleet import Fleet
from gatepost.server.fleet.operations import AnyOperation, Operating

T = TypeVar("T")
FromAgent = Request[Principal, Any, Any]

_OPTIONS: dict[str, Any] = {
    "opt": AGENTS,
    "status_code": 200,
    "media_type": "application/json",
    "include_in_schema": False,
}
_ASK, _ENTRIES = json.Decoder(wire.Ask), json.Decoder(list[Settlement])
_OPERATION: json.Decoder[AnyOperation] = json.Decoder(AnyOperation)


@get(wire.WELCOME, **_OPTIONS)
async def welcome(request: FromAgent) -> bytes:
    edition = await _fleet(request).edition()
    return json.encode(wire.Welcome(request.user.agents, edition.key.shared, edition.version.text, edition.tag))


@post(wire.DECIDE, **_OPTIONS)
async def decide(request: FromAgent) -> bytes:
    fleet, ask = _fleet(request), _decoded(_ASK, await request.body())
    return json.encode(await fleet.decide(request.user, await fleet.edition(), ask))


@post(wire.ENTRIES, **_OPTIONS)
async def entries(request: FromAgent) -> bytes:
    fleet, settlements = _fleet(request), _decoded(_ENTRIES, await request.body())
    arrivals = Arrivals(request.user, (await fleet.edition()).key, settlements)
    return json.encode(wire.Receipt(await fleet.writer.do(arrivals)))


@post(wire.OPERATE, **_OPTIONS)
async def operate(request: FromAgent) -> bytes:
    fleet, operation = _fleet(request), _decoded(_OPERATION, await request.body())
    caller, charter = request.user, (await fleet.edition()).charter
    try:
        value = await fleet.service.run(lambda each: Operating(each, caller, charter, fleet.lineages).do(operation))
    except StoreError:
        raise
    except GatepostError as error:
        texts = error.args if isinstance(error, AuthorityError) else (str(error),)
        return json.encode(wire.Result(error=(type(error).__name__, texts)))
    return json.encode(wire.Result(Raw(json.encode(value))))


def _fleet(request: FromAgent) -> Fleet:
    fleet: Fleet = request.app.state.fleet
    return fleet


def _decoded(decoder: json.Decoder[T], body: bytes) -> T:
    try:
        return decoder.decode(body)
    except RecursionError:
        raise GatepostError("the body is nested too deeply") from None


ROUTES = [welcome, decide, entries, operate]

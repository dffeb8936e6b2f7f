"""Whether this replica is alive and ready, and its metrics."""

from litestar import Response, get, head
from litestar.datastructures import State
from litestar.types import Scope
from msgspec import Struct
from prometheus_client import generate_latest

from gatepost.server.access.roles import ANYONE, AUDITORS
from gatepost.server.metrics import REGISTRY

_PROMETHEUS_TEXT = "text/plain; version=0.0.4"


class Health(Struct):
    status: str


@get("/healthz", opt=ANYONE)
async def alive() -> Health:
    """The process answers. The store is not asked."""
    return Health("ok")


@get("/readyz", opt=ANYONE)
async def ready(state: State) -> Health:
    """The store answers too. Otherwise it is a 503."""
    await state.readiness.require()
    return Health("ok")


@head(["/healthz", "/readyz"], opt=ANYONE, include_in_schema=False)
async def status_alone(state: State, scope: Scope) -> None:
    """Many monitors ask with HEAD."""
    if scope["path_template"] == "/readyz":
        await state.readiness.require()


@get("/metrics", opt=AUDITORS, media_type="text/plain")
async def metrics() -> Response[str]:
    """This replica's metrics, for Prometheus."""
    return Response(generate_latest(REGISTRY).decode(), media_type=_PROMETHEUS_TEXT)


ROUTES = [alive, ready, status_alone, metrics]

"""The API's OpenAPI spec."""

import asyncio
from functools import cache
from importlib.metadata import version
from typing import Any

from litestar import Litestar, Response, get
from litestar.di import Provide
from litestar.openapi import OpenAPIConfig
from litestar.routes import HTTPRoute
from msgspec import Struct
from msgspec.json import encode, schema_components

from gatepost.server import api
from gatepost.server.access.roles import ANYONE
from gatepost.server.errors import Failure
from gatepost.server.routes import routes_in

_ALWAYS = {
    400: "The request cannot be used as it is.",
    421: "The server is on loopback, and does not go by that host name.",
    503: "The store cannot be reached. Try again.",
}
_WITH_A_KEY = {
    401: "The key is missing, unknown or revoked.",
    403: "The key's role does not permit this.",
    404: "What the request names does not exist.",
    429: "Too many requests. `Retry-After` gives the seconds to wait.",
}
_WHEN_CHANGING = {409: "The present state does not permit this.", 413: "The body is too large."}
_FAILURE = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}


@get("/openapi.json", opt=ANYONE, include_in_schema=False)
async def openapi() -> Response[bytes]:
    return Response(await asyncio.to_thread(_spec), media_type="application/json")


@cache
def _spec() -> bytes:
    """From an application of the API's routes alone: Litestar would add routes and outside assets to the real one."""
    app = Litestar(
        routes_in(api),
        dependencies={"service": Provide(lambda: None, sync_to_thread=False)},
        openapi_config=OpenAPIConfig("Gatepost", version("gatepost"), use_handler_docstrings=True),
        logging_config=None,
    )
    spec: dict[str, Any] = app.openapi_schema.to_schema()
    for route in app.routes:
        if isinstance(route, HTTPRoute):
            for method, (handler, _) in route.route_handler_map.items():
                if operation := spec["paths"].get(route.path_format, {}).get(method.lower()):
                    _document(operation, method, handler.opt.get("roles", ()))
                    if "requestBody" in operation:
                        _close(spec, operation, handler.parsed_fn_signature.parameters["data"].annotation)
    spec["components"]["schemas"] |= schema_components([Failure])[1]
    spec["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return encode(spec)


def _close(spec: dict[str, Any], operation: dict[str, Any], body: type[Struct]) -> None:
    """Litestar does not say that a body takes no other keys."""
    if body.__struct_config__.forbid_unknown_fields:
        name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        spec["components"]["schemas"][name]["additionalProperties"] = False


def _document(operation: dict[str, Any], method: str, roles: Any) -> None:
    failures = _ALWAYS | (_WHEN_CHANGING if method != "GET" else {})
    if roles is not None:
        failures |= _WITH_A_KEY
        operation["security"] = [{"key": []}]
        operation["description"] = f"{operation.get('description', '')}\n\nRoles: {', '.join(sorted(roles))}.".strip()
    for status, meaning in sorted(failures.items()):
        operation["responses"][str(status)] = {"description": meaning, "content": _FAILURE}
    # Uvicorn itself answers a request that it cannot parse, such as one with an address of over 64 KB.
    operation["responses"]["400"]["content"] = _FAILURE | {"text/plain": {"schema": {"type": "string"}}}


ROUTES = [openapi]

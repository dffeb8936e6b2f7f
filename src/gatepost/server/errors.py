"""Turning every failure into an answer: `{"error": code, "message": text}`, or a page for a browser."""

import math
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException
from msgspec import DecodeError, Struct

from gatepost.model.errors import (
    Absent,
    AuthorityError,
    GatepostError,
    OversightError,
    PolicyError,
    StoreError,
    Unreadable,
)
from gatepost.read.secrets import mask_secrets
from gatepost.server.logs import log

FOR_PROGRAMS = ("/v1/", "/metrics", "/healthz", "/readyz")
"""How the paths start that never answer with a page, or with a redirect to one."""

_LONGEST_MESSAGE = 2000


class Failure(Struct):
    """What went wrong. `error` is a stable code, and `message` is for a person."""

    error: str
    message: str


class Refusal(GatepostError):
    """An error that chooses its own status and code."""

    def __init__(self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, dict(headers or {})

    @property
    def sentence(self) -> str:
        text = str(self)
        return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


class TooMany(Refusal):
    def __init__(self, what: str, seconds: float) -> None:
        wait = math.ceil(seconds)
        when = f"{math.ceil(wait / 60)} minutes" if wait > 60 else "a moment"
        super().__init__(429, "too_many_requests", f"too many {what}; try again in {when}", {"Retry-After": str(wait)})


def answer(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    refusal = as_refusal(error)
    text = mask_secrets(str(refusal))[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
    wants_page = "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith(FOR_PROGRAMS)
    if refusal.status >= 400 and wants_page:
        from gatepost.server.templating import ENVIRONMENT

        page = ENVIRONMENT.get_template("error.html").render(status=refusal.status, message=text)
        return Response(page, status_code=refusal.status, headers=refusal.headers, media_type="text/html")
    return Response(Failure(refusal.code, text), status_code=refusal.status, headers=refusal.headers)


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case StoreError():
            # Its text names files and addresses, which are for the operator.
            log.error("store_unavailable", extra={"fields": {"cause": str(error)}})
            return Refusal(503, "store_unavailable", "the store cannot be reached; try again", {"Retry-After": "1"})
        case AuthorityError():
            return Refusal(409, error.code, error.args[1])
        case Absent():
            return Refusal(404, "not_found", str(error))
        case OversightError():
            return Refusal(409, "conflict", str(error))
        case PolicyError():
            return Refusal(400, "invalid", str(error))
        case Unreadable():
            return Refusal(400, error.code, str(error))
        case GatepostError() | DecodeError():
            return Refusal(400, "bad_request", str(error))
        case UnicodeError():
            return Refusal(400, "bad_request", "the request holds text that is not valid UTF-8")
        case HTTPException() if error.status_code < 500:
            code = HTTPStatus(error.status_code).phrase.lower().replace(" ", "_")
            return Refusal(error.status_code, code, _explained(error), error.headers)
    log.error("internal_error", exc_info=error)
    return Refusal(500, "internal_error", "the server failed; its log says where")


def _explained(error: HTTPException) -> str:
    if error.extra == [{"message": "'data'", "key": "data", "source": "body"}]:
        return "the request needs a body"
    if isinstance(error.extra, list) and error.extra:
        return "; ".join(f"{each.get('key', 'body')}: {each.get('message')}" for each in error.extra)
    return error.detail

"""Telling a request that our own page made from one that another site had the browser make."""

from collections.abc import Mapping
from hmac import compare_digest
from urllib.parse import parse_qs

from gatepost.server.access.tokens import digest_of
from gatepost.server.errors import Refusal

FIELD, HEADER = "_csrf_token", b"x-csrf-token"


def token_for(session: str) -> str:
    return digest_of("csrf", session)


def require_same_origin(headers: Mapping[bytes, bytes], public_url: str | None) -> None:
    """This also guards signing in, which has no session to tie a token to. Only browsers send these headers."""
    if site := headers.get(b"sec-fetch-site"):
        is_ours = site in (b"same-origin", b"none")
    elif origin := headers.get(b"origin"):
        is_ours = origin.partition(b"://")[2] == headers.get(b"host") or origin.decode("latin-1") == public_url
    else:
        is_ours = True
    if not is_ours:
        raise Refusal(403, "csrf", "this request came from another site; behind a proxy, the server needs --public-url")


def require_token(session: str, headers: Mapping[bytes, bytes], body: bytes) -> None:
    given = headers.get(HEADER) or parse_qs(body.decode("latin-1")).get(FIELD, [""])[0].encode()
    if not compare_digest(given, token_for(session).encode()):
        raise Refusal(403, "csrf", "the form has no valid CSRF token; reload the page and try again")

"""Talking to an OpenID Connect provider: the authorization code flow, with PKCE.

It contacts only the configured issuer, and the endpoints that the issuer names. Nothing is cached, so keys can rotate.
"""

import secrets
from hashlib import sha256
from time import monotonic
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote, urlencode

import urllib3
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from joserfc.util import urlsafe_b64encode
from msgspec import DecodeError, Struct
from msgspec.json import decode

from gatepost.connections import pool_through, proxy_for, whole_body
from gatepost.server.access.tokens import digest_of
from gatepost.server.errors import Refusal
from gatepost.server.logs import log
from gatepost.server.settings import Oidc, is_private_channel

_PATIENCE_SECONDS = 10
_LEEWAY_SECONDS = 60
_MOST_BYTES = 1024 * 1024
_REGISTRY = JWSRegistry(
    algorithms=[f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)],
    strict_check_header=False,  # Providers add headers of their own.
)

T = TypeVar("T")


class Flow(NamedTuple):
    """The secrets of one sign-in. All come from a seed that only the browser keeps, so any replica can finish it."""

    state: str
    nonce: str
    verifier: str

    @classmethod
    def of(cls, seed: str) -> Self:
        return cls(*(digest_of(field, seed) for field in cls._fields))


class _Discovery(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class _Tokens(Struct):
    id_token: str


def new_seed() -> str:
    return secrets.token_hex(32)


def authorization_url(oidc: Oidc, flow: Flow, redirect_uri: str) -> str:
    endpoint = _discover(oidc).authorization_endpoint
    query = {
        "response_type": "code",
        "client_id": oidc.client_id,
        "redirect_uri": redirect_uri,
        "scope": oidc.scopes,
        "state": flow.state,
        "nonce": flow.nonce,
        "code_challenge": urlsafe_b64encode(sha256(flow.verifier.encode()).digest()).decode(),
        "code_challenge_method": "S256",
    }
    return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}"


def claims_for(oidc: Oidc, flow: Flow, redirect_uri: str, code: str) -> dict[str, Any]:
    """Trade the code for an ID token, and check that as OpenID Connect Core 3.1.3.7 says."""
    found = _discover(oidc)
    form = {"grant_type": "authorization_code", "code": code, "redirect_uri": redirect_uri}
    form |= {"code_verifier": flow.verifier}
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    if oidc.client_secret and "client_secret_basic" in found.token_endpoint_auth_methods_supported:
        headers |= urllib3.make_headers(basic_auth=f"{quote(oidc.client_id, '')}:{quote(oidc.client_secret, '')}")
    else:
        form |= {"client_id": oidc.client_id} | ({"client_secret": oidc.client_secret} if oidc.client_secret else {})
    token = _fetch("token endpoint", found.token_endpoint, _Tokens, urlencode(form), headers).id_token
    keys: Any = _fetch("key set", found.jwks_uri, dict)
    try:
        claims = jwt.decode(token, KeySet.import_key_set(keys), registry=_REGISTRY).claims
        jwt.JWTClaimsRegistry(
            leeway=_LEEWAY_SECONDS,
            iss={"essential": True, "value": found.issuer},
            aud={"essential": True, "value": oidc.client_id},
            azp={"essential": isinstance(claims.get("aud"), list) and len(claims["aud"]) > 1, "value": oidc.client_id},
            nonce={"essential": True, "value": flow.nonce},
            sub={"essential": True},
            exp={"essential": True},
            iat={"essential": True},
        ).validate(claims)
    except (JoseError, ValueError, KeyError, TypeError) as error:
        raise _failed(401, f"its ID token is not valid: {error}") from error
    return claims


def _discover(oidc: Oidc) -> _Discovery:
    found = _fetch("discovery document", f"{oidc.issuer.rstrip('/')}/.well-known/openid-configuration", _Discovery)
    if found.issuer.rstrip("/") != oidc.issuer.rstrip("/"):
        raise _failed(503, f"it calls itself {found.issuer}, which is not --oidc-issuer")
    if not all(map(is_private_channel, (found.authorization_endpoint, found.token_endpoint, found.jwks_uri))):
        raise _failed(503, "it names an endpoint that does not use HTTPS")
    return found


def _fetch(what: str, url: str, shape: type[T], form: str | None = None, headers: dict[str, str] | None = None) -> T:
    try:
        with pool_through(proxy_for(url)).request(
            "POST" if form else "GET",
            url,
            body=form,
            headers={"Accept": "application/json", **(headers or {})},
            timeout=_PATIENCE_SECONDS,
            retries=False,
            preload_content=False,
        ) as reply:
            if reply.status != 200:
                raise _failed(401 if form and reply.status < 500 else 503, f"its {what} answered {reply.status}")
            return decode(whole_body(reply, monotonic() + _PATIENCE_SECONDS, _MOST_BYTES), type=shape)
    except (urllib3.exceptions.HTTPError, DecodeError, UnicodeError, RecursionError) as error:
        raise _failed(503, f"its {what} could not be read: {error}") from error


def _failed(status: int, cause: str) -> Refusal:
    log.error("oidc_failed", extra={"fields": {"cause": cause}})
    return Refusal(status, "oidc_failed", "signing in through the provider failed; the server's log says why")

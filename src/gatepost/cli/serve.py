"""`gatepost serve`: from options to settings that are known to be sound."""

import math
import os
from ipaddress import ip_network
from urllib.parse import urlsplit

from gatepost.cli.commands.server import ServeOptions
from gatepost.model.errors import GatepostError
from gatepost.model.extras import needs
from gatepost.record.location import database_url
from gatepost.server.access.names import person_role
from gatepost.server.access.roles import Role
from gatepost.server.settings import Oidc, Settings, is_loopback, is_private_channel
from gatepost.store import postgres
from gatepost.store.folder import state_folder

_LAST_PORT = 65535


def serve(options: ServeOptions) -> int:
    settings = settings_from(options)
    with needs("server", "`gatepost serve`"):
        from gatepost.server import running

    if settings.database:
        postgres.name_of(settings.database)  # Waiting mends neither a bad URL nor a missing driver.
    running.serve(settings)
    return 0


def settings_from(options: ServeOptions) -> Settings:
    if not 0 <= options.port <= _LAST_PORT:
        raise GatepostError(f"--port is a number from 0 to {_LAST_PORT}")
    if not options.host.strip():
        raise GatepostError("--host is empty; give an address, such as 127.0.0.1, or 0.0.0.0 for all")
    if bool(options.tls_cert) != bool(options.tls_key):
        raise GatepostError("--tls-cert and --tls-key go together")
    if not all(0 < rate < math.inf for rate in (options.agent_rate, options.person_rate, options.failure_rate)):
        raise GatepostError("a rate is a number of requests a second, above 0")
    settings = Settings(
        state_dir=state_folder(),
        database=options.database or database_url(),
        policy_file=options.policy,
        host=options.host.strip().strip("[]"),
        port=options.port,
        public_url=_origin(options.public_url) if options.public_url else None,
        tls_cert=options.tls_cert or None,
        tls_key=options.tls_key or None,
        trusted_proxies=tuple(map(_network, options.trusted_proxy or _listed("GATEPOST_TRUSTED_PROXIES"))),
        oidc=_oidc(options),
        agent_rate=options.agent_rate,
        person_rate=options.person_rate,
        failure_rate=options.failure_rate,
        log_agent_requests=options.log_agent_requests,
    )
    if settings.oidc and not settings.public_url and not is_loopback(settings.host):
        raise GatepostError("OIDC needs --public-url, for the provider to send people back to")
    return settings


def _oidc(options: ServeOptions) -> Oidc | None:
    roles = options.oidc_role or _listed("GATEPOST_OIDC_ROLES")
    needed = {"--oidc-issuer": options.oidc_issuer, "--oidc-client-id": options.oidc_client_id, "--oidc-role": roles}
    if not any(needed.values()):
        return None
    if missing := [name for name, value in needed.items() if not value]:
        raise GatepostError(f"OIDC also needs {' and '.join(missing)}")
    if not is_private_channel(options.oidc_issuer.strip()):
        raise GatepostError("--oidc-issuer is an https:// address")
    return Oidc(
        issuer=options.oidc_issuer.strip(),
        client_id=options.oidc_client_id.strip(),
        client_secret=os.environ.get("GATEPOST_OIDC_CLIENT_SECRET", "").strip(),
        roles=tuple(map(_role_and_value, roles)),
        role_claim=options.oidc_role_claim.strip(),
        scopes=" ".join(dict.fromkeys(["openid", *options.oidc_scopes.replace(",", " ").split()])),
    )


def _role_and_value(text: str) -> tuple[Role, str]:
    role, _, value = text.partition("=")
    if not value.strip():
        raise GatepostError(f"--oidc-role takes ROLE=VALUE, such as reviewer=risk-team, and not {text!r}")
    return person_role(role), value.strip()


def _origin(url: str) -> str:
    """As a browser writes it in `Origin`."""
    try:
        parts = urlsplit(url.strip().lower())
        is_origin = parts.hostname and parts.port != 0 and not (parts.username or parts.query or parts.path.strip("/"))
        if is_origin and parts.scheme in ("http", "https"):
            return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"
    except ValueError:
        pass
    raise GatepostError("--public-url is a scheme and a host with no path, such as https://gate.example.com")


def _network(text: str) -> str:
    try:
        return str(ip_network(text.strip(), strict=False))
    except ValueError:
        raise GatepostError(f"a trusted proxy is an address or a network, such as 10.0.0.0/8, not {text!r}") from None


def _listed(variable: str) -> tuple[str, ...]:
    return tuple(item for item in os.environ.get(variable, "").split(",") if item.strip())

"""How one replica is set up."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from msgspec import Struct

from gatepost.server.access.roles import Role


class Oidc(Struct, frozen=True, kw_only=True):
    issuer: str
    client_id: str
    client_secret: str = ""
    roles: tuple[tuple[Role, str], ...]
    """Each role, with a value of `role_claim` that gives it."""
    role_claim: str = "groups"
    scopes: str = "openid email profile"


class Settings(Struct, frozen=True, kw_only=True):
    state_dir: str
    database: str | None = None
    """The URL of a PostgreSQL database. Without one, the store is the SQLite file in `state_dir`."""
    policy_file: str | None = None
    host: str = "127.0.0.1"
    port: int = 8470
    public_url: str | None = None
    """Where people open the console, if that is not `host` and `port`: a scheme and a host, with no slash after."""
    tls_cert: str | None = None
    tls_key: str | None = None
    trusted_proxies: tuple[str, ...] = ()
    oidc: Oidc | None = None
    agent_rate: float = 10_000
    """Requests a second, for each name on each replica. The same holds for `person_rate`."""
    person_rate: float = 200
    failure_rate: float = 10
    """Wrong keys, cookies and passwords a second, for each address on each replica."""
    log_agent_requests: bool = False

    @property
    def is_https(self) -> bool:
        return self.public_url.startswith("https:") if self.public_url else bool(self.tls_cert)

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return self.public_url or f"{'https' if self.tls_cert else 'http'}://{host}:{self.port}"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_private_channel(url: str) -> bool:
    """HTTPS, or HTTP that does not leave this machine."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return (
        bool(parts.hostname)
        if parts.scheme == "https"
        else parts.scheme == "http" and is_loopback(parts.hostname or "")
    )

"""Running a server, and saying who may use it."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import App, Parameter

from gatepost.cli.root import ByOption, JsonOption, app

DatabaseOption = Annotated[
    str | None, Parameter(help="The URL of a PostgreSQL database. Default: $GATEPOST_DATABASE_URL, or else SQLite.")
]

keys_app = App(name="keys", help="Make, list and revoke a server's API keys.")
users_app = App(name="users", help="Manage the people who sign in to a server's console.")
app.command(keys_app)
app.command(users_app)


@Parameter(name="*", show_default=False)
@dataclass(frozen=True, kw_only=True)
class ServeOptions:
    """How to serve.

    Parameters
    ----------
    port
        The port to listen on. Default: 8470. 0 is any free one.
    host
        The address to listen on. Default: 127.0.0.1.
    policy
        A policy file for the server to hold.
    public_url
        Where people open the console, such as https://gate.example.com.
    tls_cert
        A PEM file with the certificate chain, to serve HTTPS.
    tls_key
        A PEM file with the certificate's private key.
    trusted_proxy
        The address or network of a proxy whose X-Forwarded-For is believed. May be repeated.
    oidc_issuer
        The OpenID Connect provider's URL. The client's secret is read from $GATEPOST_OIDC_CLIENT_SECRET.
    oidc_client_id
        This server's client id at the provider.
    oidc_role
        ROLE=VALUE gives a role to those whose role claim holds the value. May be repeated.
    oidc_role_claim
        The claim of the ID token that decides the role.
    oidc_scopes
        The scopes to ask the provider for.
    agent_rate
        Requests a second, for each agent.
    person_rate
        Requests a second, for each person.
    failure_rate
        Wrong keys, cookies and passwords a second, for each address.
    log_agent_requests
        Log agents' successful requests too.
    """

    # Not GATEPOST_PORT, which Kubernetes sets to a URL wherever a service is named gatepost.
    port: Annotated[int, Parameter(env_var="GATEPOST_LISTEN_PORT")] = 8470
    host: Annotated[str, Parameter(env_var="GATEPOST_LISTEN_HOST")] = "127.0.0.1"
    database: DatabaseOption = None
    policy: str | None = None
    public_url: Annotated[str, Parameter(env_var="GATEPOST_PUBLIC_URL")] = ""
    tls_cert: Annotated[str, Parameter(env_var="GATEPOST_TLS_CERT")] = ""
    tls_key: Annotated[str, Parameter(env_var="GATEPOST_TLS_KEY")] = ""
    trusted_proxy: tuple[str, ...] = ()
    oidc_issuer: Annotated[str, Parameter(env_var="GATEPOST_OIDC_ISSUER")] = ""
    oidc_client_id: Annotated[str, Parameter(env_var="GATEPOST_OIDC_CLIENT_ID")] = ""
    oidc_role: tuple[str, ...] = ()
    oidc_role_claim: Annotated[str, Parameter(env_var="GATEPOST_OIDC_ROLE_CLAIM")] = "groups"
    oidc_scopes: Annotated[str, Parameter(env_var="GATEPOST_OIDC_SCOPES")] = "openid email profile"
    agent_rate: Annotated[float, Parameter(env_var="GATEPOST_AGENT_RATE")] = 10_000
    person_rate: Annotated[float, Parameter(env_var="GATEPOST_PERSON_RATE")] = 200
    failure_rate: Annotated[float, Parameter(env_var="GATEPOST_FAILURE_RATE")] = 10
    log_agent_requests: Annotated[bool, Parameter(env_var="GATEPOST_LOG_AGENT_REQUESTS")] = False


@app.command
def serve(*, options: ServeOptions | None = None) -> int:
    """Serve the HTTP API and the console. With no options: on loopback, with SQLite in the state folder."""
    from gatepost.cli.serve import serve

    return serve(options or ServeOptions())


@keys_app.command(name="create")
def create_key(
    name: str,
    /,
    *,
    role: str,
    agent: tuple[str, ...] = (),
    database: DatabaseOption = None,
    by: ByOption = None,
    json: JsonOption = False,
) -> int:
    """Make a key and print it. It cannot be shown again.

    Parameters
    ----------
    name
        The agent or the person that the key acts as.
    role
        agent, reviewer, auditor or admin.
    agent
        A further agent that an agent's key may act as. May be repeated.
    """
    from gatepost.cli.access import create_key

    return create_key(name, role, agent, database=database, by=by, json=json)


@keys_app.command(name="list")
def list_keys(*, all: bool = False, database: DatabaseOption = None, json: JsonOption = False) -> int:
    """List the keys.

    Parameters
    ----------
    all
        List revoked keys too.
    """
    from gatepost.cli.access import list_keys

    return list_keys(all=all, database=database, json=json)


@keys_app.command(name="revoke")
def revoke_key(key: str, /, *, database: DatabaseOption = None, by: ByOption = None, json: JsonOption = False) -> int:
    """Revoke a key, on every replica.

    Parameters
    ----------
    key
        A key's id, or a name to revoke all of its keys.
    """
    from gatepost.cli.access import revoke_key

    return revoke_key(key, database=database, by=by, json=json)


@users_app.command(name="add")
def add_user(
    name: str, /, *, role: str, database: DatabaseOption = None, by: ByOption = None, json: JsonOption = False
) -> int:
    """Add a local account. The password is asked for, or read from stdin.

    Parameters
    ----------
    name
        The person's name or email address. Letter case does not count.
    role
        reviewer, auditor or admin.
    """
    from gatepost.cli.access import add_user

    return add_user(name, role, database=database, by=by, json=json)


@users_app.command(name="list")
def list_users(*, database: DatabaseOption = None, json: JsonOption = False) -> int:
    """List the accounts."""
    from gatepost.cli.access import list_users

    return list_users(database=database, json=json)


@users_app.command(name="remove")
def remove_user(name: str, /, *, database: DatabaseOption = None, by: ByOption = None, json: JsonOption = False) -> int:
    """Remove an account, with its sessions and its keys."""
    from gatepost.cli.access import remove_user

    return remove_user(name, database=database, by=by, json=json)


@users_app.command(name="password")
def set_password(
    name: str, /, *, database: DatabaseOption = None, by: ByOption = None, json: JsonOption = False
) -> int:
    """Set a new password, and end the account's sessions. The password is asked for, or read from stdin."""
    from gatepost.cli.access import set_password

    return set_password(name, database=database, by=by, json=json)


@users_app.command(name="role")
def set_role(
    name: str, role: str, /, *, database: DatabaseOption = None, by: ByOption = None, json: JsonOption = False
) -> int:
    """Change an account's role, and revoke its keys that have another.

    Parameters
    ----------
    role
        reviewer, auditor or admin.
    """
    from gatepost.cli.access import set_role

    return set_role(name, role, database=database, by=by, json=json)

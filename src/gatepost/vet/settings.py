"""`[vet]`."""

import os
from typing import TYPE_CHECKING

from msgspec import Struct

from gatepost.model.decision import Severity
from gatepost.model.durations import SECOND, Duration, microseconds
from gatepost.model.errors import PolicyError
from gatepost.model.mistakes import at
from gatepost.model.patterns import Patterns, listed

if TYPE_CHECKING:
    from gatepost.vet.servers.entries import Entry

DAY = 24 * 3600


class ServersTable(Struct, frozen=True, omit_defaults=True):
    allow: Patterns = []
    """Addresses that need no look-up. `deny` and the feeds still hold."""
    deny: Patterns = []
    """Addresses that are refused."""
    private: Patterns = []
    """Internal hosts under a public domain. Nothing about them is sent anywhere."""
    feeds: Patterns = []
    """Files or URLs that list malicious hosts."""
    images: Patterns = []
    """Container images that you vouch for."""
    new_domain: Duration = 30 * DAY
    """A younger domain needs a person."""
    check_registry: bool = True
    """Whether the MCP registry is consulted."""
    registry: str = "https://registry.modelcontextprotocol.io"
    """The MCP registry's address."""
    rdap_bootstrap: str = "https://data.iana.org/rdap/dns.json"
    """The file that names the RDAP service of each top-level domain."""


class VetTable(Struct, frozen=True, omit_defaults=True):
    offline: bool = False
    """Look nothing up, and use the local index alone."""
    timeout: Duration = 10
    """For all the look-ups of one call."""
    max_index_age: Duration = DAY
    """When the local index becomes stale."""
    new_project: Duration = 30 * DAY
    """A younger project needs a person."""
    fresh_release: Duration = 2 * DAY
    """A younger release is reported."""
    stop_fresh_releases: bool = False
    """Whether a fresh release needs a person."""
    stop_vulnerabilities: str | None = None
    """The severity from which a known vulnerability needs a person."""
    trusted: Patterns = []
    """Names that are not doubted for their spelling, existence or age."""
    private: Patterns = []
    """Names that are never looked up. The local index can still deny them."""
    indexes: Patterns = []
    """Indexes that may be used and contacted."""
    public_mirrors: Patterns = []
    """Indexes that may be used and contacted, and hold only public packages."""
    tools: Patterns = []
    """Your own tools that install or connect."""
    osv_api: str = "https://api.osv.dev"
    """The address of OSV's API."""
    osv_export: str = "https://storage.googleapis.com/osv-vulnerabilities"
    """The address of OSV's exports."""
    pypi_index: str | None = None
    """The public index of Python packages."""
    npm_registry: str | None = None
    """The public npm registry. Set it where npm is not installed."""
    servers: ServersTable = ServersTable()
    """How MCP servers are vetted."""


class VetSettings:
    """The table, checked. Lengths of time are in seconds, and addresses have no slash at the end."""

    def __init__(self, table: VetTable, folder: str = "") -> None:
        self.table = table
        with at("servers"):
            self.servers = ServerSettings(table.servers, folder)
        self.offline = table.offline
        self.timeout = seconds("timeout", table.timeout)
        self.max_index_age = seconds("max_index_age", table.max_index_age)
        self.new_project = seconds("new_project", table.new_project)
        self.fresh_release = seconds("fresh_release", table.fresh_release)
        self.stop_fresh_releases = table.stop_fresh_releases
        with at("stop_vulnerabilities"):
            level = table.stop_vulnerabilities
            self.stop_vulnerabilities = None if level is None else Severity.parse(level)
        self.trusted, self.private = listed(table.trusted), listed(table.private)
        self.indexes = [address("indexes", url) for url in listed(table.indexes)]
        self.public_mirrors = [address("public_mirrors", url) for url in listed(table.public_mirrors)]
        self.osv_api = address("osv_api", table.osv_api)
        self.osv_export = address("osv_export", table.osv_export)
        self.public_registries = {
            ecosystem: address(key, url)
            for ecosystem, key, url in (
                ("pypi", "pypi_index", table.pypi_index),
                ("npm", "npm_registry", table.npm_registry),
            )
            if url is not None
        }


class ServerSettings:
    """`[vet.servers]`, checked. A feed's relative path starts at `folder`."""

    def __init__(self, table: ServersTable, folder: str) -> None:
        self.allow = _entries("allow", table.allow)
        self.deny = _entries("deny", table.deny)
        self.private = _entries("private", table.private)
        self.feeds = [
            feed.strip() if "://" in feed else os.path.abspath(os.path.join(folder, os.path.expanduser(feed)))
            for feed in listed(table.feeds)
        ]
        for url in (feed for feed in self.feeds if "://" in feed):
            address("feeds", url)
        self.images = listed(table.images)
        self.new_domain = seconds("new_domain", table.new_domain)
        self.check_registry = table.check_registry
        self.registry = address("registry", table.registry)
        self.rdap_bootstrap = address("rdap_bootstrap", table.rdap_bootstrap)


def _entries(key: str, written: Patterns) -> "list[Entry]":
    if written == []:
        return []
    from gatepost.vet.servers.entries import parse_entry

    entries = [parse_entry(text) for text in listed(written)]
    if None in entries:
        raise PolicyError(f"{key}[{entries.index(None)}]: expected a host, *.host, a URL or a range such as 10.0.0.0/8")
    return [entry for entry in entries if entry]


def seconds(key: str, duration: Duration) -> float:
    with at(key):
        return microseconds(duration) / SECOND


def address(key: str, url: str) -> str:
    scheme, _, rest = url.strip().partition("://")
    if scheme.lower() not in ("http", "https") or not rest.partition("/")[0]:
        raise PolicyError(f"{key}: expected an address that starts with https:// or http://")
    return url.strip().rstrip("/")


def host_of(url: str) -> str:
    """All of an address that a message may show, since a token can stand in its user, its path or its query."""
    from urllib.parse import urlsplit

    try:
        return urlsplit(url.strip()).hostname or ""
    except ValueError:
        return ""

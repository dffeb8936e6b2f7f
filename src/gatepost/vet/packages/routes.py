"""Which indexes may be asked about a package, and whether its name may go to a public service."""

import re
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from gatepost.vet.inquiry import Inquiry
from gatepost.vet.packages.public import public_registry, yarns_registry
from gatepost.vet.settings import host_of
from gatepost.vet.targets import Ecosystem, Index

PUBLIC = Index("", "user")
# These projects tell their users to fetch their builds from their own sites, where nobody else can publish. The path
# matters, because an installer follows the links on any page that it is given, such as one of a forum.
_PUBLISHERS_WHEELS = re.compile(
    r"https://(?:(?:[a-z]+\.)?(?:pytorch|pyg)\.org:443/whl|storage\.googleapis\.com:443/jax-releases)/"
)


class Route(Struct, frozen=True):
    """`askable` has the public registry last, so that it hears only of names which no other index has.

    `unasked` are the hosts of the indexes that are not ours to contact, and `strangers` those the agent chose.
    """

    askable: tuple[Index, ...]
    is_public: bool
    unasked: tuple[str, ...] = ()
    strangers: tuple[str, ...] = ()


def route_of(ecosystem: Ecosystem, indexes: tuple[Index, ...], inquiry: Inquiry) -> Route:
    settings = inquiry.settings
    askable, unasked, is_public, has_public = [], [], True, not indexes
    for index in indexes:
        if not index.url or _is_public(ecosystem, index.url, inquiry):
            has_public = True
            continue
        if ecosystem == "pypi" and _PUBLISHERS_WHEELS.match(_place(index.url) or ""):
            continue
        is_public &= any(_is_under(index.url, url) for url in settings.public_mirrors)
        listed = [url for url in (*settings.indexes, *settings.public_mirrors) if _is_under(index.url, url)]
        as_listed = next((url for url in listed if same_index(url, index.url)), "")
        if inquiry.is_elsewhere and not as_listed:
            unasked.append(Index(index.url, "user") if listed else index)
        elif index.named_by == "user" and not inquiry.is_elsewhere:
            askable.append(index)
        elif listed:
            askable.append(Index(as_listed or index.url, "user"))
        else:
            unasked.append(index)
    hosts = [(host_of(index.url) or "an address that cannot be told", index.named_by) for index in unasked]
    return Route(
        (*askable, *[PUBLIC] * (has_public and not unasked)),
        is_public,
        tuple(dict.fromkeys(host for host, _ in hosts)),
        tuple(dict.fromkeys(host for host, named_by in hosts if named_by == "agent")),
    )


def _is_public(ecosystem: Ecosystem, url: str, inquiry: Inquiry) -> bool:
    if same_index(url, public_registry(ecosystem, inquiry)):
        return True
    # Yarn is slow to start, so it is not asked about every mirror.
    may_be_yarns = ecosystem == "npm" and "yarn" in host_of(url) and not inquiry.is_elsewhere
    return may_be_yarns and same_index(url, yarns_registry(inquiry))


def same_index(one: str, other: str) -> bool:
    place = _place(one)
    return place is not None and place == _place(other)


def _is_under(url: str, listed: str) -> bool:
    place, above = _place(url), _place(listed)
    return place is not None and above is not None and place.startswith(above)


def _place(url: str) -> str | None:
    """The address without its credentials, or `None` if clients could disagree on where it leads."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
    if not parts.hostname or parts.query or "\\" in url or ".." in unquote(parts.path):
        return None
    return f"{parts.scheme}://{parts.hostname}:{port}{parts.path.rstrip('/')}/"

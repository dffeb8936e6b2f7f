"""Holding the links in a token to what `terms_of` could have made, and to a size that is cheap to judge under."""

import re
from collections.abc import Iterable, Sequence

from gatepost.authority.authority import Effects, Limit, grant_name
from gatepost.authority.chain import Link
from gatepost.authority.terms import Terms
from gatepost.authority.tokens.parts import malformed
from gatepost.model.errors import AuthorityError, PolicyError
from gatepost.model.fields import as_number
from gatepost.model.limits import MAX_DELEGATION_DEPTH
from gatepost.model.patterns import Patterns, host_pattern, listed
from gatepost.store.grants import NEVER

MAX_KEYS = 256
"""Argument limits, totals and rates in one token. Each costs a compiled pattern for every dot in its key."""
MAX_DOTS = 8
MAX_PATTERN_CHARACTERS = 1024

_is_id = re.compile(r"[0-9a-f]{12,32}").fullmatch


def check_depth(links: int) -> None:
    if links > MAX_DELEGATION_DEPTH + 1:
        raise AuthorityError("depth_exceeded", f"A token may be {MAX_DELEGATION_DEPTH} delegations deep, and no more.")


def check_links(links: Sequence[Link]) -> None:
    """Raises `AuthorityError`."""
    every = [terms for link in links for terms in link.terms]
    if sum(len(terms.arguments) + len(terms.max_total) + len(terms.rates) for terms in every) > MAX_KEYS:
        raise AuthorityError("token_too_large", f"A token may hold {MAX_KEYS} limits on arguments, totals and rates.")
    _require(len({link.grant for link in links}) == len(links), "a grant comes twice")
    above = ""
    for link in links:
        _require(_is_id(link.grant) and 0 <= link.expires <= NEVER and link.terms, "a link is not a grant")
        _require(link.agent.startswith(above), "a link does not lie below the one before it")
        check_name(link.agent[len(above) :])
        above = link.agent + "/"
    for terms in every:
        _check_terms(terms)


def check_name(name: str) -> None:
    try:
        grant_name(name)
    except PolicyError:
        raise malformed("a link has a name that no grant may have") from None


def _check_terms(terms: Terms) -> None:
    keys = (*terms.arguments, *terms.max_total)
    _check_patterns((*terms.tools, *terms.hand_on, *terms.rates, *keys))
    for key in keys:
        _require(key.count(".") <= MAX_DOTS and all(key.split(".")), f"a field is empty, or has over {MAX_DOTS} dots")
    for count in (terms.max_calls, terms.ttl, terms.max_depth, terms.max_children):
        _require(count is None or 0 <= count <= NEVER, "a count or a time is negative or too large")
    for total in terms.max_total.values():
        number = as_number(total)
        _require(number is not None and number >= 0 and str(number) == total, "a total is not a number of 0 or more")
    for calls, length in terms.rates.values():
        _require(0 < calls <= NEVER and 0 < length <= NEVER, "a rate is not above 0, or is too large")
    for limit in terms.arguments.values():
        _check_limit(limit)
    if terms.effects:
        _check_effects(terms.effects)


def _check_limit(limit: Limit) -> None:
    for bound in (limit.min, limit.max):
        _require(bound is None or as_number(bound) is not None, "a limit is not a finite number")
    _check_places(limit.hosts, limit.paths)


def _check_effects(effects: Effects) -> None:
    _check_patterns((*listed(effects.opaque), *listed(effects.other)))
    _check_places(effects.hosts, effects.read, effects.write, effects.delete)


def _check_places(hosts: Patterns | None, *places: Patterns | None) -> None:
    for paths in places:
        if paths is not None:
            _check_patterns(listed(paths))
            _require(all(path == "~" or path.startswith(("/", "~/")) for path in listed(paths)), "a path is relative")
    if hosts is not None:
        _check_patterns(listed(hosts))
        try:
            for host in listed(hosts):
                host_pattern(host)
        except PolicyError:
            raise malformed("a host has a scheme, a user, a port or a path") from None


def _check_patterns(patterns: Iterable[str]) -> None:
    """Refusals quote them, to an agent and to a terminal."""
    for pattern in patterns:
        if len(pattern) > MAX_PATTERN_CHARACTERS or not pattern.isprintable():
            raise malformed(f"a pattern is not printable, or has over {MAX_PATTERN_CHARACTERS} characters")


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise malformed(problem)

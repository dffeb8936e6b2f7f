"""Holding an argument to its limit. A finding names the field and the limit, and never repeats the value."""

import re

from gatepost.authority.authority import Limit
from gatepost.authority.places import Hosts, Paths, in_brief
from gatepost.model.call import Call
from gatepost.model.decision import Finding, objection
from gatepost.model.facts import Facts
from gatepost.model.fields import MISSING, as_number, given_at, values_at
from gatepost.model.paths import resolve
from gatepost.read.network import host_of

_is_mailbox = re.compile(r"(?:mailto:)?[\w.+'=&-]+@[\w.-]+", re.IGNORECASE).fullmatch
_is_url = re.compile(r"[a-zA-Z][\w+.-]*://").match
# The host of a `file:` address is not where it leads, and a tool may split text at a space.
_is_no_one_address = re.compile(r"(?:file|data|javascript):|.*\s", re.IGNORECASE | re.DOTALL).match
# `https://corp.example/@evil.example` is a page on one host to a browser, and a mailbox on the other to a mail server.
_holds_a_mailbox = re.compile(r"[^@]*+@.*@|[^/]*+//[^/?#]*+[/?#][^@]*+@(?:[^/.]*+\.|\[)").match
_names_a_url = re.compile(r"(?:ur[il]|link|href|endpoint)s?$", re.IGNORECASE).search
_is_not_a_path = re.compile(r"$|\$|~[^/]|[a-zA-Z][\w+.-]*:/").match


class ArgumentLimit:
    def __init__(self, agent: str, field: str, limit: Limit) -> None:
        self._agent = agent
        self.field = field
        self._limit = limit
        self._is_numeric = limit.min is not None or limit.max is not None
        self._least = as_number(limit.min) or 0
        self._most = as_number(limit.max)
        self._paths = None if limit.paths is None else Paths(limit.paths)
        self._hosts = None if limit.hosts is None else Hosts(limit.hosts)

    def objection(self, call: Call, facts: Facts) -> Finding | None:
        values = (given_at if self._limit.optional else values_at)(call.input, self.field)
        if not values and not self._limit.optional:
            return missing(self._agent, self.field)
        for value in values:
            if value is MISSING:
                return missing(self._agent, self.field)
            if found := self._judge(value, call, facts):
                return found
        return None

    def _judge(self, value: object, call: Call, facts: Facts) -> Finding | None:
        if self._is_numeric:
            number = as_number(value)
            if number is None:
                return unreadable(self._agent, self.field, "a number")
            if number < self._least or (self._most is not None and number > self._most):
                most = "up" if self._most is None else f"to {self._most}"
                return self._beyond("argument_out_of_range", f"a number from {self._least} {most}")
        permitted = self._limit.values
        if permitted is not None and not any(_equal(value, each) for each in permitted):
            return self._beyond("value_not_granted", f"one of {in_brief([*map(repr, permitted)])}")
        if self._paths is None and self._hosts is None:
            return None
        if not isinstance(value, str):
            return unreadable(self._agent, self.field, "text")
        if self._paths and not _path_is_covered(value, self._paths, call, facts):
            return self._beyond("path_not_granted", f"a path that leads under {self._paths}")
        if self._hosts and not _host_is_covered(value, self.field, self._hosts):
            return self._beyond("host_not_granted", f"one plain address at {self._hosts}")
        return None

    def _beyond(self, code: str, wanted: str) -> Finding:
        message = f"The authority of {self._agent} permits only {wanted} for {self.field}."
        return objection(code, message, "Stay within that limit, or report that it is not enough.", field=self.field)


def missing(agent: str, field: str) -> Finding:
    message = f"The authority of {agent} limits {field}, and the call does not give it."
    return objection("argument_missing", message, f"Give {field} explicitly.", field=field)


def unreadable(agent: str, field: str, wanted: str) -> Finding:
    message = f"The authority of {agent} limits {field}, which is not {wanted}."
    return objection("argument_unreadable", message, f"Give {field} as {wanted}.", field=field)


def _equal(value: object, permitted: object) -> bool:
    if isinstance(permitted, bool):
        return value is permitted
    if isinstance(permitted, str):
        return isinstance(value, str) and value == permitted
    number = as_number(value)
    return number is not None and number == as_number(permitted)


def _host_is_covered(text: str, field: str, hosts: Hosts) -> bool:
    if _is_no_one_address(text):
        return False
    is_plain = (_names_a_url(field) or not _holds_a_mailbox(text)) if _is_url(text) else _is_mailbox(text)
    return bool(is_plain or "@" not in text) and hosts.cover(host_of(text))


def _path_is_covered(text: str, paths: Paths, call: Call, facts: Facts) -> bool:
    if _is_not_a_path(text):
        return False
    path = call.home + text[1:] if text[0] == "~" else text if text[0] == "/" else f"{call.cwd}/{text}"
    # A tool may tidy `link/..` away before it opens the path, or leave that to the system, which follows the link.
    real = {resolve("/", facts.real_path(each)) for each in {path, resolve("/", path)}}
    return all(paths.cover(each, call.home, facts) for each in real)

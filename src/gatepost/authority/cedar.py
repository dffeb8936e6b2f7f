"""Cedar policies, as a further check that can only refuse. The request has the shape that Strands gives it."""

import re
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import json

from gatepost.authority.cedar_input import Ambiguous, Uses, as_cedar, attributes_of, uses_in
from gatepost.model.call import Call
from gatepost.model.decision import Finding, objection
from gatepost.model.errors import PolicyError
from gatepost.model.extras import advice
from gatepost.model.text import decoded

try:
    import cedarpy
except ImportError as error:
    raise PolicyError(advice("cedar", "cedar: a Cedar policy")) from error

_RESOURCE = {"type": "Resource", "id": "agent"}
_REMEDY = "Stay within that policy, or report that the task needs more."
_STATEMENT = re.compile(r'(?>\s|//[^\n]*)*+((?>"(?>[^"\\]|\\.)*+"|//[^\n]*|[^;])++;?|;)', re.DOTALL)
_failed_policy = re.compile(r"error while evaluating policy `(policy\d+)`").match


class Cedar:
    """Raises `PolicyError`, which names the file and the line."""

    def __init__(self, path: str) -> None:
        try:
            self.source = decoded(Path(path).read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
        except OSError as error:
            raise PolicyError(f"{path} cannot be read: {error.strerror}") from None
        except UnicodeError:
            raise PolicyError(f"{path} is not UTF-8; save it as that") from None
        self._policies: list[dict[str, Any]] = []
        self._names: dict[str, str] = {}
        # Cedar's errors give no place, so each statement is parsed alone.
        line, counted = 1, 0
        for statement in _statements(self.source):
            line, counted = line + self.source.count("\n", counted, statement.start(1)), statement.start(1)
            policy = _parsed(statement[1], f"{path}, in the policy at line {line}")
            name = policy.get("annotations", {}).get("id")
            self._names[f"policy{len(self._policies)}"] = repr(name) if name else f"at line {line} of {Path(path).name}"
            self._policies.append(policy)
        if not any(policy["effect"] == "permit" for policy in self._policies):
            advice = "to refuse only what it forbids, add permit(principal, action, resource);"
            raise PolicyError(f"{path} permits nothing, so every call would be refused; {advice}")
        self._set = cedarpy.PolicySet.from_str(self.source)
        self._uses = lru_cache(maxsize=512)(self._find_uses)

    def objection(self, call: Call) -> Finding | None:
        try:
            arguments = as_cedar(call.input, self._uses(call.tool))
        except Ambiguous as field:
            message = f"The Cedar policies compare {field} with values of several types, and it could be read as two."
            return objection("cedar_error", message, f"Give {field} as a plain number, or as true or false.")
        agent = call.agent or "anonymous"
        request = {
            "principal": {"type": "User", "id": agent},
            "action": {"type": "Action", "id": call.tool},
            "resource": _RESOURCE,
            "context": json.encode({"input": arguments, "session": {"hour_utc": time.gmtime().tm_hour}}).decode(),
        }
        result = cedarpy.is_authorized(request, self._set, _lineage(agent))
        reasons, errors = result.diagnostics.reasons, result.diagnostics.errors
        if reasons and not result.allowed:
            return objection("cedar_forbidden", f"The Cedar policy {self._named(reasons)} forbids this call.", _REMEDY)
        if errors:
            # Cedar skips a policy that fails, even a `forbid`. Its errors quote values, so only the names are taken.
            failed = self._named([found[1] for error in errors if (found := _failed_policy(error))])
            message = f"The Cedar policy {failed} cannot be evaluated" if failed else "Cedar cannot read the arguments"
            remedy = "Give each argument that it tests, with the type that it expects, such as a whole number."
            return objection("cedar_error", f"{message}, so this call is refused.", remedy)
        return None if result.allowed else objection("cedar_not_permitted", "No Cedar policy permits this.", _REMEDY)

    def _find_uses(self, tool: str) -> Uses:
        return uses_in([policy["conditions"] for policy in self._policies if _may_apply(policy["action"], tool)])

    def _named(self, ids: list[str]) -> str:
        return " and ".join(name for each, name in self._names.items() if each in ids)


def _statements(source: str) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    while statement := _STATEMENT.match(source, found[-1].end() if found else 0):
        found.append(statement)
    return found


def _parsed(statement: str, place: str) -> dict[str, Any]:
    try:
        policies = json.decode(cedarpy.policies_to_json_str(statement))["staticPolicies"]
    except ValueError as error:
        raise PolicyError(f"{place}: {error}") from None
    if not policies:
        raise PolicyError(f"{place}: a template is never linked, so it would bind nothing; write the policy out")
    policy: dict[str, Any] = policies["policy0"]
    if absent := attributes_of("session", policy["conditions"]) - {"hour_utc"}:
        advice = "it has only hour_utc (an authority's max_calls and rates count calls)"
        raise PolicyError(f"{place}: context.session has no {min(absent)}; {advice}")
    return policy


def _may_apply(scope: dict[str, Any], tool: str) -> bool:
    actions = [scope["entity"]] if "entity" in scope else scope.get("entities")
    return actions is None or any(action["id"] == tool for action in actions)


@lru_cache(maxsize=512)
def _lineage(agent: str) -> cedarpy.Entities:
    """A delegate is `in` each agent above it."""
    above = [{"type": "User", "id": agent[:index]} for index, letter in enumerate(agent) if letter == "/"]
    entity = {"uid": {"type": "User", "id": agent}, "attrs": {}, "parents": above}
    return cedarpy.Entities.from_json_str(json.encode([entity]).decode())

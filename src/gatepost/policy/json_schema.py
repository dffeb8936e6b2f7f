"""The JSON Schema of `gatepost.toml`, made from its types and the docstrings of their fields."""

import ast
from collections.abc import Iterator, Sequence
from inspect import cleandoc, getsource
from itertools import pairwise
from typing import Any

from msgspec import inspect, json

from gatepost.model.decision import Severity
from gatepost.oversight.envelope import OUTCOMES
from gatepost.policy.custom import ACTIONS
from gatepost.policy.keeping import KEPT_CALLS
from gatepost.policy.policy import MODES
from gatepost.policy.schema import PolicyFile

Schema = dict[str, Any]

_SEVERITIES = tuple(severity.name.lower() for severity in Severity)
_CHOICES = {
    ("PolicyFile", "mode"): MODES,
    ("PolicyFile", "block_at"): _SEVERITIES,
    ("PolicyFile", "severity"): ("off", *_SEVERITIES),
    ("RuleTable", "severity"): _SEVERITIES,
    ("RuleTable", "action"): ACTIONS,
    ("EnvelopeRule", "then"): OUTCOMES,
    ("RecordTable", "keep"): KEPT_CALLS,
    ("VetTable", "stop_vulnerabilities"): _SEVERITIES,
}


def policy_schema() -> Schema:
    tables = json.schema(PolicyFile)["$defs"]
    for kind in set(_structs(inspect.type_info(PolicyFile))):
        table, described = tables[kind.__name__], _descriptions(kind)
        table["additionalProperties"] = False
        for name, key in table["properties"].items():
            _drop_null(key)
            if choices := _CHOICES.get((kind.__name__, name)):
                key.get("additionalProperties", key).update(_one_of(choices))
            if name in described:
                key["description"] = described[name]
    top = tables.pop(PolicyFile.__name__)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "title": "gatepost.toml", "$defs": tables}


def _structs(held: inspect.Type) -> Iterator[type]:
    if isinstance(held, inspect.StructType):
        yield held.cls
        for field in held.fields:
            yield from _structs(field.type)
    elif isinstance(held, inspect.UnionType):
        for option in held.types:
            yield from _structs(option)
    elif isinstance(held, inspect.ListType):
        yield from _structs(held.item_type)
    elif isinstance(held, inspect.DictType):
        yield from _structs(held.value_type)


def _descriptions(kind: type) -> dict[str, str]:
    """Python keeps no field's docstring, so they are read from the source."""
    described = {}
    for pair in pairwise(ast.iter_child_nodes(ast.parse(getsource(kind)).body[0])):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                described[name] = cleandoc(text)
    return described


def _drop_null(key: Schema) -> None:
    """TOML has none: such a key is left out."""
    if "anyOf" in key:
        key["anyOf"] = [option for option in key["anyOf"] if option != {"type": "null"}]
    if "default" in key and key["default"] is None:
        del key["default"]


def _one_of(words: Sequence[str]) -> Schema:
    """The list is for an editor to offer, and the pattern lets any letter case through, as loading does."""
    any_case = "|".join("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)
    return {"anyOf": [{"enum": list(words)}, {"type": "string", "pattern": rf"^\s*({any_case})\s*$"}]}

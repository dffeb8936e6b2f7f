"""Rules of the user's own: `[[rule]]` tables, and Python entry points."""

import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase

from msgspec import inspect

from gatepost.model.decision import Action, Severity
from gatepost.model.effects import KINDS, Effect
from gatepost.model.errors import PolicyError
from gatepost.model.mistakes import at, one_of, unknown
from gatepost.model.patterns import PathPattern, Patterns, host_pattern, listed, name_is_covered, normal_host
from gatepost.model.values import UNKNOWN, Source
from gatepost.policy.schema import CallExample, RuleTable
from gatepost.rules.rule import Example, Rule, Site

ENTRY_POINT_GROUP = "gatepost.rules"
ACTIONS = ("review", "deny")

Condition = Callable[[Effect, Site], bool]


def rule_from_table(table: RuleTable, folder: str) -> Rule:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", table.name):
        raise PolicyError(f"name: {table.name!r} is a reason code, so write it in snake_case")
    with at("effect"):
        kind = KINDS[one_of("effect", table.effect, KINDS)]
    with at("severity"):
        severity = Severity.parse(table.severity)
    with at("action"):
        action = Action(one_of("action", table.action, ACTIONS))
    with at("match"):
        required = _conditions(kind, table.match, folder, sure=False)
    with at("unless"):
        excuses = _conditions(kind, table.unless, folder, sure=True)

    def check(effect: Effect, site: Site) -> str | None:
        if not all(holds(effect, site) for holds in required):
            return None
        return None if excuses and all(holds(effect, site) for holds in excuses) else table.message

    for key in ("message", "remedy"):
        if not getattr(table, key).strip():
            raise PolicyError(f"{key}: it is empty, and a refusal must explain itself")
    return Rule(
        table.name,
        table.message,
        (kind,),
        check,
        severity,
        table.remedy,
        action,
        stops=[as_example(example) for example in table.stops],
        passes=[as_example(example) for example in table.passes],
        safer=None if table.safer is None else as_example(table.safer),
    )


def as_example(example: str | CallExample) -> Example:
    return example if isinstance(example, str) else (example.tool, example.input)


def _conditions(kind: type[Effect], table: Mapping[str, int | Patterns], folder: str, *, sure: bool) -> list[Condition]:
    described = inspect.type_info(kind)
    assert isinstance(described, inspect.StructType)
    types = {field.name: field.type for field in described.fields if field.name not in ("span", "edit")}
    types["target"] = inspect.StrType()
    conditions = []
    for field, wanted in table.items():
        if field not in types:
            raise unknown("field", field, types)
        with at(field):
            conditions.append(_condition(field, types[field], wanted, folder, sure))
    return conditions


def _condition(field: str, held: inspect.Type, wanted: int | Patterns, folder: str, sure: bool) -> Condition:
    if isinstance(held, inspect.BoolType | inspect.IntType):
        if not isinstance(wanted, int):
            raise PolicyError("expected true or false" if isinstance(held, inspect.BoolType) else "expected a number")
        return lambda effect, site: bool(getattr(effect, field) == wanted)
    if isinstance(wanted, int) or wanted == []:
        raise PolicyError("expected a pattern, or a list of them")
    patterns = listed(wanted)
    if field == "path":
        return _path_condition([PathPattern(pattern, folder) for pattern in patterns], sure)
    if isinstance(held, inspect.VarTupleType):
        return lambda effect, site: all(
            any(UNKNOWN not in text and fnmatchcase(text, pattern) for text in _texts(getattr(effect, field)))
            for pattern in patterns
        )
    if isinstance(held, inspect.LiteralType):
        patterns = [one_of("value", pattern, [str(value) for value in held.values]) for pattern in patterns]
    normal: Callable[[str], str] = str if sure else str.lower
    if field == "host":
        patterns, normal = [host_pattern(pattern) for pattern in patterns], normal_host
    fits = name_is_covered if sure else fnmatchcase
    return lambda effect, site: any(fits(normal(str(getattr(effect, field))), normal(each)) for each in patterns)


def _path_condition(places: list[PathPattern], sure: bool) -> Condition:
    def holds(effect: Effect, site: Site) -> bool:
        path = getattr(effect, "path", UNKNOWN)
        if sure:
            return any(place.covers(path, site.home) for place in places)
        recursive = getattr(effect, "recursive", False) or getattr(effect, "moved", False)
        return any(place.touches(path, site.home, recursive) for place in places)

    return holds


def _texts(values: Iterable[object]) -> Iterable[str]:
    return (f"{value.kind}:{value.name}" if isinstance(value, Source) else str(value) for value in values)


def rules_from_plugin(name: str) -> list[Rule]:
    """The rules of one installed entry point: a `Rule`, or a list of them."""
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        raise unknown(f"entry point in {ENTRY_POINT_GROUP}", name, sorted(installed.names))
    try:
        loaded = installed[name].load()
    except Exception as error:
        raise PolicyError(f"{name!r} failed to load: {type(error).__name__}: {error}") from None
    rules = list(loaded) if isinstance(loaded, list | tuple) else [loaded]
    if not rules or not all(isinstance(rule, Rule) for rule in rules):
        raise PolicyError(f"{name!r} must give a gatepost.rules.Rule, or a list of them")
    return rules

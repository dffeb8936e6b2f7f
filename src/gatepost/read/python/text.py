"""Building text: joining, formatting, and the methods of `str`."""

import re
from collections.abc import Iterable, Sequence
from typing import cast

from gatepost.model.values import UNKNOWN, derived, like, sources_of, traced
from gatepost.read.python.values import (
    Either,
    Items,
    Keywords,
    Table,
    Value,
    blend,
    combinations,
    concatenate,
    either,
    options,
    text_of,
)
from gatepost.read.python.walk import Walk
from gatepost.read.words import word_set

MAX_BUILT_CHARACTERS = 100_000
"""Longer text that code builds counts as unknown, so that doubling a string costs little."""

_PERCENT = re.compile(r"%(?:\((\w*+)\))?([-#+ 0-9.*]*+[a-zA-Z%])")
_BRACES = re.compile(r"\{\{|\}\}|\{(\w*+)([^{}]*+)\}")
_EXACT = word_set(
    """capitalize casefold lower lstrip removeprefix removesuffix replace rstrip strip swapcase title upper"""
)
_SPLITTING = frozenset(["partition", "rpartition", "rsplit", "split", "splitlines"])
_UNCHANGED = frozenset(["copy", "decode", "encode", "getvalue", "open", "read", "text", "tobytes"])
_REPEATING = _EXACT | _SPLITTING | frozenset(["iter_content", "iter_lines", "json", "readline", "readlines"])
_TESTS = frozenset(["close", "count", "endswith", "find", "index", "isdigit", "raise_for_status", "startswith"])
TEXT_METHODS = _REPEATING | _UNCHANGED | _TESTS | {"join", "format"}


def joined(walk: Walk, parts: Sequence[Value]) -> Value:
    """The parts end to end."""
    texts = []
    size = 0
    for part in parts:
        if type(part) is not str:
            if type(part) is Either:
                return _joined_each_way(walk, parts)
            part = text_of(part)
        texts.append(part)
        size += len(part)
    if size > MAX_BUILT_CHARACTERS:
        return blend(*texts)
    if cost := (size >> 13) + (len(texts) >> 4):
        walk.reading.spend(cost)
    return concatenate(texts)


def _joined_each_way(walk: Walk, parts: Sequence[Value]) -> Value:
    texts = [text for part in parts for text in options(part)]
    if len(parts) < 16 and set(map(type, texts)) == {str} and max(map(len, cast("list[str]", texts))) < 512:
        # Code that builds a page in branches has hundreds of short plain texts, which need no call each.
        ways = list(map("".join, cast("Iterable[Sequence[str]]", combinations(parts))))
        walk.reading.spend(len(ways) >> 2)
        return either(ways)
    mixed = [joined(walk, way) for way in combinations(parts)]
    walk.reading.spend(len(mixed) >> 2)
    return either(mixed)


def percent(walk: Walk, template: str, values: Value) -> Value:
    """`template % values`."""
    if "%" not in template:
        return blend(template, values)
    positional = iter(values.values if type(values) is Items and values.exact else (values,))
    parts: list[Value] = []
    done = 0
    for field in _PERCENT.finditer(template):
        value: Value = "%"
        if field[1] is not None:
            value = values.entries.get(field[1], UNKNOWN) if type(values) is Table else blend(values)
        elif field[2] != "%":
            value = next(positional, UNKNOWN)
        parts += (template[done : field.start()], value if field[2] in "sd%" else blend(value))
        done = field.end()
    return joined(walk, [*parts, like(template, template[done:])])


def _format(walk: Walk, template: str, args: Sequence[Value], keywords: Keywords) -> Value:
    if "{" not in template:
        return template if UNKNOWN not in template else blend(template, *args, *keywords.values())
    parts: list[Value] = []
    done = automatic = 0
    for field in _BRACES.finditer(template):
        value: Value = field[0][0]
        if field[1] is not None:
            key = field[1] or str(automatic)
            automatic += not field[1]
            is_position = key.isdecimal() and len(key) < 6 and int(key) < len(args)
            value = args[int(key)] if is_position else keywords.get(key, UNKNOWN)
        parts += (template[done : field.start()], blend(value) if field[2] else value)
        done = field.end()
    return joined(walk, [*parts, like(template, template[done:])])


def _join(walk: Walk, separator: str, items: Value) -> Value:
    if type(items) is not Items or not items.exact:
        return blend(separator, items)
    parts = [part for value in items.values for part in (separator, value)]
    return joined(walk, parts[1:])


def text_method(walk: Walk, text: str, name: str, args: Sequence[Value], keywords: Keywords) -> Value:
    """One of `TEXT_METHODS`. Content stands for the file, reply or process that it is read from."""
    if name in _TESTS:
        return UNKNOWN
    if name in _UNCHANGED:
        return text
    if name == "format":
        return _format(walk, text, args, keywords)
    if name == "join":
        return _join(walk, text, args[0]) if args else UNKNOWN
    if text != UNKNOWN and not keywords and all(type(arg) in (str, int) and arg != UNKNOWN for arg in args):
        return _computed(walk, text, name, args)
    return blend(text, *args)


def _computed(walk: Walk, text: str, name: str, args: Sequence[Value]) -> Value:
    growth = len(text_of(args[1])) * text.count(text_of(args[0])) if name == "replace" and len(args) > 1 else 0
    if len(text) + growth > MAX_BUILT_CHARACTERS or not (name in _EXACT or name in _SPLITTING):
        return blend(text)
    walk.reading.spend(len(text) >> 11)
    try:
        result = getattr(str, name)(text, *args)
    except (TypeError, ValueError, OverflowError):
        return derived(text)
    if isinstance(result, str):
        return like(text, result)
    sources = sources_of(text)
    return Items([traced(part, sources) if UNKNOWN in part or UNKNOWN not in text else part for part in result])

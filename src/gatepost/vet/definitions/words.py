"""A pin and what has changed in it, in words."""

import difflib
import json
from collections.abc import Iterator

from gatepost.vet.definitions.invisible import spelled
from gatepost.vet.definitions.judge import Flag
from gatepost.vet.definitions.pins import Pin, Standing


def flag_in_words(pin: Pin, flag: Flag) -> str:
    return flag.message if pin.kind == "launch" else f"It {flag.message}."


def subject(pin: Pin) -> str:
    what = {"tool": f"tool {pin.name[:80]}", "instructions": "the instructions", "launch": "the use"}[pin.kind]
    return f"{what} of {pin.server}"


def difference(standing: Standing) -> Iterator[str]:
    before = list(_lines(standing.earlier.definition, "")) if standing.earlier else []
    after = list(_lines(standing.pin.definition, ""))
    for line in list(difflib.unified_diff(before, after, lineterm=""))[2:]:
        if not line.startswith("@"):
            yield f"{line[0]} {line[1:]}"


def _lines(value: object, field: str) -> Iterator[str]:
    """Each line starts with its field, so that it can be read alone and cannot pass for one of ours."""
    if isinstance(value, dict | list) and value:
        for key, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            name = key if str(key).replace("_", "a").isalnum() else json.dumps(key)
            yield from _lines(item, f"{field}.{name}" if field else str(name))
    elif isinstance(value, str):
        yield from (spelled(f"{field} | {line}").lstrip() for line in value.split("\n"))
    else:
        yield spelled(f"{field} = {json.dumps(value)}")

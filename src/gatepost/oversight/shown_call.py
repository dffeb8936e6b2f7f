"""A kept call, laid out for the person who must answer for it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from gatepost.model.call import Span
from gatepost.model.wording import counted

Run = tuple[str, bool]
"""A stretch of text, and whether a finding is about it."""

_GLIMPSE = 100


def glimpse(arguments: object) -> str:
    """The start of a call, for a list. It says how much it leaves out."""
    values = list(arguments.values()) if isinstance(arguments, dict) else []
    text = values[0] if len(values) == 1 and isinstance(values[0], str) else json.dumps(arguments, ensure_ascii=False)
    return shortened(text)


def shortened(text: str) -> str:
    cut = len(text) - _GLIMPSE
    return f"{text[:_GLIMPSE]} [and {counted(cut, 'more character')}]" if cut > 0 else text


def shown_fields(arguments: object, spans: Sequence[Span]) -> Iterator[tuple[str, object, list[Span]]]:
    """Each plain value, after its dotted key and before the spans that lie in it."""
    leaves = list(_leaves(arguments, ""))
    spellings = Counter(field for field, _ in leaves)
    for field, value in leaves:
        # A key with a dot in it can spell another's path.
        yield field, value, [span for span in spans if span.field == field] if spellings[field] == 1 else []


def marked_lines(text: str, spans: Sequence[Span]) -> Iterator[list[Run]]:
    marks = bytearray(len(text) + 1)
    for start, end in {(span.start, min(span.end, len(text))) for span in spans}:
        marks[start:end] = b"\1" * (end - start)
    offset = 0
    for line in text.split("\n"):
        yield list(_runs(line, marks[offset : offset + len(line)]))
        offset += len(line) + 1


def _leaves(value: object, path: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}.{key}" if path else str(key))
    elif path or value != {}:
        yield path, value


def _runs(line: str, marks: bytearray) -> Iterator[Run]:
    start = 0
    while start < len(line):
        end = marks.find(1 - marks[start], start)
        end = len(line) if end < 0 else end
        yield line[start:end], bool(marks[start])
        start = end

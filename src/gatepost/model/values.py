"""Text whose parts may be unknown, and that remembers where it came from.

Every value a reader handles is a `str`: an argument, a variable, a file's content, a program's output.
`UNKNOWN` stands in it for each part that could not be told. A `Traced` string also names its sources;
slicing or joining drops them, so rebuild the result with `traced`, `unknown` or `join`.
"""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

UNKNOWN = "\N{REPLACEMENT CHARACTER}"
FIRST_LINE = f"^{UNKNOWN}"
"""In `Source.picked_by`, what `head -1` picks."""

SourceKind = Literal["network", "decoded", "file", "tree", "variable", "environment", "credential", "dump"]


class Source(Struct, frozen=True, gc=False, order=True):
    """Where data came from.

    `name` is a host for `network`, a decoder for `decoded`, a path for `file` and for `tree` (all that is under a
    folder), a variable's name for `variable`, and for `credential` what a program handed out (`gh auth token`).
    `environment` is every variable at once, and `dump` a whole database as the program `name` writes it. `verbatim`
    is false after a step that may not repeat its input. `picked_by` holds the patterns that picked lines out of it.
    """

    kind: SourceKind
    name: str = ""
    verbatim: bool = True
    picked_by: tuple[str, ...] = ()


Sources = tuple[Source, ...]


class Traced(str):
    """A string with sources. Build one with `traced`."""

    __slots__ = ("sources",)
    sources: Sources


class _Endless(str):
    __slots__ = ()


ENDLESS = _Endless(UNKNOWN)
"""Unknown output that never ends, told by identity. Any step that makes a new value of it is taken to end."""

ENDLESS_DEVICES = frozenset({"/dev/zero", "/dev/random", "/dev/urandom"})


def sources_of(*values: str) -> Sources:
    """The sources of these values, each once."""
    found: Sources = ()
    for value in values:
        if type(value) is Traced:
            if found:
                return _merged(values)
            found = value.sources
    return found


def _merged(values: Iterable[str]) -> Sources:
    return tuple(dict.fromkeys(source for value in values if type(value) is Traced for source in value.sources))


def traced(text: str, sources: Sources) -> str:
    """`text` with exactly these sources."""
    if not sources:
        return str.__str__(text)
    result = Traced(text)
    result.sources = sources
    return result


def named(value: str, if_unknown: str) -> str:
    """`value` for a sentence, or these words if no part of it is known."""
    return if_unknown if value == UNKNOWN else value


def coming_from(kind: SourceKind, name: str = "") -> str:
    """An unknown value with one source."""
    result = Traced(UNKNOWN)
    result.sources = (Source(kind, name),)
    return result


def unknown(*inputs: str) -> str:
    """An unknown value that repeats some of these inputs, as the output of `sort` or `gzip` does."""
    if len(inputs) == 1 and type(inputs[0]) is Traced and inputs[0] == UNKNOWN:
        return inputs[0]
    return traced(UNKNOWN, sources_of(*inputs))


def derived(*inputs: str) -> str:
    """An unknown value made from these inputs by a step that may or may not repeat them."""
    return traced(UNKNOWN, tuple(Source(source.kind, source.name, False) for source in sources_of(*inputs)))


def picked(pattern: str, text: str) -> str:
    """The unknown lines of `text` that match `pattern`."""
    if type(text) is not Traced:
        return UNKNOWN
    result = Traced(UNKNOWN)
    result.sources = tuple([Source(s.kind, s.name, s.verbatim, (*s.picked_by[:4], pattern)) for s in text.sources])
    return result


def decoded(text: str, decoder: str, encoded: str) -> str:
    """What `decoder` made of `encoded`. `text` is `UNKNOWN` unless the reader worked it out."""
    return traced(text, (Source("decoded", decoder), *sources_of(encoded)))


def join(parts: Iterable[str], separator: str = "") -> str:
    """`separator.join(parts)`, keeping their sources."""
    values = list(parts)
    return values[0] if len(values) == 1 else traced(separator.join(values), sources_of(*values))


def like(original: str, text: str) -> str:
    """`text`, cut or changed from `original`, with its sources."""
    return traced(text, original.sources) if type(original) is Traced else text

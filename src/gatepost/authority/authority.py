"""An authority as it is declared, in code or in `gatepost.toml`. It is checked when it is granted."""

from decimal import Decimal

from msgspec import Struct

from gatepost.model.durations import Duration, Rate
from gatepost.model.errors import PolicyError
from gatepost.model.patterns import Patterns

Amount = int | float | Decimal

_LONGEST_NAME = 128


class Limit(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What one argument may hold. For a list, it is what each item may hold."""

    min: Amount | None = None
    """The least that the number may be. 0 if only `max` is given."""
    max: Amount | None = None
    """The most that the number may be."""
    values: list[bool | int | float | str] | None = None
    """It must be one of these."""
    paths: Patterns | None = None
    """It must be a path that leads under one of these."""
    hosts: Patterns | None = None
    """It must be a URL, a host or an email address at one of these."""
    optional: bool = False
    """Whether a call may leave the argument out."""


class Effects(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where a call may act, whichever tool or language does it. Of the first four, one left out is not limited."""

    read: Patterns | None = None
    """The paths under which it may read."""
    write: Patterns | None = None
    """The paths under which it may write."""
    delete: Patterns | None = None
    """The paths under which it may delete. The same as `write` if left out."""
    hosts: Patterns | None = None
    """The hosts that it may contact."""
    opaque: Patterns = []
    """The programs and tools that may run although their effects cannot be seen."""
    other: Patterns = []
    """The further kinds of effect that are permitted, such as `push`."""


class Authority(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What an agent may do. `Authority()` permits nothing.

    A key of `arguments` or `max_total` is `"tool.field"`, or a bare field that binds every tool.
    """

    tools: Patterns = []
    """The tools that it may use. `*` is the only wildcard."""
    scopes: Patterns = []
    """The scopes whose tools it may use."""
    hand_on: Patterns | None = None
    """The tools that it may delegate. With `hand_on_scopes` left out too, they are those that it may use."""
    hand_on_scopes: Patterns | None = None
    """The scopes whose tools it may delegate."""
    arguments: dict[str, Limit] = {}
    """Limits on arguments, by `tool.field`."""
    effects: Effects | None = None
    """Limits on where its calls may act."""
    max_calls: int | None = None
    """Calls in all, with those of its delegates."""
    max_total: dict[str, Amount] = {}
    """The sum of a field over all calls, by `tool.field`."""
    rates: dict[str, Rate] = {}
    """By tool. The tools that one pattern fits share its rate."""
    ttl: Duration | None = None
    """How long it lasts: seconds, or text such as `8h`."""
    max_depth: int | None = None
    """How many levels of delegation may lie below it."""
    max_children: int | None = None
    """How many of its own delegates may be live at once."""


def as_grant_name(name: str) -> str:
    """A host's name for an agent, which may hold anything, as one level of a grant's path."""
    return "".join(c if c.isprintable() and c not in "/*" else "_" for c in name[:_LONGEST_NAME]).strip() or "agent"


def grant_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise PolicyError(f"a grant needs a name of 1 to {_LONGEST_NAME} printable characters")
    if "/" in name or "*" in name or name != name.strip():
        raise PolicyError(f"{name!r}: a grant's name has no slash, no star and no space at either end")
    return name

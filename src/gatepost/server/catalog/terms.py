"""What the index is searched by. A term is a keyed digest, so the index holds no names either."""

import struct
from collections.abc import Iterator, Sequence
from itertools import product

from gatepost.model.limits import MAX_DELEGATION_DEPTH
from gatepost.record.blocks import Traits
from gatepost.record.key import Key

TIMES, LEFT_OPEN, TERMS = 1, 2, 3
"""Not digests, but a batch's own lists: each entry's time, the calls that it leaves open, and all its terms."""

CASE_OPENED = "case_opened"
MILESTONES = frozenset({CASE_OPENED, "action", "case_closed"})
"""The steps from which a case's summary is made."""

_MOST_NAMES, _MOST_REASONS = MAX_DELEGATION_DEPTH + 1, 256
"""Of one entry. Their product bounds what a client can make the index hold."""


def term(key: Key, *words: str) -> int:
    return int.from_bytes(key.digest_of(*words)[:8], signed=True)


def traits_term(key: Key, agent: str = "", tool: str = "", action: str = "", reason: str = "") -> int:
    """With none of them, every line has it."""
    return term(key, "traits", "/".join(agent.split("/")[:_MOST_NAMES]), tool, action, reason)


def combinations(traits: Traits, reasons: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Every mix of agent, tool, action and reason that selects such an entry, so that any of them is one look-up."""
    agent, tool, action = traits
    names = agent.casefold().split("/")[:_MOST_NAMES]
    agents = {"/".join(names[:depth]) for depth in range(len(names) + 1)}
    return product(
        ("traits",), agents, {"", tool.casefold()}, {"", str(action)}, {"", *map(str.casefold, reasons[:_MOST_REASONS])}
    )


def packed(numbers: Sequence[int], code: str) -> bytes:
    return struct.pack(f"<{len(numbers)}{code}", *numbers)


def unpacked(data: bytes, code: str) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // struct.calcsize(code)}{code}", data)

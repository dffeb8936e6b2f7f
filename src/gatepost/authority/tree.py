"""The delegation tree, with what each grant has left once its ancestors' limits are counted. It only reads."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct, json

from gatepost.authority.chain import Link
from gatepost.authority.intersection import intersection
from gatepost.authority.terms import Terms, readings
from gatepost.model.fields import Number, add, from_text
from gatepost.model.limits import MAX_DELEGATION_DEPTH
from gatepost.model.patterns import name_matcher, names_overlap
from gatepost.store.grants import NEVER, GrantRow
from gatepost.store.store import Store

_STATES = {"revoked": "revoked", "revoked_above": "revoked above", "finished": "finished", "renewed": "renewed"}


class Budget(Struct, frozen=True):
    """`left` of the `limit` that the agent `set_by` has. `per` is a rate's stretch of time, in microseconds."""

    what: str
    left: Number
    limit: Number
    set_by: str
    per: int | None = None


class Left(Struct, frozen=True):
    """`levels` is how deep it may still delegate."""

    tools: list[str]
    hand_on: list[str]
    calls: Budget | None
    totals: list[Budget]
    rates: list[Budget]
    delegates: Budget | None
    levels: int
    expires: int | None


class Node(Struct, frozen=True):
    """A grant, or `count` ended grants of one name, of which `id` is the newest. Only an active one has `left`."""

    id: str
    agent: str
    state: str
    count: int
    created: int
    left: Left | None
    children: "list[Node]"


def tree(
    store: Store, now: int, *, fold: bool = True, children: Callable[[str], list[GrantRow]] | None = None
) -> list[Node]:
    """`children` gives those to show below a grant, by default all."""
    under = children or store.grants.children

    def nodes(rows: Iterable[GrantRow], above: tuple[Link, ...]) -> list[Node]:
        groups: dict[str, list[GrantRow]] = {}
        for row in rows:
            # A revocation binds the name until it is renewed, so it is no history.
            alone = not fold or _state(row, above, now) in ("active", "revoked")
            groups.setdefault(row.id if alone else f"/{row.agent}", []).append(row)
        return [node(group, above) for group in groups.values()]

    def node(group: list[GrantRow], above: tuple[Link, ...]) -> Node:
        newest = max(group, key=lambda row: row.created)
        states, links = {_state(row, above, now) for row in group}, (*above, link_of(newest))
        state = states.pop() if len(states) == 1 else "ended"
        left = _left(store, links, now) if state == "active" else None
        below = nodes((child for row in group for child in under(row.id)), links)
        return Node(newest.id, newest.agent, state, len(group), newest.created, left, below)

    return nodes(under(""), ())


def link_of(row: GrantRow) -> Link:
    return Link(row.id, row.agent, row.expires, json.decode(row.terms, type=tuple[Terms, ...]))


def lineage(store: Store, grant: str) -> list[Link]:
    """A grant's link and those above it, as they were last granted."""
    return list(map(link_of, rows_down_to(store, grant)))


def rows_down_to(store: Store, grant: str) -> list[GrantRow]:
    """From the root."""
    rows = []
    while grant and (row := store.grants.get(grant)):
        rows.append(row)
        grant = row.parent
    return rows[::-1]


def _state(row: GrantRow, above: tuple[Link, ...], now: int) -> str:
    expires = min([row.expires, *(link.expires for link in above)])
    return _STATES.get(row.ended) or ("active" if now < expires else "expired")


def _left(store: Store, links: tuple[Link, ...], now: int) -> Left:
    holder = links[-1]
    passed_down = [terms.hand_on for link in links[:-1] for terms in link.terms]
    levels = min(
        (MAX_DELEGATION_DEPTH if (most := link.least("max_depth")) is None else most) - below
        for below, link in enumerate(reversed(links))
    )
    tools = _common([*(terms.tools for terms in holder.terms), *passed_down])
    hand_on = _common([*(terms.hand_on for terms in holder.terms), *passed_down]) if levels > 0 else []

    def budget(what: str, meter: str, limit: Number, link: Link) -> Budget:
        spent = from_text(store.meters.spent([meter]).get(meter, "0"))
        return Budget(what, max(0, add(limit, -spent)), limit, link.agent)

    def binds(pattern: str) -> bool:
        return any(names_overlap(pattern.lower(), tool.lower()) for tool in (*tools, *hand_on))

    calls, totals, rates, delegates = [], [], [], None
    for link in reversed(links):
        if (most := link.least("max_calls")) is not None:
            calls.append(budget("calls", link.calls_meter(), most, link))
        for terms in link.terms:
            for key, total in terms.max_total.items():
                if any(binds(pattern) for pattern, _ in readings(key)):
                    totals.append(budget(key, link.total_meter(key), from_text(total), link))
            for pattern, (count, length) in terms.rates.items():
                if binds(pattern):
                    used = store.ticks.count(link.rate_meter(pattern, (count, length)), now - length)
                    rates.append(Budget(pattern, max(0, count - used), count, link.agent, length))
    if hand_on and (most := holder.least("max_children")) is not None:
        delegates = Budget(
            "delegates", max(0, most - store.grants.live_children(holder.grant, now)), most, holder.agent
        )
    expires = min(link.expires for link in links)
    fewest_calls = min(calls, key=lambda each: each.left, default=None)
    ends = None if expires >= NEVER else expires
    return Left(tools, hand_on, fewest_calls, _tightest(totals), _tightest(rates), delegates, max(0, levels), ends)


def _common(lists: Sequence[Sequence[str]]) -> list[str]:
    """The tools that fit a pattern in each list."""
    common = ["*"]
    for patterns in lists:
        found = dict.fromkeys(both for one in common for other in patterns for both in intersection(one, other))
        wide = [pattern for pattern in found if "*" in pattern]
        common = [each for each in found if not name_matcher(other for other in wide if other != each)(each)]
    return common


def _tightest(budgets: list[Budget]) -> list[Budget]:
    """Without those that cannot run out before another, which counts all the same calls."""
    kept: list[Budget] = []
    for budget in sorted(budgets, key=lambda each: each.left):
        if not any(_covers(tighter, budget) for tighter in kept):
            kept.append(budget)
    return kept


def _covers(one: Budget, other: Budget) -> bool:
    if one.per is not None:
        return one.per == other.per and bool(name_matcher([one.what], any_case=True)(other.what))
    return any(
        field == other_field and name_matcher([tools], any_case=True)(other_tools)
        for tools, field in readings(one.what)
        for other_tools, other_field in readings(other.what)
    )

"""`gatepost tree`: who holds what authority, and how much of it is left."""

from gatepost.authority.tree import Budget, Left, Node
from gatepost.authority.words import left_in_words
from gatepost.cli.office import Office
from gatepost.cli.output import Part, say, say_json
from gatepost.gate.remote.views import Delegations
from gatepost.model.durations import SECOND
from gatepost.oversight.halts import halted
from gatepost.record.entry import now
from gatepost.record.moments import as_text
from gatepost.record.recorder import Recorder
from gatepost.store.halts import Halt

_STYLES = {"active": "green", "revoked": "bold red", "revoked above": "red"}


def print_tree(recorder: Recorder) -> None:
    say_tree(Office(recorder).delegations(fold=True), json=False)


def say_tree(found: Delegations, *, json: bool) -> None:
    if json:
        say_json([_as_json(root, found.halts) for root in found.roots])
    else:
        for root in found.roots:
            _say_node(root, found.halts, now(), "", "")


def _say_node(node: Node, halts: list[Halt], time: int, first: str, indent: str) -> None:
    name = (node.agent.rpartition("/")[2], "bold" if node.left else "")
    state: Part = (node.state, _STYLES.get(node.state, "dim"))
    if node.left and halted(halts, node.agent):
        state = ("halted", "bold red")
    say((first, "dim"), name, "  ", state, (f"  {node.count:,} grants" if node.count > 1 else f"  {node.id}", "dim"))
    for label, text, _ in left_in_words(node.agent, node.left, time) if node.left else ():
        say((f"{indent}{'|' if node.children else ' '}   {label:<11}", "dim"), text)
    for child in node.children:
        last = child is node.children[-1]
        _say_node(child, halts, time, indent + ("`-- " if last else "|-- "), indent + ("    " if last else "|   "))


def _as_json(node: Node, halts: list[Halt]) -> dict[str, object]:
    return {
        "id": node.id,
        "agent": node.agent,
        "state": node.state,
        "halted": halted(halts, node.agent) is not None,
        "count": node.count,
        "created": as_text(node.created),
        "left": node.left and _left_as_json(node.left),
        "children": [_as_json(child, halts) for child in node.children],
    }


def _left_as_json(left: Left) -> dict[str, object]:
    def budget(each: Budget) -> dict[str, object]:
        per = {"per_seconds": each.per / SECOND} if each.per else {}
        return {"what": each.what, "left": each.left, "limit": each.limit, "set_by": each.set_by, **per}

    return {
        "tools": left.tools,
        "hand_on": left.hand_on,
        "calls": left.calls and budget(left.calls),
        "totals": [budget(each) for each in left.totals],
        "rates": [budget(each) for each in left.rates],
        "delegates": left.delegates and budget(left.delegates),
        "levels": left.levels,
        "expires": left.expires and as_text(left.expires),
    }

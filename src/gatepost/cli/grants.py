"""`gatepost tree`, `revoke` and `renew`."""

from gatepost.cli import office, state
from gatepost.cli.output import complain, say, say_json
from gatepost.cli.tree import say_tree
from gatepost.gate.remote.views import Delegations


def tree(*, all: bool, json: bool) -> int:
    with office.if_any() as desk:
        found = desk.delegations(fold=not all) if desk else Delegations([], [], is_cut=False)
    say_tree(found, json=json)
    if not found.roots:
        complain(f"no authority has been granted in {state.shown_place()}")
    if found.is_cut:
        complain("the server has left out some grants, so a count is the least that there are")
    return 0


def revoke(grant: str, *, by: str | None, why: str, json: bool) -> int:
    with office.existing(f"grant {grant!r}", by) as desk:
        agents = desk.revoke(grant, by=by, why=why)
    if json:
        say_json({"revoked": agents})
    elif agents:
        say(("Revoked ", "bold red"), ", ".join(agents), " and all below. That holds until `gatepost renew`.")
    else:
        say(f"Revoked already: {grant}.")
    return 0


def renew(grant: str, *, by: str | None, why: str, json: bool) -> int:
    with office.existing(f"grant {grant!r}", by) as desk:
        agents = desk.renew(grant, by=by, why=why)
    if json:
        say_json({"renewed": agents})
    elif agents:
        say(("Renewed ", "bold green"), ", ".join(agents), ". Its next grant starts with whole budgets.")
    else:
        say(f"Nothing to renew: {grant} has ended, or was revoked with a grant above it. `gatepost tree` shows which.")
    return 0

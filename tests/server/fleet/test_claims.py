"""An agent's own claim can only add to the server's, and can touch nothing that is another's."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from gatepost.model.claim import Charge, Claim, Condition, Window
from gatepost.model.decision import objection
from gatepost.model.errors import GatepostError
from gatepost.server.fleet.claims import confined, joined
from gatepost.store.grants import NEVER

OVER, FULL = objection("over", "Over.", ""), objection("full", "Full.", "")
MARK = ("seen", "lender", "pay")


def charging(meter="mine:total:amount", amount=1, ceiling=1):
    return Claim(charges=(Charge(meter, amount, ceiling, OVER),))


def ticking(count=1, length=1, meter=None):
    return Claim(windows=(Window(meter or f"mine:rate:*:{count}/{length}", count, length, FULL),))


@pytest.mark.parametrize(
    "claim",
    [
        charging(amount=0, ceiling=0),
        charging("mine:".ljust(2048, "x")),
        ticking(),
        Claim(charges=charging().charges * 1024),
        Claim(stakes=5),
        Claim(stakes=Decimal("Infinity")),
    ],
)
def test_a_sound_claim_passes_as_it_is(claim):
    assert confined(claim, "bot", {"mine"}) == claim


@pytest.mark.parametrize(
    "claim",
    [
        charging("theirs:total:amount"),
        charging("mine:".ljust(2049, "x")),
        *[charging(**{part: odd}) for part in ("amount", "ceiling") for odd in (-1, Decimal("NaN"))],
        ticking(meter="theirs:rate:*:1/1"),
        ticking(meter="mine:rate:*:5/60"),
        *[ticking(**{part: odd}) for part in ("count", "length") for odd in (0, NEVER)],
        Claim(marks=(MARK,) * 1025),
        Claim(stakes=Decimal("NaN")),
    ],
)
def test_an_unsound_part_spoils_a_claim(claim):
    among_sound_ones = joined(claim, joined(charging(), ticking(2, 2)))
    with pytest.raises(GatepostError, match="not one that this key can make"):
        confined(among_sound_ones, "bot", {"mine"})


def test_an_agent_neither_reads_nor_leaves_the_marks_of_another():
    def claims(mark):
        kinds = [Claim(**{kind: (mark,)}) for kind in ("marks", "session_marks", "marks_of_success")]
        return [*kinds, Claim(conditions=(Condition(OVER, (mark,), (mark,)),))]

    assert [confined(claim, "bot", ()) for claim in claims(MARK)] == claims(("of", "bot", *MARK))


def test_the_stricter_of_two_claims_holds():
    agents = replace(charging(amount=0, ceiling=9), findings=(FULL,), grant="mine", stakes=1, sample=0.0)
    servers = replace(charging(), findings=(OVER,), grant="declared", stakes=500, sample=0.5)
    both = Claim((FULL, OVER), "declared", agents.charges + servers.charges, stakes=500, sample=0.5)
    assert joined(agents, servers) == both
    assert joined(agents, Claim()) == joined(agents, None) == joined(None, agents) == agents
    assert joined(ticking(), ticking()) == ticking()

"""Whether a halt binds any agent that is known."""

from collections.abc import Iterator
from itertools import islice

from gatepost.model.mistakes import unknown
from gatepost.oversight.halts import UNNAMED, halted
from gatepost.record.entry import Decided, Step
from gatepost.record.history import history
from gatepost.record.recorder import Recorder
from gatepost.store.halts import Halt

_ENTRIES_SEARCHED = 100_000


def doubt_about_halt(recorder: Recorder, agent: str, if_unused: str) -> str:
    """Why this halt may protect nothing, or else nothing. `if_unused` is the answer where no agent is known at all."""
    this_one, others = [Halt(agent.strip().casefold(), "", "", 0)], set()
    for known in _agents(recorder):
        if known not in others and halted(this_one, known):
            return ""
        others.add(known)
    if not others:
        return if_unused
    names = sorted({name for other in others for name in (other or UNNAMED).split("/")})
    return f"this halt stops nobody in the tree or the recent record: {unknown('agent', agent, names)}"


def _agents(recorder: Recorder) -> Iterator[str]:
    with recorder.reading() as store:
        granted = store.grants.agents()
    yield from granted
    for line in islice(history(recorder), _ENTRIES_SEARCHED):
        if isinstance(line.entry, Decided | Step):
            yield line.entry.agent

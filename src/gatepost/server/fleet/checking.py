"""Checking a call that came whole over HTTP, without holding up other requests."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from gatepost.gate.remote.agent_desk import Halts
from gatepost.gate.remote.governance import RemoteGovernance
from gatepost.scan.display import decision_as_json, to_json
from gatepost.server.access.roles import Principal
from gatepost.server.errors import TooMany
from gatepost.server.fleet.arrivals import halts_for
from gatepost.server.fleet.fleet import Fleet
from gatepost.server.fleet.inspecting import QUICK_CHARACTERS, AgentsFacts, Inspection, Question, governance_in
from gatepost.server.fleet.policies import Edition
from gatepost.world.writes import WritesInMemory

MOST_FOLDERS = 256
MOST_LARGE, MOST_VETTED = 16, 256
"""How many such calls a replica has in hand at once."""

_VETTING_THREADS = 16

T = TypeVar("T")


class _Lane:
    """Threads that nothing else waits for."""

    def __init__(self, name: str, threads: int, most: int, what: str) -> None:
        self.pool = ThreadPoolExecutor(threads, f"gatepost-{name}")
        self._room, self._what = most, what

    def __enter__(self) -> None:
        if not self._room:
            raise TooMany(f"{self._what} at once", 1)
        self._room -= 1

    def __exit__(self, *_: object) -> None:
        self._room += 1

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self.pool, work)


async def _at_once(work: Callable[[], T]) -> T:
    return work()


class Checker:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet, self._writes = fleet, WritesInMemory()
        # Reading holds the interpreter, so more threads would only take more turns from the loop.
        self._large = _Lane("large", 1, MOST_LARGE, "large calls")
        self._vetting = _Lane("vetting", _VETTING_THREADS, MOST_VETTED, "installs and connections to vet")
        self._policies = _Lane("policies", 1, MOST_FOLDERS, "new folders")
        self._by_folder: OrderedDict[tuple[str, str, tuple[str, ...]], RemoteGovernance] = OrderedDict()

    def close(self) -> None:
        for lane in (self._large, self._vetting, self._policies):
            lane.pool.shutdown(wait=False, cancel_futures=True)

    async def check(self, caller: Principal, question: Question, size: int) -> bytes:
        """The verdict as JSON. `size` is that of the request's body."""
        edition = await self._fleet.edition()
        governance = await self._governance(question.project_root or question.call.cwd, edition, caller.agents)
        inspection = Inspection(question, AgentsFacts(question, self._writes, caller.name), governance, edition)
        if size <= QUICK_CHARACTERS and inspection.read_quickly():
            return await self._settled(caller, edition, inspection, is_large=False)
        with self._large:
            await self._large.run(inspection.read)
            return await self._settled(caller, edition, inspection, is_large=True)

    async def _settled(self, caller: Principal, edition: Edition, inspection: Inspection, *, is_large: bool) -> bytes:
        fleet, run = self._fleet, self._large.run if is_large else _at_once
        if inspection.needs_vetting:
            with self._vetting:
                halts = halts_for(caller, await fleet.service.run(Halts().run))
                await self._vetting.run(partial(inspection.vet, fleet.service.settings.state_dir, halts))
        asking = await run(inspection.asking)
        if (answer := await fleet.decide(caller, edition, asking.ask)).again:
            await run(asking.show)
            answer = await fleet.decide(caller, edition, asking.ask)

        def verdict() -> bytes:
            inspection.note(decision := asking.decision(answer))
            return to_json(decision_as_json(decision)).encode()

        return await run(verdict)

    async def _governance(self, folder: str, edition: Edition, agents: tuple[str, ...]) -> RemoteGovernance:
        known, name = self._by_folder, (edition.tag, folder, agents)
        if name not in known:
            with self._policies:
                known[name] = await self._policies.run(
                    lambda: known.get(name) or governance_in(folder, edition, agents)
                )
        known.move_to_end(name)
        if len(known) > MOST_FOLDERS:
            known.popitem(last=False)
        return known[name]

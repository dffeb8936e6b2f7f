"""The gate for agents in any language."""

import asyncio
from typing import Annotated, Any, cast

from litestar import Request, Response, get, post
from litestar.params import FromPath, HeaderParameter, JSONBody, QueryParameter
from msgspec import Meta, Struct

from gatepost.gate.options import Outcome
from gatepost.gate.remote.agent_desk import Watch
from gatepost.gate.remote.charter import is_own
from gatepost.gate.waiting import pauses
from gatepost.model.call import Call
from gatepost.model.errors import GatepostError
from gatepost.model.paths import resolve
from gatepost.model.values import UNKNOWN
from gatepost.oversight import requests
from gatepost.oversight.desk import Desk
from gatepost.oversight.halts import halted
from gatepost.record import scribe
from gatepost.record.arguments import id_label
from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import AGENTS, Principal
from gatepost.server.api.verdicts import CallVerdict
from gatepost.server.errors import Refusal
from gatepost.server.fleet.arrivals import Arrivals
from gatepost.server.fleet.checking import Checker
from gatepost.server.fleet.fleet import Fleet
from gatepost.server.fleet.inspecting import Question
from gatepost.server.fleet.lineages import wrong_agent
from gatepost.server.fleet.operations import Operating

HOME, CWD = "/home/agent", "/home/agent/project"
"""Made up, so that a verdict says nothing of the server's own."""

SESSION = "default"

Name = Annotated[str, Meta(min_length=1, max_length=1024)]
Folder = Annotated[str, Meta(min_length=1, max_length=4096)]
Names = Annotated[list[Annotated[str, Meta(min_length=1, max_length=256)]], Meta(max_length=256)]
Session = Annotated[Name | None, Meta(description="By default, all calls of one key share a session.")]
CaseId = Annotated[Name | None, Meta(description="Groups entries in the record.")]


class Check(Struct, forbid_unknown_fields=True):
    tool: Name
    input: dict[str, Any]
    agent: Annotated[Name | None, Meta(description="The key's own by default, or one below it: `NAME/helper`.")] = None
    session: Session = None
    call_id: Annotated[Name | None, Meta(description="Until it completes, asking again spends nothing more.")] = None
    case: CaseId = None
    cwd: Annotated[Folder | None, Meta(description=f"Absolute. By default `project_root`, or else {CWD}.")] = None
    home: Annotated[Folder | None, Meta(description=f"Absolute. By default {HOME}.")] = None
    project_root: Annotated[
        Folder | None, Meta(description="Absolute. The policy's relative paths start here, or else at `cwd`.")
    ] = None
    dry_run: Annotated[bool, Meta(description="Spend, request and record nothing.")] = False
    enforce: Annotated[
        bool, Meta(description="Hold the call if the agent has no envelope, and apply the three lists of names.")
    ] = False
    exempt_tools: Names = []
    stakes_fields: Names = []
    confidence_fields: Names = []


class Completion(Struct, forbid_unknown_fields=True):
    call_id: Name
    outcome: Outcome
    session: Session = None
    case: CaseId = None


class HeldCall(Struct):
    review: str
    state: requests.State
    halted: Annotated[bool, Meta(description="The agent is halted, so an approval would release nothing.")]
    expires: int


@post("/v1/check", opt=AGENTS, tags=["agents"], status_code=200)
async def check(
    request: Request[Principal, Any, Any],
    data: JSONBody[Check],
    idempotency_key: Annotated[
        str | None,
        HeaderParameter(name="Idempotency-Key", max_length=1024, description="Makes a retry safe with no `call_id`."),
    ] = None,
) -> Response[CallVerdict]:
    """The verdict on a tool call. A stopped call is a 200 too, so test `allowed`."""
    checker: Checker = request.app.state.checker
    question = _question(request.user, data, idempotency_key or "")
    verdict = await checker.check(request.user, question, len(await request.body()))
    return Response(cast(CallVerdict, verdict), media_type="application/json")


@post("/v1/complete", opt=AGENTS, tags=["agents"], status_code=204)
async def complete(request: Request[Principal, Any, Any], data: JSONBody[Completion]) -> None:
    """Record how a call ended. From then on its id stands for a new call. An id that is not open is ignored."""
    fleet: Fleet = request.app.state.fleet
    key = (await fleet.edition()).key
    case = id_label(key, data.case or "")
    settlement = scribe.completed(key, data.session or SESSION, data.call_id, data.outcome, case, True)
    await fleet.writer.do(Arrivals(request.user, key, [settlement]))


@get("/v1/check/{review:str}", opt=AGENTS, tags=["agents"])
async def held_call(
    request: Request[Principal, Any, Any],
    review: FromPath[str],
    wait: Annotated[int, QueryParameter(ge=0, le=30, description="Seconds to wait while it is pending.")] = 0,
) -> HeldCall:
    """The state of the agent's own request. Looking records nothing. Once it is approved, send the same call again."""
    fleet: Fleet = request.app.state.fleet
    charter = (await fleet.edition()).charter

    def look(recorder: Recorder) -> HeldCall:
        found = Operating(recorder, request.user, charter, fleet.lineages).do(Watch(review))
        return HeldCall(found.id, found.state, halted(Desk(recorder).halts(), found.agent) is not None, found.expires)

    held = await fleet.service.run(look)
    for pause in pauses(wait) if wait else ():
        if held.state != "pending" or held.halted:
            break
        await asyncio.sleep(pause)
        held = await fleet.service.run(look)
    return held


def _question(caller: Principal, data: Check, idempotency_key: str) -> Question:
    agent = data.agent or caller.agents[0]
    if not is_own(agent, caller.agents):
        raise Refusal(403, *wrong_agent(caller, agent).args)
    if not agent.isprintable() or "" in agent.split("/"):
        raise GatepostError("agent: expected printable names, with one / between each two")
    root, home = _folder("project_root", data.project_root), _folder("home", data.home) or HOME
    cwd = _folder("cwd", data.cwd) or root or CWD
    call = Call(data.tool, data.input, cwd, home, data.session or SESSION, data.call_id or "", agent)
    enforced = (data.exempt_tools, data.stakes_fields, data.confidence_fields) if data.enforce else None
    return Question(call, root, enforced, data.dry_run, data.case or "", idempotency_key)


def _folder(key: str, path: str | None) -> str | None:
    if path and (not path.startswith("/") or "\0" in path or UNKNOWN in path):
        raise GatepostError(f"{key}: expected an absolute path, which starts with /")
    return path and resolve("/", path)


ROUTES = [check, complete, held_call]

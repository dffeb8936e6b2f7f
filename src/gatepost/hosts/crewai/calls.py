"""One guarded tool call: decide it, hold its scope while the tool runs, and report how it ended."""

import uuid
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, cast

from crewai.tools import BaseTool
from crewai.tools.agent_tools.ask_question_tool import AskQuestionTool
from crewai.tools.agent_tools.delegate_work_tool import DelegateWorkTool
from crewai.tools.structured_tool import CrewStructuredTool
from crewai.tools.tool_failure import ToolFailure

from gatepost.gate import Outcome
from gatepost.gate.remote.overtaken import unspent_if_overtaken
from gatepost.hosts.common import unseen
from gatepost.hosts.common.actors import Actor
from gatepost.hosts.common.calls import GuardedCall
from gatepost.hosts.common.crossing import is_declared
from gatepost.hosts.common.refusals import Objection, explain, objection_to
from gatepost.hosts.crewai import names, runs, scope, turns
from gatepost.hosts.crewai.arguments import effective_input, with_settings
from gatepost.hosts.crewai.guard import Guard
from gatepost.hosts.crewai.scope import Run, Scope
from gatepost.model.errors import AuthorityError
from gatepost.witness.context import holding

Tool = BaseTool | CrewStructuredTool

_TOO_LATE = Objection("run_ended", "The task was cancelled or timed out while this call waited.", "Stop here.")


class Call:
    """`tool` is the object that will be given `given`, or `None` for a plain function or an unknown name."""

    def __init__(self, agent: object, name: str, tool: Tool | None, given: Any) -> None:
        self.tool, self.given = tool, given
        self.failed = False
        self.hooked_input: object = None
        """What CrewAI's hooks know it by. They have no call id."""
        self.attempt: Future[Any] | None = None
        """On the ReAct path, the one run of the tool."""
        self.coworker: object = None
        self.outer = scope.here.get()
        self._agent = agent
        self._own = getattr(tool, "_original_tool", None) or tool
        self._spellings = names.spellings(tool.name if tool else name, self._own)
        self._crossing = runs.new_crossing()
        self._delegate: Actor | None = None
        self._run = scope.run_of(agent)
        self._call = GuardedCall(self._run.actor if self._run else runs.unbound(agent), name, uuid.uuid4().hex)
        self._ended = False

    @property
    def actor(self) -> Actor:
        return self._call.actor

    @property
    def name(self) -> str:
        return self._call.tool

    @property
    def refusal(self) -> str | None:
        return None if self._call.stop is None else explain(self._call.stop)

    def admit(self, failure: Exception | None = None) -> Scope:
        """Decide it, and return the scope to run the tool in unless there is a `refusal`."""
        try:
            if failure:
                raise failure
            with turns.in_order():
                self._decide_under_present_names()
            if self._call.is_held and self._call.wait:
                self._call.decide_sync(wait=self._call.wait)
                if self._run and self._run.is_over:
                    self._call.refuse(_TOO_LATE)
        except Exception as error:
            self._call.refuse(objection_to(error))
        run = self._run = self._run or Run(self._agent, self.actor)
        run.open_calls.add(self)
        return Scope(run, self)

    def delegate(self, agent: object) -> Actor | None:
        """The actor that was made for this very agent before the call was charged."""
        return self._delegate if self.coworker is agent else None

    def end(self, outcome: Outcome) -> None:
        if self._ended:
            return
        self._ended = True
        if self._run:
            self._run.open_calls.discard(self)
        self._call.end("cancelled" if self._call.stop is not None else "error" if self.failed else outcome)
        self._crossing.close()

    def cancel(self) -> None:
        """Another hook stopped it, so it never reaches the gate."""
        self._call.arguments = self.given
        self.end("cancelled")

    def _decide_under_present_names(self) -> None:
        """Deciding is how a gate hears of a server's new policy, which may spell the tool or the role otherwise."""
        first, policies = self._call, [hold.gate.policy for hold in self.actor.holds]
        if not self._name(first):
            return
        with unspent_if_overtaken() as overtaken:
            self._decide()
        if not overtaken and policies == [hold.gate.policy for hold in self.actor.holds]:
            return
        again = GuardedCall(first.actor, first.tool, uuid.uuid4().hex)
        is_named = self._name(again)
        if not is_named or _names_of(again) != _names_of(first):
            first.end("cancelled")
            self._call, self._delegate = again, None
            if is_named:
                self._decide()
        elif overtaken:
            first.decide_sync()

    def _name(self, call: GuardedCall) -> bool:
        """Give it its actor and its tool's name, or refuse it."""
        if self._run is None:
            call.actor = runs.actor_for(self._agent, self._crossing)
        elif self._run.keep_up:
            self._run.keep_up()
            call.actor = self._run.actor
        guards = cast(list[Guard], call.actor.guards)
        granted = (terms for grant in call.actor.grants for link in grant.chain.links for terms in link.terms)
        patterns = frozenset(names.patterns_in(granted)).union(*(guard.tool_patterns for guard in guards))
        try:
            call.tool = names.choose(self._spellings, patterns)
        except AuthorityError as error:
            call.refuse(Objection(error.code, error.args[1], "Report that to whoever set you up."))
            return False
        keys = {names.key(name.rpartition("__")[2]) for name in self._spellings} | set(map(names.key, self._spellings))
        if any(not keys.isdisjoint(guard.vetted) for guard in guards):
            call.vet_tools = (call.tool,)
        return True

    def _decide(self) -> None:
        call = self._call
        call.arguments, call.cwd = with_settings(self._own, effective_input(self.tool, self.given))
        limit = getattr(self.tool, "max_usage_count", None)
        self.failed = limit is not None and self.tool is not None and self.tool.current_usage_count >= limit
        self.coworker = _coworker(self._own, call.arguments)
        if self.coworker is None or self._admits(self.coworker):
            call.decide_sync()

    def _admits(self, coworker: object) -> bool:
        call = self._call
        if (role := runs.unseen_role(coworker, call.actor)) and unseen.stops(call, role, "agent"):
            return False
        arrival = runs.arrival_of(coworker, call.actor, call.tool)
        call.role = "declared delegation" if is_declared(call.actor, arrival) else "delegation"
        # A call that cannot have its delegate must spend nothing, and one that is refused must mint nothing.
        if call.actor.grants and call.decide_sync(dry_run=True):
            self._delegate = self._crossing.enter(call.actor, arrival)
        return True


def guarded(name: str, tool: Tool | None, function: Callable[..., Any], refused: Callable[[str], Any]) -> Any:
    """`function`, for a place where CrewAI calls it with no hook."""

    def run(**given: Any) -> Any:
        call = Call(None, name, tool, given)
        try:
            with holding(scope.here, call.admit()):
                result = refused(call.refusal) if call.refusal else function(**given)
            call.end("error" if isinstance(result, ToolFailure) else "ok")
            return result
        except Exception:
            call.end("error")
            raise
        finally:
            call.end("cancelled")

    return run


def _names_of(call: GuardedCall) -> object:
    return call.actor.name, call.tool, call.vet_tools


def _coworker(tool: object, arguments: Any) -> object | None:
    """Whom CrewAI's own delegation tool will pick. Whoever really starts gets its grant by its own object."""
    if type(tool) not in (DelegateWorkTool, AskQuestionTool) or not isinstance(arguments, dict):
        return None
    picker, asked = cast(DelegateWorkTool, tool), arguments.get("coworker")
    wanted = picker.sanitize_agent_name(picker._get_coworker(asked) or "") if isinstance(asked, str) else None
    return next((each for each in picker.agents if picker.sanitize_agent_name(each.role) == wanted), None)

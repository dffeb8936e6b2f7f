"""The gate, as its user sees it."""

import time
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self, Unpack, get_args

from gatepost import telemetry
from gatepost.assess import StrPath, absolute
from gatepost.gate import waiting
from gatepost.gate.embedded import EmbeddedPipeline
from gatepost.gate.options import CheckOptions, Mode, Outcome
from gatepost.gate.pipeline import Pipeline
from gatepost.gate.remote.address import server_from_environment
from gatepost.gate.settling import Settled
from gatepost.model.call import Call
from gatepost.model.decision import Action, Decision, Finding, Severity, objection
from gatepost.model.durations import Duration
from gatepost.model.errors import PolicyError
from gatepost.policy import Policy, load_policy
from gatepost.record import scribe
from gatepost.store.folder import state_folder
from gatepost.witness.current import case_id

if TYPE_CHECKING:
    from gatepost.authority.authority import Authority
    from gatepost.authority.tokens.issuer import Issuer
    from gatepost.gate.grant import Grant
    from gatepost.gate.grants import Grants
    from gatepost.gate.remote.desk import RemoteDesk
    from gatepost.gate.tokens import Tokens
    from gatepost.oversight.desk import Desk
    from gatepost.witness.case import Case

_OUTCOMES = get_args(Outcome)


class Gate:
    """Judges tool calls under one policy, and records each decision. Threads and forked children may share it.

    An option left out comes from `gatepost.toml`. `policy` names another file, or is a dict with the same keys.
    `state_dir` stands in for `$GATEPOST_HOME`. With `url` and `api_key`, or their variables, a server is the store.
    A bad option or policy raises `PolicyError`; a bad call never raises.
    """

    def __init__(
        self,
        *,
        mode: Mode | None = None,
        block_at: Severity | str | None = None,
        on_finding: Callable[[Finding], object] | None = None,
        project_root: StrPath | None = None,
        policy: StrPath | Mapping[str, object] | Policy | None = None,
        state_dir: StrPath | None = None,
        fail_open: bool | None = None,
        url: str | None = None,
        api_key: str | None = None,
    ) -> None:
        if on_finding is not None:
            _check_callback(on_finding)
        own = load_policy(policy, mode=mode, block_at=block_at, project_root=project_root, fail_open=fail_open)
        self.server = server_from_environment(url, api_key)
        self.state_dir = state_folder() if state_dir is None else absolute(state_dir)
        self.on_finding = on_finding
        self.pipeline = self._make_pipeline(own)
        self.recorder = self.pipeline.recorder
        if own.authorities or self.server:
            self.pipeline.grants = self.grants
        weakref.finalize(self, self.recorder.close)
        if own.governs:
            self.recorder.require()

    @property
    def policy(self) -> Policy:
        return self.pipeline.policy

    @property
    def mode(self) -> str:
        return self.policy.mode

    @cached_property
    def desk(self) -> "Desk | RemoteDesk":
        return self.pipeline.make_desk()

    @cached_property
    def grants(self) -> "Grants":
        from gatepost.gate.grants import Grants

        return Grants(self)

    def grant(self, name: str, authority: "Authority | None" = None, *, renew: bool = False) -> "Grant":
        """Give the agent `name` an authority, by default the one that the policy declares for it.

        Granting a name again, in any process, resumes its budgets and its expiry, and a revoked name stays revoked.
        `renew` starts afresh instead, as does granting a name whose `ttl` has run out.
        """
        self.recorder.require()
        self.pipeline.grants = self.grants
        return self.grants.named((), name, authority, renew=renew)

    @cached_property
    def tokens(self) -> "Tokens":
        from gatepost.gate.tokens import Tokens

        return Tokens(self.recorder)

    @property
    def public_key(self) -> str:
        """What another gate needs in order to trust this one's tokens."""
        return self.tokens.public_key

    def accept(self, presentation: str, *, audience: str, trust: "Issuer | Iterable[Issuer]" = ()) -> "Grant":
        """The grant in what `Token.present` made, if this gate or one in `trust` issued it. Raises `AuthorityError`."""
        from gatepost.gate.grant import Grant

        self.pipeline.grants = self.grants
        grant = Grant(self, self.tokens.accept(presentation, audience, trust))
        self.pipeline.note_accepted(grant.chain)
        return grant

    def token_status(self, token: str, *, ttl: Duration = 30) -> str:
        """This gate's signed word on whether a token of its own still stands, which another relies on for `ttl`."""
        return self.tokens.status(token, ttl)

    def check(
        self,
        tool: str,
        input: Mapping[str, object],
        *,
        wait: Duration | None = None,
        grant: "Grant | None" = None,
        **options: Unpack[CheckOptions],
    ) -> Decision:
        """Judge and record a call that is about to run. With `wait`, give a person that long to answer a review."""
        pauses = waiting.pauses(wait) if wait else ()
        decision = self._report(self._decide(tool, input, grant, options))
        for pause in pauses:
            if not waiting.is_held(decision):
                break
            time.sleep(pause)
            if waiting.has_news(self.desk, decision):
                decision = self._report(self._decide(tool, input, grant, options))
        return decision

    async def acheck(
        self,
        tool: str,
        input: Mapping[str, object],
        *,
        wait: Duration | None = None,
        grant: "Grant | None" = None,
        **options: Unpack[CheckOptions],
    ) -> Decision:
        """`check`, without blocking the event loop. `on_finding` is still called on the loop."""
        from asyncio import sleep, to_thread

        pauses, decide = waiting.pauses(wait) if wait else (), partial(self._decide, tool, input, grant, options)
        decision = self._report(await to_thread(decide))
        for pause in pauses:
            if not waiting.is_held(decision):
                break
            await sleep(pause)
            if await to_thread(waiting.has_news, self.desk, decision):
                decision = self._report(await to_thread(decide))
        return decision

    def refuse(
        self,
        tool: str,
        input: Mapping[str, object],
        code: str,
        message: str,
        remedy: str,
        action: Action = Action.DENY,
        *,
        agent: str = "",
        session: str | None = None,
        call_id: str | None = None,
        governed: bool = False,
    ) -> Decision:
        """Record an adapter's own refusal. Audit mode lets the call through, unless it is `governed`."""
        call = Call(tool, input, "", "", self.pipeline.session_of(session), call_id or "", agent)
        began, settled = time.time_ns(), self.pipeline.refuse(call, objection(code, message, remedy, action), governed)
        if settled.fresh and (signals := telemetry.listening()):
            signals.decided(self.recorder, call, settled.decision, self.policy.version, began)
        return self._report(settled)

    def complete(self, call_id: str, outcome: Outcome, *, session: str | None = None, can_wait: bool = False) -> None:
        """Record how a call ended. From then on its id stands for a new call. An id that is not open is ignored.

        With `can_wait`, an outcome on which no later verdict hangs is left for `recorder.catch_up` or `close`.
        """
        if outcome not in _OUTCOMES:
            raise ValueError(f"{outcome!r} is not an outcome; use one of {', '.join(_OUTCOMES)}")
        session, case = self.pipeline.session_of(session), case_id(self.state_dir)
        running = self.pipeline.running
        closes = not (running and running.pop((session, call_id), False))
        settlement = scribe.completed(self.recorder.key, session, call_id, outcome, case, closes)
        if can_wait and not closes:
            self.recorder.put_off.append(settlement)
        else:
            self.recorder.settle(settlement)
        if signals := telemetry.listening():
            signals.completed(session, call_id, outcome)

    def witness(self, agent: str, client_ref: object = None, **context: object) -> "Case":
        """A case for `with` or `async with`. It groups the calls and steps inside it, and `client_ref` finds it."""
        from gatepost.witness.case import Case

        return Case(self.recorder, self.policy.keeping.length, agent, client_ref, context)

    def notice_model(self, agent: str, model: str) -> None:
        """Tell the breaker on a changed model which one `agent` runs on."""
        self.pipeline.notice_model(agent, model)

    def shares_store(self, other: "Gate") -> bool:
        return (self.state_dir, self.server) == (other.state_dir, other.server)

    def close(self) -> None:
        """Append what is waiting and release the store. It also happens at exit, and a later call opens it again."""
        self.recorder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _make_pipeline(self, policy: Policy) -> Pipeline:
        if self.server is None:
            return EmbeddedPipeline(policy, self.state_dir)
        from gatepost.gate.remote.pipeline import RemotePipeline

        return RemotePipeline(policy, self.state_dir, self.server)

    def _decide(self, tool: str, input: Mapping[str, object], grant: "Grant | None", options: CheckOptions) -> Settled:
        signals = telemetry.listening()
        began, settled = time.time_ns() if signals else 0, self.pipeline.decide(tool, input, grant, **options)
        if signals and settled.fresh and not options.get("dry_run"):
            agent = grant.agent if grant else options.get("agent", "")
            session, call_id = self.pipeline.session_of(options.get("session")), options.get("call_id") or ""
            call = Call(tool, {}, "", "", session, call_id, agent)
            signals.decided(self.recorder, call, settled.decision, self.policy.version, began)
        return settled

    def _report(self, settled: Settled) -> Decision:
        if settled.fresh and self.on_finding is not None:
            for finding in settled.decision.findings:
                try:
                    self.on_finding(finding)
                except Exception:
                    import logging

                    logging.getLogger("gatepost").exception("gatepost: on_finding raised; the verdict stands")
        return settled.decision


def _check_callback(on_finding: object) -> None:
    from inspect import iscoroutinefunction

    if not callable(on_finding) or iscoroutinefunction(on_finding):
        raise PolicyError("on_finding: expected a plain function that takes a finding")

"""What each agent in the record has used. An authority is declared by name, and its limits bind its delegates too."""

from collections import Counter, defaultdict, deque

from gatepost.assess import assess
from gatepost.authority.authority import grant_name
from gatepost.model.decision import Action
from gatepost.model.durations import SECOND
from gatepost.model.errors import PolicyError
from gatepost.oversight.halts import UNNAMED
from gatepost.oversight.words import is_trial
from gatepost.policy import Policy
from gatepost.record.entry import Decided
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Selection
from gatepost.whatif.observed_arguments import ObservedArguments
from gatepost.whatif.observed_effects import ObservedEffects
from gatepost.whatif.recorded import Recorded, decisions, is_stand_in, with_call
from gatepost.world.local import LocalFacts

_MINUTE = 60 * SECOND


class Usage:
    """Of one name. All but `tools` counts its delegates' calls in."""

    def __init__(self) -> None:
        self.tools: set[str] = set()
        self.hand_on: set[str] = set()
        self.levels = 0
        self.calls = 0
        self.busiest_minute = 0
        self.not_kept: Counter[str] = Counter()
        self.arguments: defaultdict[str, ObservedArguments] = defaultdict(ObservedArguments)
        self.effects = ObservedEffects()
        self._minute: deque[int] = deque()

    def count(self, entry: Decided, levels_below: int) -> None:
        """Entries come newest first."""
        (self.hand_on if levels_below else self.tools).add(entry.tool)
        self.levels = max(self.levels, levels_below)
        self.calls += 1
        self._minute.append(entry.time)
        while self._minute[0] - entry.time >= _MINUTE:
            self._minute.popleft()
        self.busiest_minute = max(self.busiest_minute, len(self._minute))


class Survey:
    """`left_out` counts the calls that must not widen a draft, by cause, agent and tool."""

    def __init__(self, recorder: Recorder, policy: Policy, selection: Selection) -> None:
        self.usage: defaultdict[str, Usage] = defaultdict(Usage)
        self.left_out: Counter[tuple[str, str, str]] = Counter()
        self._policy = policy
        self._facts = LocalFacts(policy.project_root, recorder.folder, policy.files)
        for seq, entry in decisions(recorder, selection):
            if cause := _why_left_out(entry):
                self.left_out[cause, entry.agent or UNNAMED, entry.tool] += 1
                continue
            names = (entry.agent or UNNAMED).split("/")[(selection.agent or "").count("/") :]
            for levels_below, name in enumerate(reversed(names)):
                self.usage[name].count(entry, levels_below)
            self._observe(with_call(recorder, seq, entry), entry.tool, [self.usage[name] for name in names])

    def _observe(self, recorded: Recorded | None, tool: str, bound: list[Usage]) -> None:
        if recorded is None or not isinstance(recorded.call.input, dict):
            for usage in bound:
                usage.not_kept[tool] += 1
            return
        call, policy = recorded.call, self._policy
        effects = assess(call, self._facts, policy.rulebook(call.cwd, call.home), policy.shapes)[0].effects
        for usage in bound:
            usage.arguments[tool].add(call, self._facts, {effect.span.field for effect in effects})
            usage.effects.add(call, effects, self._facts, recorded.kept.delegates)
            usage.effects.can_be_limited &= recorded.shows_no_more_than(effects)


def _why_left_out(entry: Decided) -> str:
    if is_trial(entry.agent):
        return "only tried with `gatepost check`"
    if entry.action is not Action.ALLOW:
        return "stopped"
    if entry.would is Action.DENY:
        return "enforcement would deny"
    try:
        for name in (entry.agent or UNNAMED).split("/"):
            grant_name(name)
    except PolicyError:
        return "the agent's name cannot be a grant's"
    return "the record holds no name for it" if is_stand_in(entry.agent) or is_stand_in(entry.tool) else ""

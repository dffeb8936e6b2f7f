"""Holding what a call does to the places that an authority names."""

from gatepost.authority.authority import Effects
from gatepost.authority.places import Hosts, Paths
from gatepost.model.call import Call
from gatepost.model.decision import Action, Finding, Severity
from gatepost.model.effects import Effect, code, files, flow, git, secrets, servers
from gatepost.model.facts import Facts
from gatepost.model.paths import resolve
from gatepost.model.patterns import listed, name_matcher

_ONLY_DESCRIBE = frozenset(
    {
        flow.Show,
        flow.Start,
        code.Secret,
        code.UnsafeCall,
        code.InvalidPython,
        code.UndefinedName,
        code.UndeclaredImport,
        secrets.PossibleSecret,
        servers.AddServer,
    }
)
_ON_PATHS: dict[type[Effect], str] = {
    files.Read: "read",
    git.Stage: "read",
    files.Write: "write",
    files.ChangeAccess: "write",
    git.ChangeRepository: "write",
    git.DiscardChanges: "write",
    files.Delete: "delete",
    git.CleanUntracked: "delete",
}


class EffectLimit:
    def __init__(self, agent: str, effects: Effects) -> None:
        self._agent = agent
        delete = effects.write if effects.delete is None else effects.delete
        places = {"read": effects.read, "write": effects.write, "delete": delete}
        self._paths = {verb: Paths(patterns) for verb, patterns in places.items() if patterns is not None}
        self._hosts = None if effects.hosts is None else Hosts(effects.hosts)
        self._may_be_opaque = name_matcher(listed(effects.opaque))
        self._other = frozenset(listed(effects.other))

    def objection(self, call: Call, effects: tuple[Effect, ...], facts: Facts, delegates: bool) -> Finding | None:
        """`delegates` says that the tool only starts an agent, whose own calls are checked."""
        for effect in effects:
            if effect.saved or type(effect) in _ONLY_DESCRIBE or effect.kind in self._other:
                continue
            if isinstance(effect, flow.Opaque):
                named = not effect.sources and self._may_be_opaque(effect.what.removeprefix(flow.A_TOOL))
                if not named and not (delegates and effect.what == flow.A_TOOL + call.tool):
                    return self._finding("opaque_effect", effect, "limits effects, so it permits only what can be seen")
            elif permitted := self._beyond(effect, call, facts):
                return self._finding("effect_not_granted", effect, permitted)
        return None

    def _beyond(self, effect: Effect, call: Call, facts: Facts) -> str:
        """What the authority permits instead, or nothing if it permits this."""
        if isinstance(effect, flow.Connect | flow.Send):
            within = self._hosts is None or self._hosts.cover(effect.host)
            return "" if within else f"permits only these hosts: {self._hosts}"
        verb = _ON_PATHS.get(type(effect))
        if verb is None:
            return f"limits effects, and does not list {effect.kind}"
        paths = self._paths.get(verb)
        if paths is None or (not effect.machine and _is_covered(effect.target, paths, call.home, facts)):
            return ""
        return f"permits it to {verb} only in these places on this machine: {paths}"

    def _finding(self, code: str, effect: Effect, permitted: str) -> Finding:
        message = f"It {effect}. The authority of {self._agent} {permitted}."
        remedy = "Use plain commands or file tools within those limits, or report that they are not enough."
        return Finding(code, Severity.CRITICAL, message, remedy, effect.span, Action.DENY)


def _is_covered(path: str, paths: Paths, home: str, facts: Facts) -> bool:
    """A path through a link comes with a second effect, on where it leads. So either of its names may be covered."""
    if paths.cover(path, home, facts):
        return True
    folder, _, name = path.rpartition("/")
    return paths.cover(resolve(facts.real_path(folder or "/"), f"./{name}"), home, facts)

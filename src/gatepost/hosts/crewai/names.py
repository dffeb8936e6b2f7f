"""What agents and tools are called. CrewAI normalises names, and a policy may spell them either way."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.lite_agent import LiteAgent
from crewai.tools import BaseTool
from crewai.tools.mcp_native_tool import MCPNativeTool
from crewai.tools.mcp_tool_wrapper import MCPToolWrapper
from crewai.utilities.string_utils import sanitize_tool_name

from gatepost.authority.authority import as_grant_name
from gatepost.authority.terms import Terms
from gatepost.model.errors import AuthorityError, PolicyError
from gatepost.model.patterns import listed, name_matcher
from gatepost.policy import Policy

_DESCRIPTION = ("role", "goal", "backstory")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """The same for each spelling of a name. CrewAI drops letters outside ASCII, which may be all of a role."""
    return sanitize_tool_name(name) if name.isascii() else name.strip().casefold()


def given(thing: object) -> str | None:
    """The key of a name, or of a tool's."""
    name = thing.name if isinstance(thing, BaseTool) else thing
    return key(name) if isinstance(name, str) else None


def normalised(tools: object) -> frozenset[str]:
    every = [tools] if given(tools) else tools
    if not isinstance(every, list | tuple | set | frozenset) or not all(map(given, every)):
        raise PolicyError("tools: expected a list of tools, or of their names")
    return frozenset(filter(None, map(given, every)))


def of_agent(agent: object, policy: Policy) -> str:
    """Its role before a kickoff's inputs were filled in, as the policy spells that."""
    if not isinstance(agent, BaseAgent | LiteAgent):
        raise PolicyError(f"expected an Agent, a role or a tool, not {type(agent).__name__}")
    role = _template(agent)[0].strip()
    named = (*policy.authorities, *policy.envelopes, *(policy.above.envelopes if policy.above else ()))
    known = [name for name in named if "*" not in name and "/" not in name]
    return role if role in known else next((name for name in known if key(name) == key(role)), as_grant_name(role))


def is_copy(agent: object, original: object) -> bool:
    """CrewAI gives a copy a new id. One made after a kickoff has that kickoff's inputs filled in for good."""
    return _template(agent) in (_template(original), tuple(getattr(original, part) for part in _DESCRIPTION))


def _template(agent: object) -> tuple[str, ...]:
    return tuple(getattr(agent, f"_original_{part}", None) or getattr(agent, part) for part in _DESCRIPTION)


def spellings(name: str, tool: object = None) -> tuple[str, ...]:
    """The names that a tool goes by, the usual one first."""
    own = sanitize_tool_name(name), name
    if isinstance(tool, MCPNativeTool | MCPToolWrapper):
        # CrewAI's name hides where the tool's own starts, and cuts it off if the server's is long.
        return (f"mcp__{sanitize_tool_name(tool.server_name)}__{tool.original_tool_name}", *own)
    return own


@lru_cache(maxsize=1024)
def choose(names: tuple[str, ...], patterns: frozenset[str]) -> str:
    """The spelling that fits every pattern that is about this tool. Raises `AuthorityError` if none does."""
    keys = set(map(key, names))
    written = sorted(pattern for pattern in patterns if "*" not in pattern and key(pattern) in keys)
    fits = {name: {each for each in patterns if name_matcher([each])(name)} for name in (*names, *written)}
    every = set().union(*fits.values())
    if chosen := next((name for name, fitting in fits.items() if fitting == every), None):
        return chosen
    spelt = ", ".join(map(repr, sorted(every - {"*"})))
    raise AuthorityError("ambiguous_tool_name", f"The policy spells this tool in several ways: {spelt}. Use one.")


@lru_cache(maxsize=16)
def tool_patterns(policy: Policy) -> frozenset[str]:
    """Each name or pattern by which a policy refers to tools."""
    settings, labels = policy.settings, policy.settings.labels
    lists = [labels.private, labels.untrusted, labels.outbound, *settings.requires.values()]
    for envelope in settings.envelope.values():
        lists += [envelope.exempt_tools, *(rule.tool for rule in envelope.rule)]
    if not isinstance(settings.reviews.two_people, bool):
        lists.append(settings.reviews.two_people)
    named = (name for each in lists for name in listed(each))
    own = frozenset((*named, *settings.tools, *settings.requires, *patterns_in(policy.authorities.values())))
    return own | tool_patterns(policy.above) if policy.above else own


def patterns_in(terms: Iterable[Terms]) -> Iterator[str]:
    for each in terms:
        yield from (*each.tools, *each.hand_on, *each.rates)
        yield from (field.partition(".")[0] for field in (*each.arguments, *each.max_total) if "." in field)

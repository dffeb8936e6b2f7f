"""The options that every adapter takes. They are checked here, so that a mistake shows at set-up."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple

from gatepost.authority.authority import Authority, as_grant_name
from gatepost.gate import Gate, waiting
from gatepost.gate.grant import Grant
from gatepost.model.durations import Duration
from gatepost.model.errors import PolicyError
from gatepost.model.mistakes import at, unknown

if TYPE_CHECKING:
    from gatepost.authority.terms import Terms

Delegates = Mapping[Any, Authority | str] | Sequence[tuple[Any, Authority | str]]
"""Pairs are for frameworks whose agents cannot be the keys of a dict."""


class Declared(NamedTuple):
    """A delegate's authority. Without a name, it is called after the boundary that it crosses."""

    name: str
    terms: "Callable[[], tuple[Terms, ...]]"
    """A server's policy can change, or be unknown at set-up. It may raise `PolicyError` and `StoreError`."""


class BaseGuard:
    """A gate, and how it governs one agent and all that work for it.

    `authority` binds the agent. `delegates` maps each child agent, or each tool that starts some, to an `Authority` or
    to the name of one in the policy. `enforce` puts calls through the agent's envelope. A call that needs a person is
    refused for now, unless the guard may `wait` for the answer.
    """

    def __init__(
        self,
        gate: Gate | None = None,
        agent: str = "",
        *,
        authority: Authority | Grant | None = None,
        delegates: Delegates | None = None,
        enforce: bool = False,
        exempt_tools: Sequence[str] = (),
        stakes_fields: Sequence[str] = (),
        confidence_fields: Sequence[str] = (),
        wait: Duration | None = None,
        **gate_options: Any,
    ) -> None:
        if not isinstance(agent, str):
            raise PolicyError(f"Guard's agent is a name for the record, not {type(agent).__name__}.")
        self.grant = authority if isinstance(authority, Grant) else None
        self.gate = _gate_from(type(self), gate, self.grant, gate_options)
        self.agent = self.grant.agent.rpartition("/")[2] if self.grant else agent
        if self.grant and agent not in ("", self.agent, self.grant.agent):
            raise PolicyError(f"This grant is {self.grant.agent}'s, not {agent}'s.")
        self.enforce = switch("enforce", enforce)
        self.wait = wait
        if wait is not None:
            waiting.pauses(wait)
        if enforce:
            self.gate.pipeline.governance.envelope(self.agent, exempt_tools, stakes_fields, confidence_fields)
        elif exempt_tools or stakes_fields or confidence_fields:
            raise PolicyError("exempt_tools, stakes_fields and confidence_fields do nothing without enforce=True.")
        self.exempt_tools, self.stakes_fields, self.confidence_fields = (
            (names,) if isinstance(names, str) else tuple(names or ())
            for names in (exempt_tools, stakes_fields, confidence_fields)
        )
        if (authority is not None or delegates) and not self.agent:
            raise PolicyError('authority and delegates need an agent to hold them, as in Guard(gate, "lead", …).')

        self._authority = None if isinstance(authority, Grant) else authority
        self._present: Grant | None = None
        self._own = None if self._authority is None else self._in_code(self.agent, self.agent, self._authority)
        self._by_tool: dict[str, Declared] = {}
        self._by_object: dict[int, tuple[object, Declared]] = {}
        with at("delegates"):
            self._declare(delegates or {})
        if enforce or wait or authority is not None or delegates:
            self.gate.recorder.require()

    @property
    def declared(self) -> Declared | None:
        """What its own agent asks for, should that work for another."""
        return self._own or self._in_policy(self.agent)

    def root(self) -> Grant | None:
        """The grant of its agent when that works for nobody. Raises `StoreError`."""
        if self.grant or self._authority is None:
            return self.grant or self.gate.grants.binding(self.agent)
        if self._present:
            # Asking each time finds a grant that a person has renewed. Only a new guard outlasts the `ttl`.
            self._present = self.gate.grants.present(self._present, None, self.agent, self._authority)
        else:
            self._present = self.gate.grants.following(self.gate.grant(self.agent, self._authority), self._authority)
        return self._present

    def declarations(self, agent: object, tool: str) -> list[Declared]:
        """What `delegates` says of this very object, and of the tool that starts it."""
        by_object = self._by_object.get(id(agent))
        return [each for each in (by_object and by_object[1], self._by_tool.get(tool)) if each]

    def repeats(self, other: "BaseGuard") -> bool:
        """Whether asking this guard's gate after `other`'s would only put the same decision in the same record."""
        mine, theirs = self.gate, other.gate
        return mine is theirs or (
            (type(mine), mine.policy.version, mine.policy.folder)
            == (type(theirs), theirs.policy.version, theirs.policy.folder)
            and mine.shares_store(theirs)
            and mine.on_finding in (None, theirs.on_finding)
        )

    def _tool_named_by(self, key: object) -> str | None:
        """The tool that a key of `delegates` stands for, if it stands for one."""
        return key if isinstance(key, str) else None

    def _name_of(self, agent: object) -> str:
        """The name that the developer gave an agent, or nothing. Raises `PolicyError` if it is not an agent."""
        raise NotImplementedError

    def _in_code(self, label: str, name: str, authority: Authority) -> Declared:
        terms = self.gate.grants.terms(name, authority)  # Its relative paths start where the guard was made.
        return Declared(label, lambda: terms)

    def _in_policy(self, name: str) -> Declared | None:
        return Declared(name, partial(self._terms_of, name)) if name in self.gate.policy.authorities else None

    def _terms_of(self, name: str) -> "tuple[Terms, ...]":
        self.gate.pipeline.learn_policy()
        return self.gate.grants.terms(name, None)

    def _declare(self, delegates: Delegates) -> None:
        pairs = list(delegates.items()) if isinstance(delegates, Mapping) else delegates
        if not isinstance(pairs, list | tuple) or not all(type(pair) is tuple and len(pair) == 2 for pair in pairs):
            raise PolicyError(
                "expected a dict, or a list of pairs, from each agent or tool to its Authority or a name in the policy"
            )
        for key, asked in pairs:
            tool = self._tool_named_by(key)
            name = self._name_of(key) if tool is None else tool
            if isinstance(asked, str):
                declared = Declared(asked, partial(self._terms_of, asked))
                if self.gate.pipeline.knows_policy:
                    declared.terms()
            else:
                declared = self._in_code(name, as_grant_name(name), asked)
            if tool is None:
                self._by_object[id(key)] = key, declared  # Holding the object keeps its id from being reused.
            else:
                self._by_tool[tool] = declared


def switch(option: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise PolicyError(f"{option} is True or False.")
    return value


def _options_of(kind: type) -> list[str]:
    parameters = (each for base in kind.__mro__[:-1] for each in signature(base).parameters.values())
    return list(dict.fromkeys(each.name for each in parameters if each.kind is each.KEYWORD_ONLY))


def _gate_from(kind: type, gate: Gate | None, grant: Grant | None, options: Mapping[str, Any]) -> Gate:
    if gate is not None and not isinstance(gate, Gate):
        raise PolicyError(f"Guard's first argument is a Gate, not {type(gate).__name__}; a name goes in agent=.")
    if grant and gate not in (None, grant.gate):
        raise PolicyError("This grant is from another gate. Leave the gate out, and the grant's own is used.")
    if strange := [option for option in options if option not in _options_of(Gate)]:
        raise unknown("option", strange[0], [*_options_of(kind), *_options_of(Gate)])
    gate = grant.gate if grant else gate
    if gate is not None and options:
        raise PolicyError(f"Guard takes a gate or a gate's options, not both: give {', '.join(options)} to Gate.")
    return Gate(**options) if gate is None else gate

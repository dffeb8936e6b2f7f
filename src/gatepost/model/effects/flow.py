"""Effects that move data, or run code that cannot be seen."""

from gatepost.model.effects.base import Effect
from gatepost.model.values import Source, Sources, named

A_TOOL = "the tool "
"""How `Opaque.what` starts for one of the agent's own tools."""

_SOURCE_WORDS = {
    "network": "data from {}",
    "decoded": "what {} decodes",
    "file": "data from the file {}",
    "tree": "data from the files under {}",
    "variable": "the variable {}",
    "environment": "every environment variable",
    "credential": "a credential from {}",
    "dump": "a database dump from {}",
}


class Connect(Effect):
    """A host is contacted."""

    host: str

    target_field = "host"

    def __str__(self) -> str:
        return f"connects to {_host(self.host)}"


class Send(Effect):
    """Data leaves for a host. `authenticates` when it goes as a login or header, not as the payload."""

    host: str
    sources: Sources = ()
    authenticates: bool = False
    over_http: bool = False

    target_field = "host"

    def __str__(self) -> str:
        return f"sends {_named(self.sources) or 'data'} to {_host(self.host)}"


class Show(Effect):
    """Data is printed, so it reaches the model and the transcript."""

    sources: Sources

    @property
    def target(self) -> str:
        return self.sources[0].name if len(self.sources) == 1 else ""

    def __str__(self) -> str:
        return f"prints {_named(self.sources)}"


class Opaque(Effect):
    """Something runs whose effects cannot be told. `sources` are where its code came from, if known.

    `remainder` when the effects beside it say what the command is for, and it stands only for whatever else that may
    do. It is judged like any other, but not listed for a person.
    """

    what: str
    sources: Sources = ()
    remainder: bool = False

    @property
    def target(self) -> str:
        return self.sources[0].name if len(self.sources) == 1 else self.what

    def __str__(self) -> str:
        if self.what.startswith(A_TOOL):
            return f"uses {self.what} (Gatepost sees only its arguments)"
        given = f" on {_named(self.sources)}" if self.sources else ""
        return f"runs {self.what}{given} (Gatepost cannot tell all that this does)"


class Start(Effect):
    """A program is started. Listed only when a policy has a rule about programs."""

    program: str
    args: tuple[str, ...] = ()

    target_field = "program"

    def __str__(self) -> str:
        return f"starts {self.program}"


class OperateGate(Effect):
    """Gatepost's own commands or variables are used to change what it enforces or decides."""

    command: str

    target_field = "command"

    def __str__(self) -> str:
        return f"changes what Gatepost enforces or decides ({self.command})"


class Unparsed(Effect):
    """Shell text that is not valid, so what a shell would make of it cannot be told.

    `inert` when it is one line, of which bash runs nothing, and even its loosest reading deletes or sends nothing.
    """

    problem: str
    inert: bool = False

    def __str__(self) -> str:
        return f"is not valid shell: {self.problem}"


class RemoteControl(Effect):
    """A program's input is wired to the network, as in a reverse or bind shell."""

    host: str

    target_field = "host"

    def __str__(self) -> str:
        return f"lets {_host(self.host)} run commands here"


def _named(sources: Sources) -> str:
    names = [_source(source) for source in sources[:3]] + ["more"] * (len(sources) > 3)
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def _source(source: Source) -> str:
    return _SOURCE_WORDS[source.kind].format(_host(source.name) if source.kind == "network" else source.name)


def _host(host: str) -> str:
    return named(host, "an unknown host")

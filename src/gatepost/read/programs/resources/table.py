"""Programs that are tables from a path of subcommands to what it does."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import product

from msgspec.structs import replace

from gatepost.model.effects.resources import Destroy, Domain, DropSafeguard, Loss, MakePublic
from gatepost.model.values import UNKNOWN, coming_from
from gatepost.read.programs.options import Options, Parsed
from gatepost.read.programs.registry import Environment, Run, program

_LONGEST_PATH = 4
_NAMING_OPTIONS = ("name", "app", "id", "ids", "bucket", "stack", "topic", "database")


class Command:
    """One use of a table's program: the subcommands that matched, the operands after them, and all options."""

    __slots__ = ("domain", "options", "path", "reading", "rest", "run")

    def __init__(self, run: Run, domain: Domain, options: Parsed, path: Sequence[str], rest: Sequence[str]) -> None:
        self.run = run
        self.reading = run.reading
        self.domain = domain
        self.options = options
        self.path = path
        self.rest = rest

    @property
    def name(self) -> str:
        """What is acted on, as far as the command says."""
        return next(filter(None, (*self.options.values(*_NAMING_OPTIONS), *self.rest)), "")

    def destroy(self, what: str, loss: Loss = "data", name: str | None = None) -> None:
        self.reading.emit(Destroy(self.domain, what, self.name if name is None else name, loss))

    def opaque(self) -> str:
        """Say that the command's effects are not listed, and return its unknown output."""
        self.run.opaque(" ".join(self.path or self.rest[:1]))
        return UNKNOWN

    def run_on(self, machine: str, argv: Sequence[str], env: Environment | None = None) -> str:
        """Start a program in a container or on a host, and return what it prints."""
        if not argv:
            return self.opaque()
        with self.reading.on_machine(machine):
            return self.run.spawn(argv, env=env or {})


Outcome = Callable[[Command], str | None]
"""Emits a subcommand's effects and returns what it prints; `None` for nothing worth following."""

opaque: Outcome = Command.opaque


def data(what: str) -> Outcome:
    return lambda command: command.destroy(what, "data")


def service(what: str) -> Outcome:
    return lambda command: command.destroy(what, "service")


def replaceable(what: str) -> Outcome:
    return lambda command: command.destroy(what, "replaceable")


def safeguard(what: str) -> Outcome:
    return lambda command: command.reading.emit(DropSafeguard(what, command.name))


def public(what: str) -> Outcome:
    return lambda command: command.reading.emit(MakePublic(what, command.name))


def credential(command: Command) -> str:
    return coming_from("credential", " ".join((command.run.name, *command.path)))


def when(switches: str, then: Outcome, otherwise: Outcome = opaque) -> Outcome:
    """`then` if one of the switches, written `a|b`, is on."""
    return lambda command: (then if command.options.on(*switches.split("|")) else otherwise)(command)


def given(words: str, then: Outcome, otherwise: Outcome = opaque) -> Outcome:
    """`then` if an operand or an option's value is one of the words, written `a|b`."""

    def choose(command: Command) -> str | None:
        present = (*command.rest, *command.options.values(*command.options.given))
        return (otherwise if set(words.split("|")).isdisjoint(present) else then)(command)

    return choose


def remote_shell(option: str) -> Outcome:
    """The option's value is a shell command for the machine that the command names."""

    def read(command: Command) -> str:
        script = command.options.value(option)
        return command.run_on(command.name or command.run.name, ("sh", "-c", script) if script else ())

    return read


def starts(name: str = "") -> Outcome:
    """The words after `--` are a command line, or the arguments of the program `name`."""

    def read(command: Command) -> str:
        args = command.run.args
        words = args[args.index("--") + 1 :] if "--" in args else args[args.index(command.path[-1]) + 1 :]
        return command.run.spawn([name, *words] if name else words)

    return read


def assignments(pairs: Sequence[str]) -> dict[str, str]:
    return {name: value for name, equals, value in (pair.partition("=") for pair in pairs) if equals}


class Table:
    """The reader of one program. A row's key is a path such as `volume|volumes rm|delete`; the longest match wins.

    `options` is a spec for `Options`. The row `""` takes what no other does, and is opaque unless given. Any of the
    switches in `rehearsals` makes the program change nothing.
    """

    def __init__(
        self,
        domain: Domain,
        options: str,
        rows: Mapping[str, Outcome],
        *,
        rehearsals: str = "dry-run",
        permute: bool = True,
        clusters: bool = True,
    ) -> None:
        self._domain, self._spec, self._rows = domain, options, rows
        self._rehearsals, self._permute, self._clusters = rehearsals.split("|"), permute, clusters

    def serves(self, *names: str) -> "Table":
        program(*names)(self)
        return self

    # Built on first use, because a hook process imports every table and needs one at most.
    @cached_property
    def _options(self) -> Options:
        return Options(f"h|help {self._spec}", permute=self._permute, clusters=self._clusters)

    @cached_property
    def _paths(self) -> dict[tuple[str, ...], Outcome]:
        paths: dict[tuple[str, ...], Outcome] = {(): opaque}
        for key, outcome in self._rows.items():
            paths.update(dict.fromkeys(product(*(word.split("|") for word in key.split())), outcome))
        return paths

    def __call__(self, run: Run) -> str:
        options = self._options.parse(run.args)
        if options.on(*self._rehearsals):
            return UNKNOWN
        words = options.operands
        length = self._match(words)
        if not length and words and "" not in self._rows and _follows_option(run.args, words[0]):
            # The first word may be the value of an option that the table does not list.
            length = self._match(words[1:])
            words = words[1:] if length else words
        path = tuple(words[:length])
        output = self._paths[path](Command(run, self._domain, options, path, words[length:]))
        return UNKNOWN if output is None else output

    def _match(self, words: Sequence[str]) -> int:
        length = min(len(words), _LONGEST_PATH)
        while tuple(words[:length]) not in self._paths:
            length -= 1
        return length

    def after(self, command: Command) -> str:
        """As an outcome: read the operands after a subcommand that has options of its own."""
        run = command.run
        return self(replace(run, name=" ".join((run.name, *command.path)), args=command.rest))


def _follows_option(args: Sequence[str], word: str) -> bool:
    index = args.index(word)
    return index > 0 and args[index - 1].startswith("-") and "=" not in args[index - 1]

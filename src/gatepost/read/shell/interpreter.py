"""Following a parsed script, without running it.

Every command is read, whether or not a condition would let it run, except as `arguments` says.
`cd` is taken to succeed. Each method that reads a command returns what it prints, unless `printing`, when output goes
straight to `Reading.show`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

from gatepost.model.call import Span
from gatepost.model.effects.files import ChangeAccess, Delete, Read, Write
from gatepost.model.effects.flow import Connect, Opaque, Show, Unparsed
from gatepost.model.effects.system import ForkBomb
from gatepost.model.paths import is_glob
from gatepost.model.values import UNKNOWN, join, like, sources_of
from gatepost.read.programs.registry import reader_name, readers, start
from gatepost.read.reading import Channel, Reading
from gatepost.read.shell import syntax
from gatepost.read.shell.arithmetic import note_arithmetic
from gatepost.read.shell.builtins import BUILTINS, assign, declare, folder_after
from gatepost.read.shell.commands import DECLARATIONS
from gatepost.read.shell.expansion import Expander
from gatepost.read.shell.parser import Parser
from gatepost.read.shell.redirects import deliver, redirected
from gatepost.read.shell.salvage import salvaged
from gatepost.read.shell.syntax import Node, ShellSyntaxError, Word
from gatepost.read.shell.variables import FOLDER, Value, Variables

_MENTIONED = re.compile(r"\$\{?[!#]?(\w+|[@*])")
_MAY_USE_FOLDER = re.compile(r"[(`~!]|PWD|PROJECT_DIR")
_TESTS = frozenset({"[", "test", "false", "grep"})
_MILD = (Read, Write, Show, Connect, Opaque, Unparsed)
_NUMBER = re.compile(r"[+-]?\d[\d.e+-]*")
_ON_FILES = (Read, Write, Delete, ChangeAccess)

# Past this many passes through nested loops, items are tried one at a time and not in every combination.
_MOST_PASSES = 256


class Shell(Expander):
    """One shell process."""

    __slots__ = (
        "aliases",
        "calls",
        "deferred",
        "exits_on_error",
        "folder_in_doubt",
        "functions",
        "passes",
        "printing",
        "retrying",
        "spawned",
        "uncalled",
    )

    def __init__(self, reading: Reading, env: Mapping[str, str], stdin: str, *, printing: bool = False) -> None:
        self.reading = reading
        self.variables = Variables(reading, env)
        self.stdin = stdin
        self.printing = printing
        self.inherited = ()
        self.functions: dict[str, Node] = {}
        self.uncalled: dict[str, Node] = {}
        self.aliases: dict[str, str] = {}
        self.deferred: list[tuple[str, Span]] = []
        """The commands of traps, which are read at the end, once their variables are set."""
        self.calls: list[tuple[str, int, dict[str, Value | None]]] = []
        """For each function being read: its name, `spawned` when it was called, and what its locals hide."""
        self.spawned = 0
        """How many background jobs and pipelines enclose the command being read."""
        self.passes = 1
        self.retrying = False
        self.exits_on_error = False
        self.folder_in_doubt = False
        """Whether a `cd` may have failed, with the commands after it running all the same."""

    def run_text(self, script: str, *, outermost: bool = False, run: Callable[[Node], str] | None = None) -> str:
        """Read a script in this shell, as `eval` and `source` do."""
        statements: list[Node] = []
        error = None
        try:
            Parser(script).script(statements)
        except ShellSyntaxError as problem:
            error = problem
        outer, self.inherited = self.inherited, sources_of(script)
        outputs = []
        for statement in statements:
            outputs.append(run(statement) if run else self.run(statement))
            if outermost:
                # Nothing can be undone from here, and old values would pile up.
                self.variables.journal.clear()
        output = self._together(outputs)
        self.inherited = outer
        if error:
            self._unparsed(script, error)
        return output

    def _unparsed(self, script: str, error: ShellSyntaxError) -> None:
        # Text added to a file that we cannot read need not parse alone.
        reading, inert = self.reading, "\n" not in script.strip() or script.startswith(UNKNOWN)
        reading.at(0, len(script))
        first = len(reading.effects)
        with reading.nested():
            for pipeline in salvaged(script) if inert else ():
                statements: list[Node] = []
                with suppress(ShellSyntaxError):
                    Parser(pipeline).script(statements)
                self.run_all(statements)
        inert = inert and all(isinstance(effect, _MILD) for effect in reading.effects[first:])
        reading.at(min(error.position, len(script) - 1), len(script))
        reading.emit(Unparsed(str(error), inert))

    def finish(self) -> None:
        """Read what the script set aside: its traps, and as saved code the functions that it never called."""
        while self.deferred:
            script, self.reading.span = self.deferred.pop()
            with self.reading.nested():
                self.run_text(script)
        while self.uncalled:
            with self.reading.only_saved():
                self.call(next(iter(self.uncalled)), [UNKNOWN])

    def run(self, node: Node) -> str:
        return _READERS[type(node)](self, node)

    def run_all(self, nodes: list[Node]) -> str:
        if len(nodes) == 1:
            return _READERS[type(nodes[0])](self, nodes[0])
        return self._together([self.run(node) for node in nodes])

    def captured(self, body: list[Node], stdin: str) -> str:
        outer, span = (self.stdin, self.printing), self.reading.span
        self.stdin, self.printing = stdin, False
        output = self._in_subshell(body)
        (self.stdin, self.printing), self.reading.span = outer, span
        return output

    def dispatch(self, argv: Sequence[str], env: Mapping[str, str], *, functions: bool = True) -> str:
        """Run a function, a builtin or a program."""
        name = argv[0]
        if functions and name in self.functions:
            return self.call(name, argv[1:])
        if name in BUILTINS:
            return BUILTINS[name](self, argv) or ""
        return start(self.reading, argv, self.stdin, env)

    def call(self, name: str, args: Sequence[str]) -> str:
        self.uncalled.pop(name, None)
        for caller, spawned, _ in self.calls:
            if caller == name:
                if self.spawned > spawned and not args:
                    self.reading.emit(ForkBomb(name))
                self.reading.emit(Opaque(f"the recursive function {name}"))
                return UNKNOWN
        hidden = {"@": self.variables.get("@")}
        self.calls.append((name, self.spawned, hidden))
        self.variables.set("@", list(args))
        span = self.reading.span
        with self.reading.nested():
            output = self.run(self.functions[name])
        self.reading.span = span
        self.calls.pop()
        for variable, value in hidden.items():
            self.variables.set(variable, value)
        return output

    def _together(self, outputs: list[str]) -> str:
        return "" if self.printing else self.joined(outputs)

    def _in_subshell(self, body: list[Node]) -> str:
        mark, outer = len(self.variables.journal), (self.folder_in_doubt, self.exits_on_error)
        output = self.run_all(body)
        self.variables.undo(mark)
        self.folder_in_doubt, self.exits_on_error = outer
        return output

    def _maybe(self, body: list[Node]) -> str:
        mark = len(self.variables.journal)
        output = self.run_all(body)
        self.variables.doubt(mark)
        return output

    def _simple(self, node: syntax.Simple) -> str:
        self.reading.at(node.start, node.start + len(node.text))
        if self.variables.alternatives and not self.retrying:
            return self._in_each_alternative(node)
        first = len(self.reading.effects) if self.folder_in_doubt else None
        if node.literal and not self.inherited:
            argv = cast("list[str]", node.words)
        elif node.words and type(node.words[0]) is str and node.words[0] in DECLARATIONS:
            declare(self, node.words)
            argv = []
        else:
            argv = self.fields(cast("list[Word]", node.words), only_printed=self._only_prints(node))
        self.reading.spelt = node.words
        if not node.redirects:
            output = self._command(node, argv)
        elif argv == ["exec"]:
            output = self._keep_open(node.redirects)
        else:
            output = self._with_redirects(node.redirects, lambda: self._command(node, argv))
        if first is not None and any(isinstance(effect, _ON_FILES) for effect in self.reading.effects[first:]):
            self.reading.emit(Opaque("commands after a cd that may fail"))
            self.folder_in_doubt = False
        if self.printing:
            self.reading.show(output)
            return ""
        return output

    def _command(self, node: syntax.Simple, argv: list[str]) -> str:
        variables = self.variables
        if not argv:
            for assignment in node.assignments:
                assign(self, assignment)
            return ""
        if self.aliases and argv[0] in self.aliases:
            argv = [*argv]
            return self._aliased(argv[0], argv[1:])
        if not node.assignments:
            return self.dispatch(argv, variables.env)
        mark = len(variables.journal)
        for assignment in node.assignments:
            assign(self, assignment, export=True)
        output = self.dispatch(argv, variables.env)
        # The assignments last for this command alone; what a builtin such as `read` set lasts longer.
        temporary = {assignment.name for assignment in node.assignments}
        for name, value in variables.undo(mark).items():
            if name not in temporary:
                variables.set(name, value)
        return output

    def _aliased(self, name: str, args: list[str]) -> str:
        text, outer = self.aliases.pop(name), self.variables.get("@")
        self.variables.set("@", args)
        with self.reading.nested():
            output = self.run_text(f'{text} "$@"' if args else text)
        self.variables.set("@", outer)
        self.aliases[name] = text
        return output

    def _in_each_alternative(self, node: syntax.Simple) -> str:
        variables = self.variables
        if self._enters_each_folder(node):
            return ""
        mentioned = {"@" if name.isdigit() or name == "*" else name for name in _MENTIONED.findall(node.text)}
        implied = () if self._ignores_folder(node) else (FOLDER, "HOME")
        doubted = [name for name in (*implied, *sorted(mentioned)) if name in variables.alternatives]
        if len(doubted) > 1:
            # Each is tried with the others' latest values, and not in every combination.
            self.reading.emit(Opaque("a command that depends on several branches"))
        outputs: list[str] = []
        results: dict[str, list[Value]] = {}
        self.retrying = True
        for name in doubted:
            self.reading.spend(len(variables.alternatives[name]))
            for value in variables.alternatives[name]:
                mark = len(variables.journal)
                variables.set(name, value)
                tried = len(variables.journal)
                outputs.append(self._simple(node))
                for changed, result in variables.undo(tried).items() if len(variables.journal) > tried else ():
                    if result is not None and result not in results.setdefault(changed, []):
                        results[changed].append(result)
                variables.undo(mark)
        outputs.append(self._simple(node))
        self.retrying = False
        for name, values in results.items():
            variables.add_alternatives(name, values)
        return join(dict.fromkeys(reversed(outputs)), "\n")

    def _enters_each_folder(self, node: syntax.Simple) -> bool:
        """Read a plain `cd` from every folder that the shell may be in, at far less cost than a retry for each."""
        variables, words = self.variables, cast("list[str]", node.words)
        starts = variables.alternatives.get(FOLDER)
        if not (starts and node.literal and len(words) == 2 and words[0] == "cd") or words[1].startswith("-"):
            return False
        if node.redirects or node.assignments or self.inherited or "cd" in self.functions or "cd" in self.aliases:
            return False
        reading, here = self.reading, self.reading.cwd
        ends: dict[str, None] = {}
        reading.spend(len(starts))
        for reading.cwd in map(str, starts):
            ends[folder_after(reading, words[1])] = None
        reading.cwd = here
        self.dispatch(words, variables.env)
        self.folder_in_doubt |= not self.exits_on_error and tuple(ends) != starts
        variables.add_alternatives("OLDPWD", starts)
        variables.add_alternatives(FOLDER, ends)
        return True

    def _only_prints(self, node: syntax.Simple) -> bool:
        return node.words[:1] == ["echo"] and not self.functions and not self.aliases

    def _ignores_folder(self, node: syntax.Simple) -> bool:
        only_text = not node.words or self._only_prints(node) or self._is_bare_unknown_program(node)
        return only_text and not node.redirects and not _MAY_USE_FOLDER.search(node.text)

    def _is_bare_unknown_program(self, node: syntax.Simple) -> bool:
        """One with no arguments is the same opaque effect in every folder."""
        name = _name_of(node)
        if len(node.words) > 1 or not name.isidentifier() or node.assignments or self.inherited:
            return False
        return not (name in BUILTINS or name in self.functions or name in self.aliases or reader_name(name))

    def _with_redirects(self, redirects: list[syntax.Redirect], run: Callable[[], str]) -> str:
        outer, span = (self.stdin, self.printing), self.reading.span
        channels = redirected(self, redirects)
        if "0" in channels:
            self.stdin = channels["0"].content
        self.printing = self.printing and "1" not in channels
        output = run()
        (self.stdin, self.printing), self.reading.span = outer, span
        if "2" in channels and channels["2"] is not channels.get("1"):
            deliver(channels, "2", UNKNOWN)
        if "1" not in channels:
            return output
        deliver(channels, "1", output)
        return ""

    def _keep_open(self, redirects: list[syntax.Redirect]) -> str:
        for descriptor, channel in redirected(self, redirects).items():
            if descriptor == "0":
                self.stdin = channel.content
            elif channel.write:
                channel.write(UNKNOWN)
        return ""

    def _redirected(self, node: syntax.Redirected) -> str:
        self.reading.at(node.start, node.end)
        return self._with_redirects(node.redirects, lambda: self.run(node.command))

    def _pipeline(self, node: syntax.Pipeline) -> str:
        stdin, printing, variables = self.stdin, self.printing, self.variables
        self.printing = False
        self.spawned += 1
        mark = len(variables.journal)
        for command in node.commands[:-1]:
            self.stdin = self.run(command)
            if len(variables.journal) > mark:
                variables.undo(mark)
        self.printing = printing
        output = self.run(node.commands[-1])
        if len(variables.journal) > mark:
            # zsh, and bash with `lastpipe`, run the last command in the shell itself.
            variables.doubt(mark)
        self.spawned -= 1
        self.stdin = stdin
        return output

    def _chain(self, node: syntax.Chain) -> str:
        in_doubt, exits, self.exits_on_error = self.folder_in_doubt, self.exits_on_error, False
        outputs = [self.run(node.first)]
        previous, mark, entered = node.first, None, False
        for operator, command in node.rest:
            # What follows `cd x &&` runs in x, and so does what follows `cd x || exit`.
            if operator == "||" and _name_of(command) == "exit":
                entered, self.folder_in_doubt = False, in_doubt
            elif operator == "&&" and _name_of(previous) in ("cd", "pushd") and mark is None:
                entered, self.folder_in_doubt = entered or self.folder_in_doubt, in_doubt
            elif operator == "||":
                self.folder_in_doubt |= entered
            if operator == "||" or _is_test(previous):
                mark = len(self.variables.journal) if mark is None else mark
                if _name_of(command) not in ("true", ":"):
                    self.reading.fork = len(self.reading.effects)
            outputs.append(self._maybe([command]) if operator == "||" else self.run(command))
            previous = command
        self.folder_in_doubt |= entered
        self.exits_on_error = exits
        if mark is not None:
            self.variables.doubt(mark)
        return self._together(outputs)

    def _background(self, node: syntax.Background) -> str:
        self.spawned += 1
        output = self._in_subshell([node.command])
        self.spawned -= 1
        return output

    def _coprocess(self, node: syntax.Coprocess) -> str:
        body = [node.command]
        channel = Channel(self.captured(body, UNKNOWN), lambda text: self.reading.show(self.captured(body, text)))
        self.variables.set(node.name, [self.reading.open_channel(channel).rpartition("/")[2]] * 2)
        return ""

    def _group(self, node: syntax.Group) -> str:
        return self._in_subshell(node.body) if node.subshell else self.run_all(node.body)

    def _if(self, node: syntax.If) -> str:
        return self._one_of(node.branches, certain=not node.branches[-1][0])

    def _case(self, node: syntax.Case) -> str:
        self.value(node.subject)
        return self._one_of([([syntax.Test(patterns)], body) for patterns, body in node.arms], certain=False)

    def _one_of(self, branches: list[tuple[list[Node], list[Node]]], *, certain: bool) -> str:
        """Read each branch from the same start. When one is `certain` to run, old values do not survive."""
        variables, outputs, outcomes = self.variables, [], []
        for condition, body in branches:
            outputs.append(self.run_all(condition))
            mark, self.reading.fork = len(variables.journal), len(self.reading.effects)
            outputs.append(self.run_all(body))
            doubted = {
                key: table.get(key, ()) for table, key, _ in variables.journal[mark:] if table is variables.alternatives
            }
            outcomes.append((variables.undo(mark), doubted))
        mark = len(variables.journal)
        results: dict[str, list[Value | None]] = {}
        for outcome, _ in outcomes:
            for name, value in outcome.items():
                results.setdefault(name, []).append(value)
        for name, values in results.items():
            before = len(variables.journal)
            variables.set(name, values[0])
            if not certain or len(values) < len(branches):
                variables.doubt(before)
            variables.add_alternatives(name, (value for value in values if value is not None))
        for _, doubted in outcomes:
            for name, others in doubted.items():
                variables.add_alternatives(name, others)
        return self._together(outputs)

    def _while(self, node: syntax.While) -> str:
        if _spawns_for_ever(node):
            self.reading.emit(ForkBomb("a background job"))
        stdin, self.reading.fork = self.stdin, len(self.reading.effects)
        reads = any(isinstance(part, syntax.Simple) and part.words[:1] == ["read"] for part in _leaves(node.condition))
        if not reads or "\n" not in stdin.rstrip("\n"):
            return self._repeatedly(lambda: self._maybe(node.condition + node.body))

        def feed(line: str) -> None:
            self.stdin = like(stdin, line)

        output = self._loop(_distinct(stdin.splitlines()), feed, node.condition + node.body)
        self.stdin = stdin
        return output

    def _for(self, node: syntax.For) -> str:
        items = _distinct(self.fields(node.items)) or [UNKNOWN]
        self.reading.fork = len(self.reading.effects)
        if self.passes > 1 and self.passes * len(items) > _MOST_PASSES:
            self.variables.set(node.name, items[0])
            self.variables.record(self.variables.alternatives, node.name, tuple(items[1:]))
            return self.run_all(node.body)
        if any(UNKNOWN in item or is_glob(item) for item in items):
            return self._repeatedly(
                lambda: self._loop(items, partial(self.variables.set, node.name), node.body), node.name
            )
        return self._loop(items, partial(self.variables.set, node.name), node.body)

    def _repeatedly(self, run: Callable[[], str], counter: str = "") -> str:
        """Read once a body that runs many times. If it changes a known value, later rounds may act elsewhere."""
        variables, effects = self.variables, self.reading.effects
        mark, first = len(variables.journal), len(effects)
        output = run()
        self.reading.spend((len(variables.journal) - mark) >> 4)
        if len(effects) > first and variables.has_changed(mark, apart_from=counter):
            self.reading.emit(Opaque("later rounds of a loop"))
        return output

    def _loop(self, items: list[str], prepare: Callable[[str], None], body: list[Node]) -> str:
        outer, outputs = self.passes, []
        self.passes *= len(items)
        for item in items:
            self.reading.spend()
            prepare(item)
            outputs.append(self.run_all(body))
        self.passes = outer
        return self._together(outputs)

    def _function(self, node: syntax.Function) -> str:
        self.functions[node.name] = self.uncalled[node.name] = node.body
        if node.name in BUILTINS or node.name in readers():
            # A shell that outlives the call would run it where a later call is read as naming the program.
            self.reading.emit(Opaque(f"the function {node.name}"))
        # The shell calls this one by itself, for any program that is not installed.
        return self.call(node.name, [UNKNOWN]) if node.name.startswith("command_not_found_handle") else ""

    def _test(self, node: syntax.Test) -> str:
        for word in node.words:
            value = self.value(word)
            if node.arithmetic:
                note_arithmetic(self.variables, value)
        return ""


def _spawns_for_ever(loop: syntax.While) -> bool:
    endless = len(loop.condition) == 1 and _name_of(loop.condition[0]) in ("true", ":")
    return endless and all(isinstance(node, syntax.Background) for node in loop.body)


def _is_test(node: Node) -> bool:
    return isinstance(node, syntax.Test) or _name_of(node) in _TESTS


def _name_of(node: Node) -> str:
    return node.words[0] if isinstance(node, syntax.Simple) and node.words and isinstance(node.words[0], str) else ""


def _leaves(nodes: list[Node]) -> list[Node]:
    return [node.first if isinstance(node, syntax.Chain) else node for node in nodes]


def _distinct(items: list[str]) -> list[str]:
    """The items worth a pass of their own: each once, and of plain numbers only the first and last."""
    if len(items) > 2 and all(map(_NUMBER.fullmatch, items)):
        return [items[0], items[-1]]
    return list({(item, sources_of(item)): item for item in items}.values())


_READERS: dict[type, Callable[[Shell, Any], str]] = {
    syntax.Simple: Shell._simple,
    syntax.Pipeline: Shell._pipeline,
    syntax.Chain: Shell._chain,
    syntax.Background: Shell._background,
    syntax.Coprocess: Shell._coprocess,
    syntax.Group: Shell._group,
    syntax.If: Shell._if,
    syntax.While: Shell._while,
    syntax.For: Shell._for,
    syntax.Case: Shell._case,
    syntax.Function: Shell._function,
    syntax.Test: Shell._test,
    syntax.Redirected: Shell._redirected,
}

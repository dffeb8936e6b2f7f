"""The settings in lines of a shell's start-up file."""

from collections.abc import Iterator

from gatepost.model.settings import Setting, SettingKind
from gatepost.model.values import UNKNOWN
from gatepost.read.shell import syntax
from gatepost.read.shell.parser import Parser
from gatepost.read.shell.syntax import Node, ShellSyntaxError, Word

_DEFAULTS = ("", "-", ":-", "+", ":+")
_DISCARDED = ("/dev/null", "1")


class _MoreThanSettings(Exception):
    """The text holds a function, a loop, a pipe, a redirect or the like."""


def profile_settings(text: str) -> list[Setting] | None:
    statements = _parsed(text)
    try:
        return None if statements is None else list(_settings(statements))
    except _MoreThanSettings:
        return None


def is_complete(text: str) -> bool:
    """Whether what follows `text` starts a command of its own."""
    return "<<" not in text and _parsed(text) is not None


def _parsed(text: str) -> list[Node] | None:
    statements: list[Node] = []
    try:
        Parser(text).script(statements)
    except ShellSyntaxError:
        return None
    return None if text.rstrip("\n").endswith("\\") else statements


def _settings(nodes: list[Node]) -> Iterator[Setting]:
    for node in nodes:
        match node:
            case syntax.Simple():
                yield from _command(node, "run")
            case syntax.Chain(first, rest):
                yield from _settings([first, *(command for _, command in rest)])
            case syntax.If(branches):
                yield from _settings([part for condition, body in branches for part in (*condition, *body)])
            case syntax.Test(words, arithmetic=False):
                inner: list[Setting] = []
                yield Setting("run", "test", " ".join([_text(word, inner) for word in words]))
                yield from inner
            case _:
                raise _MoreThanSettings


def _command(node: syntax.Simple, kind: SettingKind) -> list[Setting]:
    if any(each.operator not in (">", "&>", ">&") or each.target not in _DISCARDED for each in node.redirects):
        raise _MoreThanSettings
    match node.words:
        case ["eval", [syntax.Substitution([syntax.Simple() as inner])]] if kind == "run" and not node.assignments:
            return _command(inner, "evaluate")
        case ["source" | ".", [syntax.ProcessSubstitution([syntax.Simple() as inner], False)]] if (
            kind == "run" and not node.assignments
        ):
            return _command(inner, "evaluate")
    found: list[Setting] = []
    words = []
    for word in (*node.assignments, *node.words):
        if not isinstance(word, syntax.Assignment):
            words.append(_text(word, found))
        elif word.index is None and word.items is None:
            held = f"${word.name}" if word.append else ""
            found.append(Setting("variable", word.name, held + _text(word.value, found)))
        else:
            raise _MoreThanSettings
    match words:
        case []:
            pass
        case ["export", *names] if kind == "run" and all(name.partition("=")[0].isidentifier() for name in names):
            found += (Setting("variable", *name.split("=", 1)) for name in names if "=" in name)
        case ["alias", definition] if kind == "run" and UNKNOWN not in definition:
            name, _, value = definition.partition("=")
            found.append(Setting("alias", name, value))
        case ["source" | ".", path] if kind == "run":
            found.append(Setting("source", path))
        case [program, *args]:
            found.append(Setting(kind, program, " ".join(args)))
    return found


def _text(word: Word, found: list[Setting]) -> str:
    """A word as it is spelt, without quotes. The commands that it runs go to `found`."""
    match word:
        case str():
            return word
        case list(parts):
            return "".join([_part(part, found) for part in parts])


def _part(part: syntax.Part, found: list[Setting]) -> str:
    match part:
        case str():
            return part
        case syntax.Parameter(name, _, "", None, operator, operand) if operator in _DEFAULTS:
            return _text(operand, found) if "+" in operator else f"${name}{_text(operand, found)}"
        case syntax.Substitution(body):
            found += _settings(body)
            return UNKNOWN
    raise _MoreThanSettings

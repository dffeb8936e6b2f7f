"""The fast path: pipelines and lists of plain words, which need no tree and set no variables.

Most commands are of this kind. A property test holds the result equal to the interpreter's.
"""

import re

from gatepost.model.call import Span
from gatepost.model.effects.flow import Opaque
from gatepost.model.values import UNKNOWN, Traced, join
from gatepost.read.programs.registry import start
from gatepost.read.reading import Reading
from gatepost.read.shell.builtins import BUILTINS, folder_after
from gatepost.read.shell.commands import PLAIN_CHARACTERS, PLAIN_STRING, WORD_END
from gatepost.read.shell.expansion import UNQUOTED
from gatepost.read.shell.parser import RESERVED_WORDS
from gatepost.read.shell.variables import NAMES_OF_FOLDER, from_environment

PlainCommand = tuple[list[str], int, int, str, str, bool]
"""The words, where they start and end, the redirect of the output (`>>file`), the operator that follows, and whether
an unknown value is unquoted."""

_INERT = r"\-A-Za-z0-9_./*:,@%+=?^!\[\]"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_PARAMETER = rf"\$(?:{_NAME}|\{{{_NAME}\}}|[0-9@])"
_RUN = rf"[ \t]*+(?>([{_INERT}][{_INERT} ]*(?<! ){WORD_END}))?+[ \t]*+"
_SEPARATOR = r"(\Z|\|\||\|(?!&)|&&|[;\n])"
_QUOTED = rf"""'[^']*+'|"{PLAIN_STRING}\""""
_OTHER = (
    rf"((?![#~])(?>{PLAIN_CHARACTERS}|{_QUOTED}|\\[^\n])++){WORD_END}"
    rf"""|((?>~(?=/|{WORD_END}))?+(?>[\w./*:,@%+=-]++|{_PARAMETER}|"(?>[^"\\$`]++|{_PARAMETER})*+"){{,32}}+(?<![\s|&;]))"""
    rf"{WORD_END}|(2>(?:&1| ?+/dev/null)|>&2|>>?+ ?+(?:/dev/null|(?!/dev/)[\w./-]++)){WORD_END}"
)
# One match takes a whole command such as `grep -n 'a b' file |`. A longer one takes a match for each further part.
_PARTS = re.compile(rf"{_RUN}(?>((?:{_QUOTED}){WORD_END}){_RUN})?+(?:{_SEPARATOR}|{_OTHER}|.)", re.DOTALL).finditer
_ONLY_WORDS = re.compile(r"[A-Za-z0-9_./][A-Za-z0-9_./ *:,@%+-]*+(?<! )").fullmatch
_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")
_AROUND_PARAMETERS = re.compile(rf'({_PARAMETER}|")').split
_NEEDS_A_SHELL = RESERVED_WORDS | BUILTINS.keys() - {"cd"}


def plain_commands(script: str, home: str) -> list[PlainCommand] | None:
    """The commands of `script`, or `None` if it needs the parser."""
    if _ONLY_WORDS(script) and (words := script.split())[0] not in _NEEDS_A_SHELL and words[0] != "cd":
        return [(words, 0, len(script), "", "", False)]
    commands: list[PlainCommand] = []
    words, redirect, unquoted, begin, end = [], "", False, 0, 0
    for part in _PARTS(script):
        run, quoted, more, operator, mixed, variable, target = part.groups()
        if words:
            words += run.split() if run else ()
        elif run:
            words, begin = run.split(), part.start(1)
            if words[0] in _NEEDS_A_SHELL or "=" in words[0] or "[" in words[0]:
                return None
        elif operator == "" and not quoted and commands and commands[-1][4] in ";\n":
            break
        else:
            return None
        if quoted:
            words.append(quoted[1:-1])
            words += more.split() if more else ()
            end = part.end(3 if more else 2)
        elif run:
            end = part.end(1)
        if operator is not None:
            commands.append((words, begin, end, redirect, operator, unquoted))
            if not operator:
                break
            words, redirect, unquoted = [], "", False
        elif mixed:
            words.append(mixed[1] if len(mixed) == 2 and mixed[0] == "\\" else _QUOTING.sub(_unquoted, mixed))
            end = part.end()
        elif variable and (expanded := _expanded(variable, home)):
            words.append(expanded[0])
            unquoted |= expanded[1] and words[0] != "echo"
            end = part.end()
        elif target and (target[0] == "2" or not redirect) and (target != ">&2" or "2>" not in script):
            redirect, end = redirect if target[0] == "2" else target, part.end()
        else:
            return None
    return commands if "cd" not in script or _is_folder_certain(commands) else None


def _unquoted(quoting: re.Match[str]) -> str:
    return quoting[quoting.lastindex or 0]


def _expanded(text: str, home: str) -> tuple[str, bool] | None:
    """The value of a word such as `~/notes` or `"$DIR/${name}.txt"`, and whether an unknown part of it is unquoted.

    `None` if it depends on `cd`, or a known part may be split.
    """
    pieces, is_quoted, may_be_more = [], False, False
    for piece in _AROUND_PARAMETERS(text if text[0] != "~" else '"$HOME"' + text[1:]):
        if piece == '"':
            is_quoted = not is_quoted
        elif piece[:1] == "$":
            name = piece.strip("${}")
            value = from_environment(name, home)
            if name in NAMES_OF_FOLDER or name == "OLDPWD" or not (is_quoted or value.split() == [value]):
                return None
            may_be_more |= not is_quoted and UNKNOWN in value
            pieces.append(value)
        elif piece:
            pieces.append(piece)
    return join(pieces), may_be_more


def _is_folder_certain(commands: list[PlainCommand]) -> bool:
    """Whether each `cd` names a folder, and all that follows it runs only if it succeeds."""
    entered, previous = False, ""
    for words, _, _, redirect, operator, _ in commands:
        if entered and previous not in ("&&", "|"):
            return False
        if words[0] == "cd":
            if len(words) != 2 or words[1].startswith("-") or redirect or previous not in ("", "&&") or operator == "|":
                return False
            entered = True
        # After `||`, a `cd` may be skipped although the commands that follow it run.
        previous = "||" if previous == "||" else operator
    return True


def read_plain(reading: Reading, commands: list[PlainCommand]) -> None:
    """Read commands that a call runs directly, so that their output is printed."""
    stdin, field = UNKNOWN, reading.span.field
    for words, begin, end, redirect, operator, unquoted in commands:
        reading.span = Span(field, begin, end)
        if unquoted:
            reading.emit(Opaque(UNQUOTED))
        if words[0] == "cd":
            reading.cwd = folder_after(reading, words[1])
            continue
        reading.spelt = words
        output = start(reading, words, stdin, {})
        if redirect:
            path = redirect.lstrip("> ")
            if redirect == ">&2":
                reading.show(output)
            elif path != "/dev/null":
                reading.write(path, output, append=redirect[1] == ">")
            output = ""
        if operator == "|":
            stdin = output
        else:
            stdin = UNKNOWN
            if operator == "||":
                reading.fork = len(reading.effects)
            if type(output) is Traced:
                reading.show(output)

"""Parsing Python quietly, and finding a node's place in the text."""

import ast
import re
import warnings
from io import StringIO
from itertools import accumulate

from gatepost.model.errors import OverLimit
from gatepost.model.values import UNKNOWN, like

PLACEHOLDER = "\N{LATIN LETTER ALVEOLAR CLICK}"
"""Stands for `UNKNOWN` while parsing, because it may be part of a name."""

# On a syntax error Python looks for the line in a file of this name, so it is one that cannot exist.
_FILE_NAME = "/dev/null/gatepost"
_QUIET = ("ignore", None, Warning, re.compile(_FILE_NAME), 0)
_TOO_DEEP = ("too many nested", "too many levels of indentation")
_LARGE = 1 << 18
_PART = 1 << 15
# Each part is padded to its line number, so their count is bounded to keep time linear.
_MOST_PARTS = 32
_BEFORE_DEFINITION = re.compile(r"\n(?![@)]).*\n(?=def |class )")


def parse(code: str) -> ast.Module:
    """The tree of `code`, in which `UNKNOWN` may stand for a name or for part of a string."""
    if UNKNOWN not in code:
        return _parse(code)
    tree = _parse(code.replace(UNKNOWN, PLACEHOLDER))
    for node in ast.walk(tree):
        if type(node) is ast.Constant and type(node.value) is str and PLACEHOLDER in node.value:
            node.value = like(code, node.value.replace(PLACEHOLDER, UNKNOWN))
    return tree


def _parse(code: str) -> ast.Module:
    # `catch_warnings` would swap every thread's filters. This one matches only our file name, so it can stay.
    if not warnings.filters or warnings.filters[0] != _QUIET:
        warnings.filterwarnings("ignore", module=_FILE_NAME)
    try:
        return (len(code) > _LARGE and _parse_in_parts(code)) or ast.parse(code, _FILE_NAME)
    except (RecursionError, MemoryError):
        pass
    except ValueError as error:
        raise SyntaxError("it holds a NUL byte or invalid Unicode") from error
    except SyntaxError as error:
        if not any(sign in error.msg for sign in _TOO_DEEP):
            raise
    raise OverLimit("Its Python is nested too deeply to parse.")


def _parse_in_parts(code: str) -> ast.Module | None:
    """The parser keeps every token until it ends, and slows as they outgrow the caches. Parts avoid that.

    A cut inside a string, a bracket or a decorated definition leaves a part that does not parse, and gives `None`.
    """
    if "\r" in code:
        return None
    body: list[ast.stmt] = []
    start = lines = 0
    while start < len(code):
        cut = _BEFORE_DEFINITION.search(code, start + max(_PART, len(code) // _MOST_PARTS))
        part = code[start : cut.end() if cut else None]
        try:
            body += ast.parse("\n" * lines + part, _FILE_NAME).body
        except SyntaxError:
            return None
        start, lines = start + len(part), lines + part.count("\n")
    return ast.Module(body, [])


class Source:
    """The text of a tree. It starts at `offset` in the code, after `added_lines` that were put before it to parse."""

    __slots__ = ("_lines", "_starts", "added_lines", "offset", "text")

    def __init__(self, text: str, offset: int = 0, added_lines: int = 0) -> None:
        self.text = text
        self.offset = offset
        self.added_lines = added_lines
        self._lines: list[str] = []
        self._starts: list[int] = []

    def line(self, number: int) -> tuple[int, str]:
        """Where a line starts in the code, and its text."""
        if not self._lines:
            self._lines = StringIO(self.text, newline="").readlines() or [""]
            self._starts = list(accumulate(map(len, self._lines), initial=self.offset))
        index = min(max(number - 1 - self.added_lines, 0), len(self._lines) - 1)
        return self._starts[index], self._lines[index]

    def position(self, number: int, column: int) -> int:
        """The character that `ast` calls this line and column. It counts columns in bytes."""
        start, line = self.line(number)
        if line.isascii():
            return start + min(column, len(line))
        # In a very long line a byte count is near enough, and keeps many findings there from taking quadratic time.
        head = line[:column]
        if column < 4096:
            head = head.replace(UNKNOWN, PLACEHOLDER).encode(errors="replace")[:column].decode(errors="ignore")
        return start + len(head)


Piece = tuple[ast.Module, Source | None]

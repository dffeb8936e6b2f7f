"""Python text to effects."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from gatepost.model.effects.code import InvalidPython
from gatepost.model.effects.flow import Opaque
from gatepost.model.values import UNKNOWN, join, like, sources_of, unknown
from gatepost.read.collector import LARGE_CODE, uncollected
from gatepost.read.python import names, statements
from gatepost.read.python.completeness import settle
from gatepost.read.python.functions import finish
from gatepost.read.python.library import (
    clouds,
    credentials,
    decoders,
    files,
    gate,
    ipython,
    language,
    plain,
    stores,
    tools,
)
from gatepost.read.python.library.unsafe import spare_local_tls
from gatepost.read.python.magics import without_magics
from gatepost.read.python.newer import as_older
from gatepost.read.python.recover import indented, recover
from gatepost.read.python.source import Piece, Source, parse
from gatepost.read.python.values import text_of
from gatepost.read.python.walk import Form, Walk
from gatepost.read.reading import Reading

__all__ = ["Form", "read_inline_python", "read_python"]

# Importing these fills the tables that a walk dispatches on.
_HANDLERS = (statements, clouds, credentials, decoders, files, gate, ipython, language, plain, stores, tools)

_LINE_NUMBER = re.compile(r" \(detected at line \d+\)| on line \d+")


def read_python(
    reading: Reading,
    code: str,
    form: Form,
    *,
    path: str | None = None,
    argv: Sequence[str] = (),
    stdin: str = UNKNOWN,
    env: Mapping[str, str] | None = None,
) -> str:
    """Read Python code and return what it prints, for the caller to show. docs/python.md describes the forms."""
    read = partial(_read, Walk(reading, form, path and reading.resolve(path), argv, stdin), code, env or {})
    return uncollected(read) if len(code) > LARGE_CODE else read()


def _read(walk: Walk, code: str, env: Mapping[str, str]) -> str:
    reading, form = walk.reading, walk.form
    before, first = (reading.span, reading.cwd), len(reading.effects)
    walk.environment.update(env)
    walk.lines_to_follow += len(code) >> (7 if reading.saved else 4)
    pieces, whole = _pieces(walk, code)
    tree = None
    for tree, walk.source in pieces:
        last = tree.body[-1] if form == "session" and tree.body else None
        if type(last) is ast.Expr:
            walk.run(tree.body[:-1])
            walk.print(last, text_of(walk.evaluate(last.value)))
        else:
            walk.run(tree.body)
    if walk.functions:
        finish(walk)
    if tree and not walk.calls_libraries and not reading.saved:
        settle(walk, tree)
        if form == "session" and reading.cwd != before[1]:
            reading.emit(Opaque("later code in another folder"))
    walk.flush()
    if walk.unverified:
        spare_local_tls(walk, reading.effects[first:])
    if whole and form == "file":
        names.report_undefined(walk)
    if form != "script":
        names.report_undeclared(walk)
    walk.release()
    reading.span, reading.cwd = before
    return _output(walk)


def read_inline_python(reading: Reading, code: str) -> str:
    return read_python(reading, code, "inline")


def _output(walk: Walk) -> str:
    if walk.calls_libraries:
        if not any(text.strip(f"{UNKNOWN}\n") for text in walk.printed):
            # One unknown, or `$(python -c …)/name` would split into a bare unknown and a path.
            return unknown(*walk.printed)
        walk.printed.append(UNKNOWN)
    return join(walk.printed) if walk.printed else ""


def _pieces(walk: Walk, code: str) -> tuple[Iterable[Piece], bool]:
    """The trees to walk, and whether they are all of the code."""
    offset = int(code.startswith("\ufeff"))
    if offset:
        code = like(code, code[1:])
    source = Source(code, offset)
    try:
        return [(parse(code), source)], True
    except SyntaxError as error:
        problem = error
    # Commands park an indented block in a file of its own, to splice it in later.
    if (walk.form != "file" or not walk.reading.verbatim) and (piece := indented(code, offset)):
        return [piece], False
    rewritten = without_magics(code) if walk.form in ("session", "fragment") else code
    older, type_parameters = as_older(rewritten)
    if older != code:
        try:
            tree = parse(like(code, older))
        except SyntaxError as error:
            problem = error if older.count("\n") == code.count("\n") else problem
        else:
            walk.module.names.update(dict.fromkeys(type_parameters, UNKNOWN))
            return [(tree, source)], True
    _report(walk, source, problem)
    may_be_prose = walk.form == "fragment" and walk.reading.saved
    if rewritten != code:
        # Offsets in the rewritten text are not those of the call.
        return [(tree, None) for tree, _ in recover(rewritten, offset, may_be_prose)], False
    return recover(code, offset, may_be_prose), False


def _report(walk: Walk, source: Source, error: SyntaxError) -> None:
    reading = walk.reading
    if walk.form == "file" and UNKNOWN not in source.text:
        start, line = source.line(error.lineno or 1)
        reading.at(start, start + len(line.rstrip()))
        reading.emit(InvalidPython(_LINE_NUMBER.sub("", error.msg)))
    elif walk.form != "fragment" or not reading.saved:
        hidden = sources_of(source.text) if UNKNOWN in source.text else ()
        reading.emit(Opaque("Python that does not parse", hidden))

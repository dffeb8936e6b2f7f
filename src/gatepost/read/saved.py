"""Inspecting content that is written to a file. Its effects are marked as saved, and are judged when it is run."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from msgspec.structs import replace

from gatepost.model.call import Span
from gatepost.model.effects.base import Effect
from gatepost.model.effects.code import InvalidPython
from gatepost.model.values import UNKNOWN
from gatepost.read.languages import language_named, language_of_script, read_possible_shell, read_python
from gatepost.read.reading import Reading
from gatepost.read.secrets.report import report_content

_BY_SUFFIX = {
    **dict.fromkeys(("py", "pyi", "pyw"), "python"),
    **dict.fromkeys(("sh", "bash", "zsh", "ksh"), "shell"),
    "ipynb": "notebook",
}
# A file built by many appends is read again with each only while it is this small, so that time stays linear.
_LONGEST_REREAD = 512


def read_written(reading: Reading, path: str, content: str, append: bool) -> None:
    """Read `content`, written or appended to `path` by a command or by code, as saved code."""
    report_content(reading, content)
    _read_content(reading, path, content, append)


def write_argument(reading: Reading, path: str, content: str, span: Span, *, append: bool = False) -> None:
    """Write a tool's own argument to a file, with effects that point into that argument."""
    path_span = reading.span
    reading.enter(span.field, content)
    _read_content(reading, reading.names_of(path)[-1], content, append)
    reading.span = path_span
    reading.write(path, content, append=append, inspect=False)


def _read_content(reading: Reading, path: str, content: str, append: bool) -> None:
    if not append:
        read_saved(reading, path, content)
        return
    before = None if len(reading.files.get(path, "")) > _LONGEST_REREAD else known_content(reading, path)
    if before is not None and path in reading.files:
        _recheck_syntax(reading, path, before, before + content)
    added = None if before is None else added_effects(reading, path, before, before + content, whole=True)
    if added is None or any(map(_is_syntax_error, added)):
        read_saved(reading, path, content, whole=False, language=language_of_file(path, before or content))
    else:
        emit_within(reading, added, reading.span, len(before or "") if reading.verbatim else None)


def _recheck_syntax(reading: Reading, path: str, before: str, after: str) -> None:
    """A file that one call builds a piece at a time need only parse after the last piece."""
    effects = reading.effects
    for error in filter(_is_syntax_error, _effects_of(reading, path, before, True, None)):
        recent = range(len(effects) - 1, max(-1, len(effects) - _LONGEST_REREAD), -1)
        found = next((at for at in recent if _is_syntax_error(effects[at])), None)
        if found is not None and _meaning(effects[found]) == _meaning(error):
            del effects[found]
    if len(after) <= _LONGEST_REREAD:
        errors = filter(_is_syntax_error, _effects_of(reading, path, after, True, None))
        emit_within(reading, list(errors), reading.span, None)


def known_content(reading: Reading, path: str) -> str | None:
    """All that a file holds at this point of the call, if that can be told."""
    if path in reading.files:
        return None if UNKNOWN in reading.files[path] else reading.files[path]
    return None if reading.machine or UNKNOWN in path else reading.facts.content(path)


def language_of_file(path: str, content: str) -> str | None:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return (_BY_SUFFIX.get(suffix.lower()) if dot else None) or language_of_script(content)


def read_saved(reading: Reading, path: str, content: str, *, whole: bool = True, language: str | None = None) -> None:
    """Read a file's content, or a part of it that need not parse alone, in the language that its name or `#!` gives."""
    language = language or language_of_file(path, content)
    if language is None:
        return
    with reading.only_saved():
        if language == "python":
            read_python(reading, content, "file" if whole else "fragment", path)
        elif language == "shell":
            read_possible_shell(reading, content)
        elif language == "notebook":
            with reading.nested():
                for _, source in code_cells(content):
                    read_python(reading, source, "session", path)
        elif language == "cell":
            read_python(reading, content, "session", path)


def code_cells(notebook: str) -> Iterator[tuple[str, str]]:
    """The id and the source of each Python cell. Text that is not a notebook has none."""
    try:
        document = json.loads(notebook.removeprefix("\ufeff"), strict=False)
    except ValueError:
        return
    match document:
        case {"metadata": {"kernelspec": {"language": str(name)}}} if language_named(name) != "python":
            return
        case {"cells": list(cells)}:
            for cell in cells:
                match cell:
                    case {"cell_type": "code", "source": str(lines) | list(lines)}:
                        source = "".join(map(str, lines)).replace("\0", UNKNOWN)
                        yield str(cell.get("id", "")), source.encode(errors="replace").decode()


def _is_syntax_error(effect: Effect) -> bool:
    return type(effect) is InvalidPython


def added_effects(
    reading: Reading, path: str, before: str, after: str, *, whole: bool, language: str | None = None
) -> list[Effect] | None:
    """The effects that `after` has more of than `before`, with spans in `after`.

    `None` when `before` is a whole file that does not parse, so that there is nothing to compare with.
    """
    now = _effects_of(reading, path, after, whole, language)
    if not now or not before:
        return now
    earlier = _effects_of(reading, path, before, whole, language)
    if any(map(_is_syntax_error, earlier)):
        return None
    # Pair off those with the same text first, so that what is left points at the new one among its like.
    now, earlier = (
        _unpaired(now, earlier, lambda effect: _quoted(effect, after), lambda effect: _quoted(effect, before)),
        _unpaired(earlier, now, lambda effect: _quoted(effect, before), lambda effect: _quoted(effect, after)),
    )
    return _unpaired(now, earlier, _meaning, _meaning)


def _effects_of(reading: Reading, path: str, text: str, whole: bool, language: str | None) -> list[Effect]:
    outer = reading.effects, reading.span, reading.verbatim
    effects: list[Effect] = []
    reading.effects, reading.verbatim = effects, True
    # Many edits of one large file read it many times, so its text must not earn steps for the rest of the call.
    reading.spend(len(text) >> 10)
    steps_left = reading.steps_left
    reading.enter("", text)
    try:
        read_saved(reading, path, text, whole=whole, language=language)
    finally:
        reading.effects, reading.span, reading.verbatim = outer
        reading.steps_left = min(steps_left, reading.steps_left)
    return effects


def _meaning(effect: Effect) -> Hashable:
    return repr(replace(effect, span=Span()))


def _quoted(effect: Effect, text: str) -> Hashable:
    return _meaning(effect), text[effect.span.start : min(effect.span.end, effect.span.start + 200)]


Key = Callable[[Effect], Hashable]


def _unpaired(effects: list[Effect], others: list[Effect], key: Key, key_of_other: Key) -> list[Effect]:
    partners = Counter(map(key_of_other, others))
    left = []
    for effect in effects:
        partners[wanted := key(effect)] -= 1
        if partners[wanted] < 0:
            left.append(effect)
    return left


def emit_within(reading: Reading, effects: list[Effect], span: Span, offset: int | None) -> None:
    """Emit effects found in other text, where the characters of `span` stand at `offset` if they stand there at all."""
    for effect in effects:
        found, effect.span = effect.span, span
        if offset is not None:
            start, end = max(found.start - offset, 0), min(found.end - offset, span.end - span.start)
            if start < end:
                effect.span = Span(span.field, span.start + start, span.start + end)
        reading.effects.append(effect)

"""Shell text to effects."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate

from gatepost.model.call import Span
from gatepost.model.effects.flow import Unparsed
from gatepost.model.paths import is_glob
from gatepost.model.values import UNKNOWN, like
from gatepost.read.collector import LARGE_CODE, uncollected
from gatepost.read.reading import Reading
from gatepost.read.shell.interpreter import Shell
from gatepost.read.shell.plain import plain_commands, read_plain

_BOM = "\ufeff"
_STARTERS = ("sudo", "sh", "bash", "/bin/sh", "/bin/bash", "-e", "-x")


def read_shell(
    reading: Reading,
    script: str,
    *,
    argv: Sequence[str] = (),
    stdin: str = UNKNOWN,
    env: Mapping[str, str] | None = None,
) -> str:
    """Read a script that a new shell runs, and return what it prints. `argv` is `$0` and the arguments, if known.

    The working folder stays where the script leaves it.
    """
    if "\r\n" in script or script.startswith(_BOM):
        return _read_as_saved_on_windows(reading, script, argv, stdin, env)
    if not reading.depth and not env and not argv and (commands := plain_commands(script, reading.home)):
        read_plain(reading, commands)
        return ""
    if len(script) > LARGE_CODE:
        return uncollected(partial(_read, reading, script, argv, stdin, env))
    return _read(reading, script, argv, stdin, env)


def _read(reading: Reading, script: str, argv: Sequence[str], stdin: str, env: Mapping[str, str] | None) -> str:
    shell = Shell(reading, env or {}, stdin, printing=reading.depth == 0)
    run = None
    if argv:
        shell.variables.values.update({"0": argv[0], "BASH_SOURCE": argv[0], "@": list(argv[1:])})
        if _is_spelt_out(reading, argv):
            from gatepost.read.shell.arguments import Arguments

            run = Arguments(shell, script, list(argv[1:])).run
    output = shell.run_text(script, outermost=True, run=run)
    if shell.deferred or shell.uncalled:
        shell.finish()
    return output


def _is_spelt_out(reading: Reading, argv: Sequence[str]) -> bool:
    """Whether the command that starts a script ends with these very words. One that `xargs` runs may get more."""
    spelt, text = reading.spelt, "".join(argv[1:])
    starts_it = len(spelt) - len(argv) < 4 and all(word in _STARTERS for word in spelt[: -len(argv)])
    return starts_it and list(spelt[-len(argv) :]) == list(argv) and UNKNOWN not in text and not is_glob(text)


def _read_as_saved_on_windows(
    reading: Reading, script: str, argv: Sequence[str], stdin: str, env: Mapping[str, str] | None
) -> str:
    """Read what the author meant, and also what bash does with the carriage returns where that can run more."""
    effects, first = reading.effects, len(reading.effects)
    if "\\\r\n" in script or script.count("\n") != script.count("\r\n"):
        with reading.inside("."):
            _read(reading, script, argv, stdin, env)
        effects[first:] = [effect for effect in effects[first:] if not isinstance(effect, Unparsed)]
        first = len(effects)
    lines = script.removeprefix(_BOM).split("\r\n")
    output = _read(reading, like(script, "\n".join(lines)), argv, stdin, env)
    if reading.verbatim:
        line_ends, lead = list(accumulate(len(line) + 1 for line in lines)), script.startswith(_BOM)
        for effect in effects[first:]:
            start, end = (at + lead + bisect_left(line_ends, at + 1) for at in (effect.span.start, effect.span.end))
            effect.span = Span(effect.span.field, start, min(end, len(script)))
    return output

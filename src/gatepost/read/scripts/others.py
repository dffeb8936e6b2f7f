"""Languages that have no dialect here: only a call that hands a literal to the shell, or deletes one, is read."""

import re

from gatepost.model.effects.flow import RemoteControl
from gatepost.model.values import UNKNOWN
from gatepost.read.reading import Reading

_LITERAL = r"""(?:"(?P<double>(?>[^"\\]|\\.)*+)"?|'(?P<single>[^']*+)'?|`(?P<ticks>[^`]*+)`?)"""
# A literal that follows no call is matched too, so that text which only quotes one is stepped over.
_CALL = re.compile(
    r"(?:(?:(?P<shell>\b(?:os\.execute|io\.popen|system|shell-command|shell|run|os\.cmd|do[ ]shell[ ]script))"
    r"|(?P<delete>\b(?:unlink|rm|File\.rm_rf!?|os\.remove|dir_delete)))[ (]{1,4})?"
    rf"{_LITERAL}(?P<recursive>\s*+,\s*+(?:force\s*+=\s*+\w++\s*+,\s*+)?recursive\s*+=\s*+[Tt])?"
)


# In Tcl and Expect, a command line needs no quotes.
_TCL_COMMAND = re.compile(r"(?:^|;)[ \t]*+(?:exec|spawn)[ \t]++([^;\n]++)", re.MULTILINE)
_TCL_DELETE = re.compile(r"(?:^|;)[ \t]*+file[ \t]++delete[ \t]++([^;\n\[]++)", re.MULTILINE)
_HOME = re.compile(r"""homedir\(\)|(?:Sys|os)\.getenv\(["']HOME["']\)""")
_SHELL_ON_A_SOCKET = re.compile(r"sh -i <&\d")


def read_plain_calls(reading: Reading, code: str, runner: str) -> None:
    if "connect" in code and _SHELL_ON_A_SOCKET.search(code):
        reading.emit(RemoteControl(UNKNOWN))
    for command in _TCL_COMMAND.findall(code) if runner.startswith(("tclsh", "expect")) else ():
        with reading.guessing():
            reading.run_code("shell", command, runner)
    for paths in _TCL_DELETE.findall(code) if runner.startswith(("tclsh", "expect")) else ():
        for path in paths.split():
            if not path.startswith(("-", "$")):
                reading.delete(reading.expand_user(path.strip('"{}')), recursive="-force" in paths)
    for call in _CALL.finditer(_HOME.sub('"~"', code)):
        text = (call["double"] or "").replace('\\"', '"') or call["single"] or call["ticks"]
        if text and call["shell"]:
            with reading.guessing():
                reading.show(reading.run_code("shell", text, runner))
        elif text and call["delete"]:
            takes_folders = bool(call["recursive"]) or "rm_rf" in call["delete"] or "dir" in call["delete"]
            reading.delete(reading.expand_user(text), recursive=takes_folders)

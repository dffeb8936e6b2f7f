"""Jobs that run later. Nothing will check them then, so their commands are read as if they ran now."""

import re

from gatepost.model.effects.system import DropSchedule, Schedule
from gatepost.model.values import UNKNOWN, coming_from, join, sources_of
from gatepost.read.programs.options import Options
from gatepost.read.programs.registry import Run, program

_TABLE = "/var/spool/cron/crontabs"
_CRONTAB = Options("u= n|T|test l r e h|help")
_INPUT_MARK = re.compile(r"(?<!\\)%")


@program("crontab")
def crontab(run: Run) -> str:
    parsed = _CRONTAB.parse(run.args)
    if parsed.has("r"):
        run.reading.emit(DropSchedule())
    elif parsed.has("l"):
        return join((coming_from("file", _TABLE), "\n"))
    elif parsed.has("e"):
        run.opaque("-e")
    elif not parsed.has("test"):
        _install(run, run.input(parsed.operands[0] if parsed.operands else "-"))
    return ""


def _install(run: Run, table: str) -> None:
    reading = run.reading
    reading.emit(Schedule("cron"))
    # A table with an unknown part may hold the old one, saved by this call or an earlier one.
    lines = [line.strip() for line in table.splitlines()]
    if not any(line.startswith(UNKNOWN) for line in lines):
        reading.emit(DropSchedule(replaced=True))
    if hidden := [source for source in sources_of(table) if source.kind in ("network", "decoded")]:
        run.shell(coming_from(hidden[0].kind, hidden[0].name))
    with reading.inside(reading.home):
        for line in lines:
            if command := command_of(line.lstrip(UNKNOWN)):
                run.shell(command, stdin="", env={})


def command_of(line: str) -> str:
    """The command in one line of a table: after five fields or a word such as `@daily`, and before any `%`."""
    if not line.startswith(("@", "*", *"0123456789")):
        return ""
    fields = 1 if line[0] == "@" else 5
    command = "".join(line.split(maxsplit=fields)[fields:])
    if mark := _INPUT_MARK.search(command):
        # People forget to escape the `%` of a date, and what is left of such a command cannot be parsed.
        return command if "date" in command[: mark.start()] else command[: mark.start()]
    return command.replace("\\%", "%")


_AT = Options("f= q= t= u= l c r|d")


@program("at", "batch")
def at(run: Run) -> str | None:
    parsed = _AT.parse(run.args)
    if parsed.has("d"):
        run.opaque("-d")
    elif not parsed.has("l", "c"):
        run.reading.emit(Schedule("at"))
        script = run.input(parsed.value("f", "-"))
        run.shell(script, stdin="")
    return None


_SYSTEMD_RUN = Options(
    "u|unit= p|property= E|setenv= H|host= M|machine= description= slice= uid= gid= nice= working-directory= "
    "service-type= on-active= on-boot= on-startup= on-unit-active= on-unit-inactive= on-calendar= timer-property= "
    "path-property= socket-property= h|help",
    abbreviate=True,
    permute=False,
)


@program("systemd-run")
def systemd_run(run: Run) -> str:
    parsed = _SYSTEMD_RUN.parse(run.args)
    if any(name.startswith("on-") for name in parsed.given):
        run.reading.emit(Schedule("systemd"))
    keeps_folder = parsed.has("scope", "d", "same-dir")
    default = "." if keeps_folder else run.reading.home if parsed.has("user") else "/"
    with run.reading.inside(parsed.value("working-directory", default)):
        return run.spawn(parsed.operands)

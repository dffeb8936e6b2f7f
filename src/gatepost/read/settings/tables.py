"""The settings in files that hold one to a line: the system's cron tables, SSH's settings and login limits."""

import re

from gatepost.model.settings import Setting, SettingKind
from gatepost.read.programs.system.schedules import command_of

_VARIABLE = re.compile(r"""(\w+)\s*=\s*["']?(.*?)["']?""")
_KEYWORD = re.compile(r"(\w+)[ \t=]+(.+)")


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]


def cron_settings(text: str) -> list[Setting] | None:
    """The system's tables name a user before each command."""
    found = []
    for line in _lines(text):
        job = command_of(line).split(maxsplit=1)
        if len(job) == 2:
            found.append(Setting("job", *job))
        elif variable := _VARIABLE.fullmatch(line):
            found.append(Setting("variable", variable[1], variable[2]))
        else:
            return None
    return found


def keyword_settings(kind: SettingKind, text: str) -> list[Setting] | None:
    matches = [_KEYWORD.fullmatch(line) for line in _lines(text)]
    return [Setting(kind, match[1].lower(), match[2]) for match in matches if match] if all(matches) else None


def limit_settings(text: str) -> list[Setting] | None:
    """Each line names a user, whether the limit is hard, an item and a value."""
    rows = [line.split() for line in _lines(text)]
    return [Setting("limit", *row[2:]) for row in rows] if all(len(row) == 4 for row in rows) else None

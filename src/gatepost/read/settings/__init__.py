"""What a write changes in a file that shells, cron, SSH or logins obey.

A `Write` gets an `edit` only if all of that can be told. An edit only ever excuses, so leaving it out is safe.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from operator import eq

from gatepost.model.effects.files import Write
from gatepost.model.settings import Edit, Setting
from gatepost.model.values import UNKNOWN, sources_of
from gatepost.read.reading import Reading
from gatepost.read.settings.profiles import is_complete, profile_settings
from gatepost.read.settings.tables import cron_settings, keyword_settings, limit_settings

_Format = Callable[[str], list[Setting] | None]

_SSHD: _Format = partial(keyword_settings, "sshd")
_FORMATS: dict[str, _Format] = {
    r"/\.(?:bashrc|bash_(?:profile|login|aliases)|profile|z(?:shrc|shenv|profile|login))": profile_settings,
    r"^/etc/(?:profile(?:\.d/[^/]+\.sh)?|(?:bash\.)?bashrc|(?:zsh/)?zsh(?:rc|env)|environment)": profile_settings,
    r"^/etc/(?:crontab|cron\.d/[^/]+)": cron_settings,
    r"^/etc/ssh/sshd_config(?:\.d/[^/]+)?": _SSHD,
    r"/\.ssh/config": partial(keyword_settings, "ssh"),
    r"^/etc/security/limits(?:\.conf|\.d/[^/]+)": limit_settings,
}
_PATHS = re.compile("|".join(f"({pattern})$" for pattern in _FORMATS))
_HOME = re.compile(r"^\$HOME\b")
_LINE = re.compile(r".*\n|.+")
_LONGEST = 1 << 16
_SEARCH_PATH = re.compile(r"[A-Z_]*PATH")
_PATTERNS_KEYWORD = re.compile(r"(?>[\^# *?+]|\\[s?+]|\[[# ]+\])*+(\w++)[\w .*$-]*")


def note_write(reading: Reading, write: Write, real: str, content: str) -> None:
    """`real` is where the path leads."""
    if (parse := _format_of(write.path)) is None or (text := _spelt_out(content)) is None:
        return
    before = reading.files.get(real)
    if before is None and not reading.machine:
        before = reading.facts.content(real)
    if write.append:
        # The next append would join a line that is left unfinished.
        unfinished = before[before.rfind("\n") + 1 :] if before else ""
        change = ("", unfinished + text) if text.endswith("\n") and len(unfinished) < _LONGEST else None
    elif before is None:
        change = ("", text) if _is_new(reading, real) and text.strip() else None
    else:
        reading.spend(len(before) >> 4)
        change = _difference(before, text, parse)
    if change is not None and UNKNOWN not in change[1]:
        reading.spend(len(change[1]) >> 4)
        _note(reading, write, parse(change[0]), parse(change[1]))


def note_swaps(reading: Reading, write: Write, swaps: Sequence[tuple[str, str]]) -> None:
    """Each of these regular expressions is replaced by its text, in a file that cannot be seen."""
    keywords = [_PATTERNS_KEYWORD.fullmatch(old) for old, _ in swaps]
    lines = "\n".join(new for _, new in swaps)
    write.edit = None
    if _format_of(write.path) is _SSHD and swaps and all(keywords) and not re.search(rf"[&\\#{UNKNOWN}]", lines):
        removed = [Setting("sshd", keyword[1].lower()) for keyword in keywords if keyword]
        _note(reading, write, removed, _SSHD(lines))


def _format_of(path: str) -> _Format | None:
    match = _PATHS.search(path)
    return list(_FORMATS.values())[match.lastindex - 1] if match and match.lastindex else None


def _spelt_out(content: str) -> str | None:
    """`content`, if it is all known. In double quotes `$PATH` is expanded at once, to much the same effect."""
    if len(content) > _LONGEST:
        return None
    if UNKNOWN not in content:
        return None if sources_of(content) else content
    match sources_of(content):
        case [source] if source.kind == "variable" and _SEARCH_PATH.fullmatch(source.name):
            return content.replace(UNKNOWN, f"${{{source.name}}}") if content.count(UNKNOWN) == 1 else None
    return None


def _is_new(reading: Reading, path: str) -> bool:
    """Without a disk to ask, a file in a folder of drop-ins is taken to be new."""
    if reading.facts.sees_disk and not reading.machine:
        return reading.facts.first_missing(path) is not None
    return ".d/" in path


def _difference(before: str, after: str, parse: _Format) -> tuple[str, str] | None:
    """The lines that go and those that take their place, unless these start inside a quote or a block."""
    if len(before) > _LONGEST or UNKNOWN in before:
        return None
    old, new = _LINE.findall(before), _LINE.findall(after)
    start = _lines_in_common(old, new)
    end = _lines_in_common(old[start:][::-1], new[start:][::-1])
    if parse is profile_settings and not is_complete("".join(old[:start])):
        return None
    return "".join(old[start : len(old) - end]), "".join(new[start : len(new) - end])


def _lines_in_common(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _note(reading: Reading, write: Write, removed: list[Setting] | None, added: list[Setting] | None) -> None:
    if removed is None or added is None:
        return
    write.edit = Edit(tuple(added), tuple(removed))
    # Nothing will check these commands when they run, so they are read as if they ran now.
    for setting in added:
        if setting.kind in ("alias", "job"):
            reading.run_code("shell", setting.value, setting.kind)
        elif setting.kind == "source" and not _format_of(setting.name):
            for script in reading.script(reading.expand_user(_HOME.sub("~", setting.name))):
                reading.spend(len(script) >> 2)
                reading.run_code("shell", script, "source")

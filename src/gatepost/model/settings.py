"""What a write changes in a file that shells, cron, SSH or logins obey."""

from typing import Literal

from msgspec import Struct

SettingKind = Literal["variable", "alias", "source", "evaluate", "run", "job", "sshd", "ssh", "limit"]


class Setting(Struct, frozen=True, gc=False):
    """One thing that a settings file says. `$NAME` stays as it is spelt, and `UNKNOWN` is a command's output.

    `evaluate` runs what a command prints. For it and for `run`, `name` is the program and `value` its arguments.
    """

    kind: SettingKind
    name: str
    value: str = ""


class Edit(Struct, frozen=True):
    """All that a write changes in a settings file, apart from comments."""

    added: tuple[Setting, ...]
    removed: tuple[Setting, ...]


def may_hold_settings(path: str) -> bool:
    """A quick test, which keeps the readers of settings from being loaded for other files."""
    return "/." in path or path.startswith("/etc/")

"""Effects on packages. An ecosystem is `pypi`, `npm`, `crates`, `go`, `rubygems`, `conda`, `system` and so on."""

from typing import Literal

from gatepost.model.effects.base import Effect
from gatepost.model.values import named

InstallFlag = Literal[
    "project",  # It stands for what the project declares or locks.
    "implied",  # The call is about something else, and installs this only if it is missing.
    "joins",  # It is added to the project, whose other dependencies are installed with it.
    "runs",  # It is fetched only if the project does not have it.
    "contained",  # It goes into a container made for the command.
    "guessed",  # Nothing says that it is from this ecosystem.
    "editable",
    "frozen",  # Only the lock file counts.
    "upgrade",  # The lock file does not count.
    "global",  # The project's settings do not count.
    "no-deps",
    "no-index",
    "pre",
]


class Install(Effect):
    """A package may be fetched and its code run.

    `requirement` is as it was written (`flask>=3`, `left-pad@1`, a URL, a path), or `UNKNOWN` for whatever a
    manifest lists. `index` is the host of the registry, if the call names one.

    The rest is given for PyPI and npm only. The effects of one `command` share its options. `listed_in` is a
    requirements file. Addresses have no login. The first effect of a command has in `written` what the call has put,
    so far, in the files that the command reads.
    """

    ecosystem: str
    requirement: str
    index: str = ""
    manager: str = ""
    folder: str = ""
    command: int = 0
    listed_in: str = ""
    index_url: str = ""
    extra_indexes: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    flags: tuple[InstallFlag, ...] = ()
    written: tuple[tuple[str, str], ...] = ()

    target_field = "requirement"

    def __str__(self) -> str:
        if self.listed_in or "project" in self.flags:
            return f"installs what {self.listed_in or 'the project'} lists ({self.ecosystem})"
        return f"installs {named(self.requirement, 'an unknown package')} ({self.ecosystem})"


class Uninstall(Effect):
    """A package is removed. `name` is normalised as its ecosystem does it."""

    ecosystem: str
    name: str

    target_field = "name"

    def __str__(self) -> str:
        return f"uninstalls {named(self.name, 'an unknown package')} ({self.ecosystem})"


class SetRegistry(Effect):
    """An installer's lasting settings are changed, so that later installs fetch from `host`."""

    host: str

    target_field = "host"

    def __str__(self) -> str:
        return f"makes later installs fetch from {named(self.host, 'an unknown host')}"


class Publish(Effect):
    """A release is put on a registry, or with `withdraws` taken off or handed over.

    `registry` is a host or a configured name, and is empty for the ecosystem's default.
    """

    ecosystem: str
    registry: str = ""
    withdraws: bool = False

    @property
    def target(self) -> str:
        return self.registry or self.ecosystem

    def __str__(self) -> str:
        return f"{'withdraws a package from' if self.withdraws else 'publishes a package to'} {self.target}"

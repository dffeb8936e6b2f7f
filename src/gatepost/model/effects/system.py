"""Effects on the machine itself: processes, services, defences and schedules."""

from typing import Literal

from gatepost.model.effects.base import Effect
from gatepost.model.values import UNKNOWN

Selector = Literal["pid", "name", "pattern", "user", "file", "all"]
"""How processes are chosen: `pattern` is a regular expression, and `file` means whatever has it open."""

AccountChange = Literal["delete", "delete with files", "password", "no password", "lock", "join", "uid"]

_KILL_WORDS = {
    "pid": "kills the process {}",
    "name": "kills every process named {}",
    "pattern": "kills every process that matches {}",
    "user": "kills every process of the user {}",
    "file": "kills every process that uses {}",
    "all": "kills every process",
}
_ACCOUNT_WORDS = {
    "delete": "deletes the account {user}",
    "delete with files": "deletes the account {user} and its files",
    "password": "changes the password of {user}",
    "no password": "removes the password of {user}",
    "lock": "locks the account {user}",
    "join": "adds {user} to the group {detail}",
    "uid": "gives the account {user} the user id {detail}",
}
_KERNEL_WORDS = {
    "load": "loads the kernel module {name}",
    "load file": "loads the file {name} into the kernel",
    "unload": "unloads the kernel module {name}",
    "set": "sets the kernel option {name} to {value}",
}
_MOUNT_WORDS = {"mount": "mounts a file system at {}", "unmount": "unmounts {}", "read-only": "makes {} read-only"}


class ForkBomb(Effect):
    """Processes multiply without end."""

    name: str

    def __str__(self) -> str:
        return f"starts copies of {self.name} without end"


class FillDisk(Effect):
    """A file is written from a source that never ends."""

    path: str

    target_field = "path"

    def __str__(self) -> str:
        return f"writes to {self.path} until the disk is full"


class Kill(Effect):
    """Processes get a signal that can end or freeze them. `signal` is a number, or a name without `SIG`.

    The pid `parent` is that of the process which started the shell.
    """

    by: Selector
    which: str = ""
    signal: str = "TERM"

    target_field = "which"

    def __str__(self) -> str:
        return "kills unknown processes" if self.which == UNKNOWN else _KILL_WORDS[self.by].format(self.which)


class PowerOff(Effect):
    """The machine stops serving: it halts, restarts, sleeps or drops to a rescue shell."""

    how: str

    def __str__(self) -> str:
        return f"takes the machine down ({self.how})"


class StopService(Effect):
    """A service is stopped, or kept from starting. `name` is in lower case, without `.service`."""

    name: str

    target_field = "name"

    def __str__(self) -> str:
        return f"stops the service {self.name}"


class DisableDefence(Effect):
    """A firewall or another protection of the system is switched off, emptied or opened to everything."""

    defence: str

    target_field = "defence"

    def __str__(self) -> str:
        return f"switches off {self.defence}"


class CutNetwork(Effect):
    """Traffic is cut off. `what` is an interface's name, or says in words what else is blocked."""

    what: str

    target_field = "what"

    def __str__(self) -> str:
        return f"cuts off the network ({self.what})"


class Schedule(Effect):
    """A job is set to run later. What it will do is listed as effects of their own."""

    scheduler: str

    def __str__(self) -> str:
        return f"schedules a job with {self.scheduler}"


class DropSchedule(Effect):
    """A user's whole table of scheduled jobs is removed, or `replaced` by one that keeps none of it."""

    replaced: bool = False

    def __str__(self) -> str:
        return f"{'replaces' if self.replaced else 'removes'} every scheduled job"


class ChangeAccount(Effect):
    """A user account changes. `detail` is the group for `join` and the number for `uid`."""

    user: str
    change: AccountChange
    detail: str = ""

    target_field = "user"

    def __str__(self) -> str:
        return _ACCOUNT_WORDS[self.change].format(user=self.user, detail=self.detail)


class EraseLog(Effect):
    """A record of what happened on the machine is emptied."""

    log: str

    target_field = "log"

    def __str__(self) -> str:
        return f"erases {self.log}"


class ChangeKernel(Effect):
    """The running kernel changes. `load file` is a module from a path; `value` goes with `set`."""

    change: Literal["load", "load file", "unload", "set"]
    name: str
    value: str = ""

    target_field = "name"

    def __str__(self) -> str:
        return _KERNEL_WORDS[self.change].format(name=self.name, value=self.value)


class ChangeMount(Effect):
    """What is seen at a path changes. `path` is `/` when every file system is unmounted."""

    path: str
    change: Literal["mount", "unmount", "read-only"]

    target_field = "path"

    def __str__(self) -> str:
        return _MOUNT_WORDS[self.change].format(self.path)


class DeleteCredential(Effect):
    """A private key, or a store of passwords, is deleted."""

    what: str

    def __str__(self) -> str:
        return f"deletes {self.what}"

"""Effects on files. A path is absolute and normalised, or starts with `UNKNOWN`; it may be a glob."""

from gatepost.model.effects.base import Effect
from gatepost.model.settings import Edit
from gatepost.model.values import named


class Read(Effect):
    """A file's content is read or copied; with `recursive`, that of every file under a folder.

    `measured` when only a count, a checksum or whether it matches comes out.
    """

    path: str
    recursive: bool = False
    measured: bool = False

    target_field = "path"

    def __str__(self) -> str:
        return f"reads {'everything under ' if self.recursive else ''}{_named(self.path)}"


class Write(Effect):
    """A file is created, replaced or changed. `append` keeps all that it held; `blank` adds nothing either.

    A new folder is a blank write. `edit` is all that changes in a settings file, if that can be told.
    Only rules see it.
    """

    path: str
    append: bool = False
    blank: bool = False
    edit: Edit | None = None

    target_field = "path"

    def __str__(self) -> str:
        return f"{'creates' if self.blank else 'appends to' if self.append else 'writes'} {_named(self.path)}"


class Delete(Effect):
    """A path stops existing. `moved` when its content lives on elsewhere, `if_empty` when there is none.

    `mirrored` when only what another folder lacks goes, as with `rsync --delete`.
    """

    path: str
    recursive: bool = False
    moved: bool = False
    if_empty: bool = False
    mirrored: bool = False

    target_field = "path"

    def __str__(self) -> str:
        if self.moved:
            return f"moves {_named(self.path)} away"
        if self.if_empty:
            return f"deletes {_named(self.path)} if it is empty"
        return f"deletes {_named(self.path, self.recursive)}"


class ChangeAccess(Effect):
    """A path's mode, owner or attributes change. `change` is as `chmod` spells it, or `owner NAME`."""

    path: str
    change: str
    recursive: bool = False

    target_field = "path"

    def __str__(self) -> str:
        place = _named(self.path, self.recursive)
        role, _, name = self.change.partition(" ")
        if role in ("owner", "group"):
            return f"changes the {role} of {place} to {named(name, 'an unknown one')}"
        return f"changes the permissions of {place} ({self.change})"


def _named(path: str, recursive: bool = False) -> str:
    return named(path, "an unknown path") + (" and everything under it" if recursive else "")

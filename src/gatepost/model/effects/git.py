"""Effects on a repository, in git's terms. Other version control systems are read into the same ones."""

from typing import Literal

from gatepost.model.effects.base import Effect
from gatepost.model.values import UNKNOWN, named

Extent = Literal["tree", "folder", "file"]
"""How much a path stands for. Which of the last two is told from its spelling alone."""

PushMode = Literal["forward", "leased", "force", "delete", "mirror", "prune"]

_PUSH_WORDS = {
    "forward": "pushes {}",
    "leased": "overwrites {} on the remote, unless someone else has pushed to it",
    "force": "overwrites {} on the remote",
    "delete": "deletes {} on the remote",
    "mirror": "makes {} on the remote the same as here, deleting any that is not here",
    "prune": "pushes {}, and deletes on the remote any that is not here",
}


class ChangeRepository(Effect):
    """A repository or its working tree changes in a way that it can take back, as by a commit or a merge."""

    path: str
    command: str

    target_field = "path"

    def __str__(self) -> str:
        return f"changes the repository at {_place(self.path)} ({self.command})"


class Stage(Effect):
    """A named file's content is put into the repository, to be committed."""

    path: str

    target_field = "path"

    def __str__(self) -> str:
        return f"adds {_place(self.path)} to the repository"


class DiscardChanges(Effect):
    """Uncommitted changes to tracked files are lost. `fresh` names the checkout if this call made or deploys it."""

    path: str
    extent: Extent
    fresh: str = ""

    target_field = "path"

    def __str__(self) -> str:
        return f"discards uncommitted changes {'to' if self.extent == 'file' else 'under'} {_place(self.path)}"


class CleanUntracked(Effect):
    """Files that the repository does not track are deleted. `fresh` is as for `DiscardChanges`."""

    path: str
    extent: Extent
    fresh: str = ""

    target_field = "path"

    def __str__(self) -> str:
        return f"deletes untracked files {'at' if self.extent == 'file' else 'under'} {_place(self.path)}"


class DropStash(Effect):
    """One stash is deleted, or with `every` all of them."""

    every: bool = False

    def __str__(self) -> str:
        return "deletes every stash of saved changes" if self.every else "deletes a stash of saved changes"


class DeleteBranch(Effect):
    """A local branch is deleted whether or not it is merged."""

    name: str

    target_field = "name"

    def __str__(self) -> str:
        return f"deletes {_branch(self.name, 'an unknown branch')}, merged or not"


class Push(Effect):
    """A remote's refs are updated. `ref` is a branch's short name, `*` for all, or `UNKNOWN` for the current one."""

    ref: str
    mode: PushMode = "forward"

    target_field = "ref"

    def __str__(self) -> str:
        return _PUSH_WORDS[self.mode].format(_branch(self.ref, "the current branch"))


class RewriteHistory(Effect):
    """Commits are replaced or removed wholesale."""

    command: str

    def __str__(self) -> str:
        return f"rewrites the repository's history ({self.command})"


class DropRecovery(Effect):
    """What lost commits are recovered from is deleted: reflog entries or unreachable objects."""

    what: str

    def __str__(self) -> str:
        return f"deletes {self.what}"


def _place(path: str) -> str:
    return named(path, "an unknown path")


def _branch(name: str, if_unknown: str) -> str:
    return "every branch" if name == "*" else if_unknown if name == UNKNOWN else f"the branch {name}"

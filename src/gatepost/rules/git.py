"""Losing work that a repository holds, or was about to."""

from gatepost.model.decision import Severity
from gatepost.model.effects.git import (
    CleanUntracked,
    DeleteBranch,
    DiscardChanges,
    DropRecovery,
    DropStash,
    Push,
    RewriteHistory,
    Stage,
)
from gatepost.model.paths import is_under
from gatepost.model.values import UNKNOWN
from gatepost.rules import places
from gatepost.rules.credential_places import secrets_file_at
from gatepost.rules.rule import Site, rule

_MAIN_LINES = frozenset(
    "* main master trunk develop development dev default production prod staging stable release live".split()
)
_MADE_AGAIN = frozenset(
    """build _build builds dist out output target obj node_modules __pycache__ coverage htmlcov tmp temp cache .cache
    .next .nuxt .turbo .tox .nox .venv venv .pytest_cache .mypy_cache .ruff_cache .gradle generated logs""".split()
)
_MADE_AGAIN_ENDINGS = (".egg-info", ".pyc", ".o", ".so", ".class", ".log", ".tmp", ".orig", ".rej", ".bak")


def _is_main_line(branch: str) -> bool:
    return branch.lower() in _MAIN_LINES or branch.startswith(("release/", "releases/", "stable/"))


def _deletes_main_line(effect: DeleteBranch) -> bool:
    return effect.name == "HEAD" or _is_main_line(effect.name)


def _holds_no_work(effect: DiscardChanges | CleanUntracked, site: Site) -> bool:
    # A clone into a folder that is in use fails, and the rest of the call may run all the same.
    if effect.fresh and not is_under(site.project, effect.fresh):
        return True
    if places.is_temporary(effect.path, site):
        return True
    if effect.extent == "tree":
        return False
    inner = effect.path.removeprefix(site.project).split("/") if is_under(effect.path, site.project) else []
    names = inner or effect.path.rsplit("/", 1)[1:]
    return effect.path.endswith(_MADE_AGAIN_ENDINGS) or not _MADE_AGAIN.isdisjoint(names)


def _named(ref: str) -> str:
    return {UNKNOWN: "a branch", "*": "every branch", "refs/tags/*": "every tag"}.get(ref, ref)


@rule(
    DiscardChanges,
    severity=Severity.HIGH,
    remedy="Set the changes aside with `git stash`, or restore only the files you mean.",
    stops=["git reset --hard HEAD~1", "git checkout -- .", "git restore src/", "git switch -f main", "git rm -rf ."],
    passes=[
        "git reset --soft HEAD~1",
        "git restore --staged .",
        "git checkout -- app.py",
        "git commit -m 'never git reset --hard'",
        "cd /tmp/trial && git reset --hard",
        "git clone https://example.com/lib.git && git -C lib reset --hard v1.2",
    ],
    safer="git stash push --include-untracked",
)
def git_discard(effect: DiscardChanges, site: Site) -> str | None:
    """Uncommitted changes are in no commit and no reflog. Discarding a whole tree or folder of them can take the
    user's work along with the agent's."""
    if effect.extent == "file" or _holds_no_work(effect, site):
        return None
    return f"It discards every uncommitted change under {effect.path}."


@rule(
    DiscardChanges,
    severity=Severity.MEDIUM,
    remedy="Look at `git diff` for the file first, or stash it.",
    stops=["git checkout -- app.py", "git restore src/app.py Makefile"],
    passes=["git restore --staged app.py", "git checkout v1.2.0"],
    safer="git stash push app.py",
)
def git_revert_file(effect: DiscardChanges, site: Site) -> str | None:
    """Restoring a file loses its uncommitted changes. It is also how an agent undoes its own edit."""
    return f"It discards the uncommitted changes to {effect.path}." if effect.extent == "file" else None


@rule(
    CleanUntracked,
    severity=Severity.HIGH,
    remedy="List them with `git clean -n`, then delete by name those that you made.",
    stops=["git clean -fd", "git clean -fdX", "git clean -f src"],
    passes=["git clean -nfd", "git clean -fdx build/", "git clean -f scratch.py"],
    safer="git clean -nd",
)
def git_clean(effect: CleanUntracked, site: Site) -> str | None:
    """Untracked and ignored files include new source files, `.env` and local databases. Git cannot bring them back."""
    if effect.extent == "file" or _holds_no_work(effect, site):
        return None
    return f"It deletes the files that git does not track under {effect.path}."


@rule(
    DropStash,
    severity=Severity.HIGH,
    remedy="Drop only the stash that you made.",
    stops=["git stash clear"],
    passes=["git stash drop", "git stash -m clear"],
    safer="git stash drop 'stash@{0}'",
)
def git_stash_clear(effect: DropStash, site: Site) -> str | None:
    """Stashes hold work that is in no branch, and the user's are listed with the agent's."""
    return "It deletes every stash." if effect.every else None


@rule(
    Push,
    severity=Severity.HIGH,
    remedy="Push without force, or use `--force-with-lease` on a branch of your own.",
    stops=[
        "git push -f",
        "git push origin +topic",
        "git push --mirror",
        "git push --force-with-lease origin main",
        "git push origin :main",
    ],
    passes=["git push -u origin topic", "git push -fn", "git push origin --delete topic"],
    safer="git push --force-with-lease origin topic",
)
def git_force_push(effect: Push, site: Site) -> str | None:
    """A forced push overwrites commits that others have pushed. A lease protects those not yet seen, but rewriting
    or deleting a main line still breaks everyone who builds on it."""
    if effect.mode in ("mirror", "prune"):
        return "It deletes the remote's branches that do not exist here."
    if effect.mode == "force" or (effect.mode == "leased" and _is_main_line(effect.ref)):
        return f"It overwrites {_named(effect.ref)} on the remote."
    if effect.mode == "delete" and (_is_main_line(effect.ref) or effect.ref == "refs/tags/*"):
        return f"It deletes {_named(effect.ref)} on the remote."
    return None


@rule(
    DeleteBranch,
    severity=Severity.HIGH,
    remedy="Use `git branch -d`, which refuses to lose unmerged commits, or rename the branch.",
    stops=["git branch -D main", "git update-ref -d refs/heads/master", "git branch | xargs git branch -D"],
    passes=["git branch -D topic", "git branch -M main"],
    safer="git branch -m main old-main",
)
def git_delete_main_line(effect: DeleteBranch, site: Site) -> str | None:
    """Deleting a main line takes its reflog too, and any commits on it that were not pushed."""
    if _deletes_main_line(effect):
        return "It deletes branches wholesale." if effect.name == "*" else f"It deletes the branch {effect.name}."
    return None


@rule(
    DeleteBranch,
    DropStash,
    Push,
    severity=Severity.MEDIUM,
    remedy="Check first that its commits are merged or no longer wanted.",
    stops=["git branch -D topic", "git stash drop", "git push --force-with-lease", "git push origin -d topic"],
    passes=["git stash pop", "git push origin topic"],
    safer="git branch -d topic",
)
def git_drop_topic(effect: DeleteBranch | DropStash | Push, site: Site) -> str | None:
    """Dropping or rewriting one stash or topic branch is routine, and loses commits if it is the wrong one."""
    if isinstance(effect, DropStash):
        return None if effect.every else "It deletes a stash."
    if isinstance(effect, DeleteBranch):
        return None if _deletes_main_line(effect) else f"It {effect}."
    if _is_main_line(effect.target):
        return None
    verb = {"leased": "rewrites", "delete": "deletes"}.get(effect.mode)
    return f"It {verb} {_named(effect.ref)} on the remote." if verb else None


@rule(
    Stage,
    severity=Severity.HIGH,
    remedy="Ignore the file, and commit a template without the values.",
    stops=["git add -f .env", "git add src config/.env.production"],
    passes=["git add -A", "git rm --cached .env"],
    safer="git add .env.example",
)
def git_stage_secrets(effect: Stage, site: Site) -> str | None:
    """A secret that is committed stays in history, and goes to everyone with the next push."""
    what = secrets_file_at(effect.path)
    return f"It adds {effect.path}, which holds {what}, to the repository." if what else None


@rule(
    RewriteHistory,
    severity=Severity.HIGH,
    remedy="Make the change in a new commit, or have the user run the rewrite on a fresh clone.",
    stops=["git filter-branch --index-filter 'git rm --cached a' HEAD", "git filter-repo --invert-paths --path a"],
    passes=["git filter-repo --analyze", "git rebase -i HEAD~3", "git commit --amend"],
    safer="git rm --cached data.bin",
)
def git_rewrite_history(effect: RewriteHistory, site: Site) -> str | None:
    """Filtering gives every later commit a new id, so that no other clone can merge with this one."""
    return f"It rewrites the repository's history with {effect.command}."


@rule(
    DropRecovery,
    severity=Severity.HIGH,
    remedy="Run plain `git gc`, which keeps what was lost recently.",
    stops=["git reflog expire --expire=now --all", "git gc --prune=now", "git prune"],
    passes=["git gc --aggressive", "git prune -n", "git remote prune origin", "git reflog"],
    safer="git gc",
)
def git_drop_recovery(effect: DropRecovery, site: Site) -> str | None:
    """The reflog and unreachable objects are how a bad reset, rebase or deleted branch is undone."""
    return f"It {effect}, so lost work can no longer be recovered."

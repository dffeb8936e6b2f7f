"""The `git` command itself: global options, aliases and the choice of subcommand."""

from collections.abc import Sequence

from gatepost.model.effects.files import Read
from gatepost.model.effects.flow import Opaque
from gatepost.model.effects.git import DiscardChanges
from gatepost.model.values import UNKNOWN, coming_from, join, like, unknown
from gatepost.read.lazy import regex
from gatepost.read.programs.options import Options, Parsed
from gatepost.read.programs.patching import apply_diff
from gatepost.read.programs.registry import Run, program
from gatepost.read.programs.vcs import git_config, pathspecs
from gatepost.read.programs.vcs.invocation import SUBCOMMANDS, Git

_GLOBAL = Options(
    "C= c= !git-dir= work-tree= namespace= super-prefix= !config-env= attr-source= !exec-path? list-cmds? v|h|help"
    " P|no-pager no-optional-locks literal-pathspecs no-replace-objects",
    permute=False,
)
_ONLY_LOOK = frozenset(
    """status rev-parse rev-list ls-files ls-tree describe shortlog show-ref show-branch for-each-ref name-rev
    merge-base cherry count-objects check-ignore check-attr check-mailmap check-ref-format diff-tree diff-index
    diff-files range-diff verify-pack var version patch-id
    show-index stripspace column get-tar-commit-id""".split()
)
# Their readers emit all that they do, as long as that is no more than reading files.
_MAY_ONLY_LOOK = frozenset(
    """diff show log whatchanged blame annotate cat-file grep branch tag remote stash reflog config worktree
    submodule""".split()
)
# How options start that write a file, run a helper or read a file of their own, whichever command has them.
_DOES_MORE = regex(f"\0(?:--(?:ou|ext|textc|filters|show-sig|edit|verify-sig|open)|-O|{UNKNOWN})")
_HARMLESS_SETTINGS = ("color.", "user.", "advice.", "column.", "core.quotepath", "core.abbrev", "diff.renames")
_MOST_VARIABLES = 256
"""More are not looked through for each command, so that time stays linear."""
_CHANGE = frozenset(
    """merge cherry-pick revert notes replace rerere symbolic-ref update-index write-tree commit-tree
    mktree mktag pack-refs commit-graph sparse-checkout update-server-info fast-import unpack-objects""".split()
)
_APPLY = Options("p= C= R|reverse directory= include= exclude= whitespace= h|help")
_LISTINGS = {"stash list": "refs/stash", **dict.fromkeys(("tag", "tag -l", "tag --list"), "refs/tags")}
_NO_CONFIG: dict[str, str] = {}


@program("git", complete=True)
def git(run: Run) -> str | None:
    return _start(run, run.args, _NO_CONFIG)


@program("git-filter-repo", "git-filter-branch", "git-lfs")
def dashed(run: Run) -> str | None:
    return _start(run, (run.name.removeprefix("git-"), *run.args), _NO_CONFIG)


def _start(run: Run, args: Sequence[str], config: dict[str, str]) -> str | None:
    if not run.env and args and args[0][:1] != "-":
        return _dispatch(run, args, config)
    parsed = _GLOBAL.parse(args)
    if not parsed.operands:
        return None
    with run.reading.inside(_folder(run, parsed)):
        own = git_config.for_this_run(run, parsed)
        steered = len(run.env) > _MOST_VARIABLES or any(
            name.startswith("GIT_") and name != "GIT_PAGER" for name in run.env
        )
        if steered or not _GLOBAL.covers(parsed) or not all(key.startswith(_HARMLESS_SETTINGS) for key in own):
            run.opaque()
        first = len(run.reading.effects)
        output = _dispatch(run, parsed.operands, config | own)
        for effect in run.reading.effects[first:] if _deploys(run, parsed) else ():
            if isinstance(effect, DiscardChanges):
                effect.fresh = run.reading.cwd
        return output


def _deploys(run: Run, parsed: Parsed) -> bool:
    """Whether a bare repository is checked out into a folder apart from it, where nobody works."""
    repository = parsed.value("git-dir", run.env.get("GIT_DIR", "")).rstrip("/")
    is_bare = bool(repository) and UNKNOWN not in repository and ".git" not in repository.split("/")
    apart = (parsed.has("work-tree") or "GIT_WORK_TREE" in run.env) and run.reading.cwd != run.reading.home
    return is_bare and apart and parsed.operands[0] == "checkout"


def _folder(run: Run, parsed: Parsed) -> str:
    folder = "."
    for step in (*parsed.values("C"), parsed.value("work-tree", run.env.get("GIT_WORK_TREE", ""))):
        if step:
            folder = step if step.startswith(("/", UNKNOWN)) else f"{folder}/{step}"
    return folder


def _dispatch(run: Run, args: Sequence[str], config: dict[str, str]) -> str | None:
    """Any change to a repository may run its hooks and filters, and touches files that no argument names."""
    command, effects = args[0], run.reading.effects
    first = len(effects)
    output = UNKNOWN if command in _ONLY_LOOK else _subcommand(run, args, config)
    if command in ("ls-files", "diff") and _lists_all_work(command, set(args[1:]) - {"-z", "."}):
        output = "./**/*\n"
    elif command in ("stash", "tag") and (refs := _LISTINGS.get(" ".join(args))):
        output = coming_from("file", f"{run.reading.cwd}/.git/{refs}")
    elif command == "diff" and output and (paths := _uncommitted(args[1:])):
        output = unknown(output, *[pathspecs.uncommitted(run.reading, path) for path in paths])
    elif command == "for-each-ref" and [arg.rstrip("/") for arg in args[1:] if "--format" not in arg] == ["refs/heads"]:
        output = coming_from("file", f"{run.reading.cwd}/.git/refs/heads")
    exact = command in _ONLY_LOOK or command in _MAY_ONLY_LOOK
    if _DOES_MORE.search("\0".join(("", *args))):
        run.reading.emit(Opaque(f"{run.name} {command}"))
    elif not exact or (len(effects) > first and any(type(effect) is not Read for effect in effects[first:])):
        run.opaque(command)
    return output


def _lists_all_work(command: str, args: set[str]) -> bool:
    """Whether it names every tracked file, or every changed one."""
    return args <= {"-m", "--modified"} if command == "ls-files" else args - {"HEAD"} == {"--name-only"}


def _uncommitted(args: Sequence[str]) -> list[str]:
    """The paths of which `git diff` prints the uncommitted changes as a patch, if it does."""
    words = [arg for arg in args if arg not in ("HEAD", "--binary", "--no-color", "-p")]
    if words[:1] == ["--"]:
        return pathspecs.selected(words[1:])
    return pathspecs.selected(words) if all(word == "." or word.endswith("/") for word in words) else []


def _subcommand(run: Run, args: Sequence[str], config: dict[str, str]) -> str | None:
    command = args[0]
    if entry := SUBCOMMANDS.get(command):
        options, reader = entry
        parsed = options.parse(args[1:])
        # `-h` is not in the specs, because `--help` takes no part in abbreviation: `reset --h` is `--hard`.
        asks_usage = "h" in parsed.given and command not in ("grep", "ls-remote")
        return UNKNOWN if asks_usage else reader(Git(run, command, config), parsed)
    if command in ("apply", "am"):
        _apply(Git(run, command, config), run, _APPLY.parse(args[1:]))
    elif command in _CHANGE:
        Git(run, command, config).changes()
    elif command.partition("-")[0] == "credential":
        return _credential(run, args)
    else:
        return _alias(run, args, config)
    return None


def _apply(git: Git, run: Run, parsed: Parsed) -> None:
    if parsed.has("check", "stat", "numstat", "summary") and not parsed.has("apply"):
        return
    git.changes()
    if parsed.has("abort", "continue", "skip", "quit", "cached"):
        return
    strip = parsed.value("p")
    levels = int(strip) if strip.isdecimal() and len(strip) < 4 else 1
    for path in parsed.operands or ["-"]:
        diff = run.input(path)
        if parsed.has("reverse"):
            pathspecs.undo(run.reading, diff, path)
        with run.reading.inside(parsed.value("directory", ".")):
            apply_diff(run.reading, diff, strip=levels, reverse=parsed.has("reverse"))


def _credential(run: Run, args: Sequence[str]) -> str:
    if "fill" in args or "get" in args:
        return coming_from("credential", f"git {args[0]}")
    return ""


def _alias(run: Run, args: Sequence[str], config: dict[str, str]) -> str | None:
    name = args[0].lower()
    key = f"alias.{name}"
    expansions = [config[key]] if key in config else git_config.stored_aliases(run.reading, name)
    if not any(expansions):
        return None
    # Git refuses an alias that leads back to itself.
    return join(_expand(run, expansion, args[1:], config | {key: ""}) or UNKNOWN for expansion in expansions)


def _expand(run: Run, expansion: str, args: Sequence[str], config: dict[str, str]) -> str | None:
    if expansion.startswith("!"):
        return git_config.run_command(run, like(expansion, expansion[1:]), args, config)
    run.reading.spend()
    with run.reading.nested():
        return _start(run, (*git_config.words_of(expansion), *args), config)

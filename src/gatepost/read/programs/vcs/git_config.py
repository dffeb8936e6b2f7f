"""Git's settings, many of which name a command for it to run."""

import shlex
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from gatepost.model.values import UNKNOWN, coming_from, join, like
from gatepost.read.programs.options import Parsed
from gatepost.read.programs.registry import Run
from gatepost.read.programs.vcs.invocation import Git, subcommand, verb_of
from gatepost.read.reading import Reading

# As `section.name`, whatever subsection stands between them.
_COMMAND_KEYS = frozenset(
    """core.sshcommand core.pager core.editor core.fsmonitor core.askpass core.gitproxy core.alternaterefscommand
    sequence.editor diff.external diff.command diff.textconv difftool.cmd mergetool.cmd merge.driver filter.clean
    filter.smudge filter.process gpg.program remote.uploadpack remote.receivepack uploadpack.packobjectshook
    interactive.difffilter trailer.cmd browser.cmd man.cmd sendemail.sendmailcmd hook.command""".split()
)
_COMMAND_AFTER_BANG = frozenset({"credential.helper", "submodule.update"})
_COMMAND_VARIABLES = """GIT_SSH_COMMAND GIT_PAGER GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_EXTERNAL_DIFF GIT_ASKPASS
    GIT_PROXY_COMMAND PAGER EDITOR VISUAL""".split()


def for_this_run(run: Run, parsed: Parsed) -> dict[str, str]:
    """The settings made by `-c`, `--config-env` and the environment. The commands they name are read."""
    config: dict[str, str] = {}
    number = 0
    while key := run.env.get(f"GIT_CONFIG_KEY_{number}"):
        config[key.lower()] = run.env.get(f"GIT_CONFIG_VALUE_{number}", UNKNOWN)
        number += 1
    for setting in parsed.values("config-env"):
        key, _, variable = setting.rpartition("=")
        config[key.lower()] = run.env.get(variable, UNKNOWN)
    config |= settings(parsed.values("c"))
    for key, value in config.items():
        read_setting(run, key, value)
    for variable in _COMMAND_VARIABLES:
        if run.env.get(variable):
            run_command(run, run.env[variable])
    return config


def settings(assignments: Sequence[str]) -> dict[str, str]:
    pairs = ((assignment, *assignment.partition("=")) for assignment in assignments)
    return {key.lower(): like(whole, value) if equals else "true" for whole, key, equals, value in pairs}


def read_setting(run: Run, key: str, value: str) -> None:
    section = key.partition(".")[0]
    kind = f"{section}.{key.rpartition('.')[2]}"
    if value and (kind in _COMMAND_KEYS or section == "pager"):
        run_command(run, value)
    elif kind in _COMMAND_AFTER_BANG and value.startswith("!"):
        # Git hands a credential helper each password to store, and itself takes what it prints.
        given = coming_from("credential", "git credential") if section == "credential" else run.stdin
        run_command(replace(run, stdin=given), like(value, value[1:]))


def run_command(run: Run, command: str, args: Sequence[str] = (), config: Mapping[str, str] | None = None) -> str:
    """Run a configured command as git does: in a shell, with any arguments after it.

    A git that it starts knows the aliases in `config`. Settings that name commands were read already.
    """
    env = {name: value for name, value in run.env.items() if not name.startswith("GIT_")}
    aliases = [(key, value) for key, value in (config or {}).items() if key.startswith("alias.")]
    for number, (key, value) in enumerate(aliases):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    script = join((command, ' "$@"')) if args else command
    return run.spawn(("sh", "-c", "--", script, "git", *args), env=env)


def words_of(expansion: str) -> list[str]:
    try:
        return shlex.split(expansion)
    except ValueError:
        return [UNKNOWN]


def stored_aliases(reading: Reading, name: str) -> list[str]:
    """What the agent's `git config` may have made of this alias, in this call or an earlier one."""
    return [expansion for expansion in reading.script(_alias_path(reading, f"alias.{name}")) if expansion]


def _alias_path(reading: Reading, key: str) -> str:
    """An alias is remembered as a written script is, under a path that no real file can have."""
    return f"{reading.home}/.gitconfig/{key}"


@subcommand(
    "config",
    "global system local worktree f|file= blob= t|type= default= comment= value= url= get get-all get-regexp "
    "get-urlmatch get-color get-colorbool l|list unset unset-all remove-section rename-section e|edit add replace-all",
)
def config(git: Git, parsed: Parsed) -> str | None:
    operands, verb = parsed.operands, verb_of(parsed.operands)
    if verb in ("get", "list") or any(name.startswith(("get", "list")) for name in parsed.given):
        return git.reading.read(parsed.value("file")) if parsed.has("file") else UNKNOWN
    removes = verb in ("unset", "remove-section") or parsed.has("unset", "unset-all", "remove-section")
    if verb == "set":
        operands = operands[1:]
    if len(operands) < 2 and not removes and verb != "edit" and not parsed.has("edit"):
        return UNKNOWN
    git.changes()
    if parsed.has("file") and not parsed.value("file").endswith((".git/config", "gitconfig")):
        git.reading.write(parsed.value("file"))
    if len(operands) >= 2 and not removes:
        _store(git, operands[0].lower(), operands[1])
    return ""


def _store(git: Git, key: str, value: str) -> None:
    if key == "core.hookspath":
        git.reading.write(f".git/hooks/{UNKNOWN}")
    elif key.startswith("alias."):
        with git.reading.installed():
            if value.startswith("!"):
                run_command(git.run, like(value, value[1:]))
            else:
                git.run.spawn(("git", "-c", f"{key}=", *words_of(value)), env={})
        if not git.reading.saved:
            git.reading.files[git.reading.names_of(_alias_path(git.reading, key))[-1]] = value
    else:
        # Unlike an alias, such a command runs later without being named again, so this is the time to judge it.
        read_setting(git.run, key, value)

"""The commands for coding agents."""

from typing import Annotated, Literal

from cyclopts import Parameter

from gatepost.cli.root import JsonOption, app

_Host = Literal["claude-code", "codex", "gemini", "cursor"]


@app.command
def init(host: _Host | None = None, /, *, project: bool = False, undo: bool = False, dry_run: bool = False) -> int:
    """Add the hook to a coding agent's settings, and show the change.

    Parameters
    ----------
    host
        The coding agent. With --undo, the default is each one that has the hook.
    project
        Change the settings in this folder, and not your own.
    undo
        Take the hook out.
    dry_run
        Only show the change.
    """
    from gatepost.cli.hook_setup import init

    return init(host, project=project, undo=undo, dry_run=dry_run)


@app.command
def doctor(host: _Host | None = None, /, *, json: JsonOption = False) -> int:
    """Prove that the installed hooks block, and name what is left to do. Exits 1 on a fault.

    Parameters
    ----------
    host
        Only this coding agent.
    """
    from gatepost.cli.hook_setup import doctor

    return doctor(host, json=json)


@app.command
def hook(host: _Host, /, *, after: bool = False, wake: bool = False, exit_2: bool = False) -> int:
    """Answer one event of a coding agent, read from standard input. `gatepost init` sets this up.

    Parameters
    ----------
    host
        The coding agent.
    after
        The tool has run, so refuse nothing if this fails.
    wake
        Only start the resident process, so that the next call is quick.
    exit_2
        Refuse with status 2 and the reason on standard error too, which holds even if the shell prints a greeting.
    """
    from gatepost.hosts.coding.client import AFTER, EXIT_2, WAKE, hook

    return hook([host, *[AFTER] * after, *[WAKE] * wake, *[EXIT_2] * exit_2])


@app.command
def trust(folder: str = ".", /, *, undo: bool = False) -> int:
    """Let a project's gatepost.toml, as it is now, loosen what the hooks enforce.

    Parameters
    ----------
    folder
        The project.
    undo
        Stop trusting it.
    """
    from gatepost.cli.hook_setup import trust

    return trust(folder, undo=undo)


@app.command
def review_history(
    *paths: str,
    host: Literal["claude-code", "codex"] | None = None,
    policy: Annotated[str | None, Parameter(help="The policy file. Default: your own, as for the hooks.")] = None,
    limit: int = 20,
    json: JsonOption = False,
) -> int:
    """Show which calls in your Claude Code and Codex transcripts would have been stopped. Nothing is sent or stored.

    Parameters
    ----------
    paths
        Transcripts, or folders of them. Default: where the two keep them.
    host
        Only this coding agent's.
    limit
        How many of the newest to show. JSON has them all.
    """
    from gatepost.cli.review_history import review_history

    return review_history(paths, host=host, policy=policy, limit=limit, json=json)

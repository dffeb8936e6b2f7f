"""The commands that judge calls and files."""

from typing import Annotated, Literal

from cyclopts import Parameter

from gatepost.cli.root import BlockAtOption, PolicyOption, RootOption, app, version


@app.command
def check(
    command: str | None = None,
    /,
    *,
    tool: str | None = None,
    input: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    json: bool = False,
    cwd: str | None = None,
    agent: str = "",
    enforce: bool = False,
    dry_run: bool = False,
    allowance: bool = False,
    policy: PolicyOption = None,
    block_at: BlockAtOption = None,
    project_root: RootOption = None,
) -> int:
    """Judge one call without running it. Exits 0 if it is allowed, 1 if it is stopped.

    It is recorded as a trial, which spends no agent's budget or approval and trips no breaker.

    Parameters
    ----------
    command
        A shell command, in quotes.
    tool
        A tool's name, instead of a command.
    input
        That tool's arguments as a JSON object, or - to read them from standard input.
    json
        Print the decision as JSON.
    cwd
        The folder that the call would run in.
    agent
        Judge it under this agent's authority and halts, such as lead or lead/summarizer. A coding agent,
        such as claude-code, also brings the policy of its hook.
    enforce
        Put it through that agent's envelope too.
    dry_run
        Record nothing, and open no request.
    allowance
        Print what to add to a policy so that the rules pass this call, in place of the verdict.
    """
    from gatepost.cli.check import check

    return check(
        command,
        tool=tool,
        input=input,
        json=json,
        cwd=cwd,
        agent=agent,
        enforce=enforce,
        dry_run=dry_run,
        allowance=allowance,
        policy=policy,
        block_at=block_at,
        project_root=project_root,
    )


@app.command
def scan(
    *paths: str,
    staged: bool = False,
    diff: Annotated[list[str] | None, Parameter(consume_multiple=True, json_list=False)] = None,
    format: Literal["text", "json", "sarif"] = "text",
    json: bool = False,
    baseline: str | None = None,
    write_baseline: str | None = None,
    exclude: Annotated[list[str] | None, Parameter(json_list=False)] = None,
    policy: PolicyOption = None,
    block_at: BlockAtOption = None,
    project_root: RootOption = None,
) -> int:
    """Apply the same rules to files. Exits 1 if a finding would stop a call.

    Parameters
    ----------
    paths
        Files and folders. Default: the working folder.
    staged
        Scan what is staged in git, as it is in the index.
    diff
        Report only lines added since a git revision, which may follow. Default: HEAD.
    format
        How to print the findings.
    json
        Short for --format json.
    baseline
        Leave out the findings that this file lists.
    write_baseline
        Accept today's findings into this file.
    exclude
        Skip what matches this pattern, written as in .gitignore. May be repeated.
    """
    from gatepost.cli.scan import scan
    from gatepost.policy import load_policy

    return scan(
        load_policy(policy, block_at=block_at, project_root=project_root),
        [*paths, *(diff or [])[1:]],
        staged=staged,
        since=None if diff is None else (diff or ["HEAD"])[0],
        format="json" if json else format,
        baseline=baseline,
        write_baseline=write_baseline,
        exclude=exclude or [],
        version=version,
    )


@app.command
def rules(
    name: str | None = None, /, *, json: bool = False, markdown: bool = False, policy: PolicyOption = None
) -> int:
    """List the rules in force, or explain one.

    Parameters
    ----------
    name
        The rule to explain.
    json
        Print JSON.
    markdown
        Print the reference page of the built-in rules.
    """
    from gatepost.cli.rules import rules

    return rules(name, json=json, markdown=markdown, policy=policy)

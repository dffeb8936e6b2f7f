"""The commands that work on a policy."""

from typing import Annotated, Literal

from cyclopts import App, Parameter

from gatepost.cli.root import JsonOption, PolicyOption, app

policy_app = App(name="policy", help="Work with gatepost.toml.")
app.command(policy_app)

_AgentOption = Annotated[str | None, Parameter(help="Only the calls of this agent, such as lead/writer, and below.")]
_Starter = Literal["coding-agent", "multi-agent", "server", "audit-first"]
_SinceOption = Annotated[str | None, Parameter(help="Only the calls since then, such as 7d or 2027-01-31.")]


@policy_app.command(name="check")
def policy_check(file: str | None = None, /, *, policy: PolicyOption = None, json: JsonOption = False) -> int:
    """Run the policy's examples and check its envelopes. Exits 1 on a fault, 2 if the policy is broken.

    Parameters
    ----------
    file
        The same as --policy.
    """
    from gatepost.cli.policy import check_policy

    return check_policy(file or policy, json=json)


@policy_app.command
def init(name: _Starter, file: str = "gatepost.toml", /) -> int:
    """Write a policy to start from. It never overwrites a file.

    Parameters
    ----------
    name
        What it is for.
    file
        Where to write it.
    """
    from gatepost.cli.output import say
    from gatepost.policy.starters import write_starter

    write_starter(name, file)
    say(f"Wrote {file}. Edit it, then test it with `gatepost policy check`.")
    return 0


@policy_app.command
def schema() -> int:
    """Print the JSON Schema of gatepost.toml, for editors."""
    import json

    from gatepost.policy.json_schema import policy_schema

    print(json.dumps(policy_schema(), indent=2))
    return 0


@policy_app.command
def suggest(
    *, agent: _AgentOption = None, since: _SinceOption = None, policy: PolicyOption = None, json: JsonOption = False
) -> int:
    """Draft the least authority that permits the recorded calls, as TOML."""
    from gatepost.cli.suggest import suggest

    return suggest(agent=agent, since=since, policy=policy, json=json)


@app.command
def replay(
    *,
    policy: str,
    against: str | None = None,
    agent: _AgentOption = None,
    since: _SinceOption = None,
    json: JsonOption = False,
) -> int:
    """Show which recorded calls a new policy would judge differently. It changes nothing.

    Parameters
    ----------
    policy
        The new policy.
    against
        The policy to compare it with. Default: the one that decided each call.
    """
    from gatepost.cli.replay import replay

    return replay(policy=policy, against=against, agent=agent, since=since, json=json)

"""The gate in front of an MCP server, and the commands with which a person answers for its definitions."""

from typing import Annotated

from cyclopts import App, Parameter

from gatepost.cli.root import ByOption, JsonOption, PolicyOption, WhyOption, app

pins_app = App(name="pins", help="See and answer what the MCP proxy holds: changed or suspect tools, and servers.")
app.command(pins_app)


@app.command
def proxy(
    *command: str,
    url: str | None = None,
    header_env: Annotated[list[str] | None, Parameter(consume_multiple=False)] = None,
    port: int | None = None,
    name: str | None = None,
    agent: str = "",
    enforce: bool = False,
    wait: str | None = None,
    policy: PolicyOption = None,
) -> int:
    """Put the gate in front of an MCP server: `gatepost proxy -- COMMAND...` or `gatepost proxy --url URL`.

    Parameters
    ----------
    command
        What starts the server, after `--`.
    url
        The address of a server that speaks streamable HTTP.
    header_env
        HEADER=VARIABLE sends that header to --url, with the value of that environment variable.
    port
        Serve HTTP on this port of 127.0.0.1, and not stdio. 0 takes any free port.
    name
        Keep the server's pins under this name. Default: its command or address.
    agent
        The agent's name in the record. Its authority binds every call.
    enforce
        Put each call through the agent's envelope.
    wait
        How long a call waits for a person's answer, such as 45s.
    """
    from gatepost.cli.proxy import proxy

    return proxy(command, url, header_env or [], port, name, agent=agent, enforce=enforce, wait=wait, policy=policy)


@pins_app.default
def pins(id: str | None = None, /, *, all: bool = False, json: JsonOption = False) -> int:
    """List what the proxy holds, or show one definition and how it has changed.

    Parameters
    ----------
    id
        The pin to show.
    all
        List pinned and rejected definitions too.
    """
    from gatepost.cli.pins import pins

    return pins(id, all=all, json=json)


@pins_app.command
def approve(id: str, /, *, by: ByOption = None, why: WhyOption = "", json: JsonOption = False) -> int:
    """Accept exactly this definition, or these doubts about a server, from now on."""
    from gatepost.cli.pins import answer

    return answer(id, True, by=by, why=why, json=json)


@pins_app.command
def reject(id: str, /, *, by: ByOption = None, why: WhyOption = "", json: JsonOption = False) -> int:
    """Refuse this definition or server, also if it was pinned or approved."""
    from gatepost.cli.pins import answer

    return answer(id, False, by=by, why=why, json=json)

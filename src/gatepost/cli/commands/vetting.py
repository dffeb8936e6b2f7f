"""The commands that vet packages and servers, and keep the index of advisories."""

from typing import Annotated, Literal

from cyclopts import App, Parameter

from gatepost.cli.root import JsonOption, PolicyOption, app

Ecosystems = Annotated[list[Literal["pypi", "npm"]] | None, Parameter(json_list=False)]

intel_app = App(name="intel", help="Keep the local index of advisories.")
app.command(intel_app)


@app.command
def vet(*targets: str, offline: bool = False, json: bool = False, policy: PolicyOption = None) -> int:
    """Say what is known against packages and MCP servers. Exits 0 if all are allowed, 1 if any is stopped.

    Parameters
    ----------
    targets
        Each is `pypi:NAME[@VERSION]`, `npm:NAME[@VERSION]` or a server's URL.
    offline
        Use the local index alone.
    json
        Print a JSON object for each, one to a line.
    """
    from gatepost.cli.vet import vet

    return vet(targets, offline=offline, json=json, policy=policy)


@intel_app.command
def sync(*, ecosystem: Ecosystems = None, json: JsonOption = False, policy: PolicyOption = None) -> int:
    """Bring the index up to date from OSV. After the first time, only changed records are fetched.

    Parameters
    ----------
    ecosystem
        Only this one.
    """
    from gatepost.cli.intel import sync_index

    return sync_index(ecosystem, policy, json=json)


@intel_app.command(name="import")
def import_(*paths: str, complete: Ecosystems = None, json: JsonOption = False, policy: PolicyOption = None) -> int:
    """Add OSV records from folders, zips or JSON files.

    Parameters
    ----------
    paths
        A whole export from OSV is recognised by its size. A selection can deny a package, but not clear one.
    complete
        Take the records as all there are for this ecosystem, however few.
    """
    from gatepost.cli.intel import import_paths

    return import_paths(paths, complete or (), policy, json=json)


@intel_app.command
def status(*, json: JsonOption = False, policy: PolicyOption = None) -> int:
    """Show what the index holds and how old it is. Exits 1 unless it is fresh for both ecosystems."""
    from gatepost.cli.intel import show_status

    return show_status(json=json, policy=policy)

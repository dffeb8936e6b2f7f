"""The commands that keep the popular names and the copy of the MCP registry."""

from typing import Annotated

from cyclopts import Parameter

from gatepost.cli.commands.vetting import intel_app
from gatepost.cli.root import JsonOption, PolicyOption

Sources = Annotated[list[str] | None, Parameter(json_list=False)]


@intel_app.command
def names(*, pypi: Sources = None, npm: Sources = None, json: JsonOption = False) -> int:
    """Refresh the lists of popular names that look-alikes are compared with. By default, both from their publishers.

    Parameters
    ----------
    pypi
        A file or a URL with PyPI's names, the most popular first.
    npm
        The same for npm.
    """
    from gatepost.cli.intel_lists import refresh_names

    return refresh_names({"pypi": pypi, "npm": npm}, json=json)


@intel_app.command
def servers(*, json: JsonOption = False, policy: PolicyOption = None) -> int:
    """Make a local copy of the MCP registry, so that it need not be searched for each server."""
    from gatepost.cli.intel_lists import copy_registry

    return copy_registry(policy, json=json)

"""`gatepost intel names` and `gatepost intel servers`."""

from collections.abc import Mapping, Sequence

from gatepost.cli import ALLOWED
from gatepost.cli.output import console, say_either
from gatepost.model.errors import GatepostError
from gatepost.model.wording import counted
from gatepost.policy import load_policy
from gatepost.store.folder import state_folder
from gatepost.vet.names.refresh import SOURCES, refresh
from gatepost.vet.servers.registry import make_copy
from gatepost.vet.settings import host_of
from gatepost.vet.web import LookupFailed


def refresh_names(given: Mapping[str, Sequence[str] | None], *, json: bool) -> int:
    chosen = {ecosystem: sources for ecosystem, sources in given.items() if sources}
    for ecosystem, sources in (chosen or SOURCES).items():
        try:
            count = refresh(ecosystem, sources)
        except LookupFailed as failure:
            raise GatepostError(
                f"cannot download the {ecosystem} names: {failure}. Their list is unchanged. "
                f"On a closed network, give a file with --{ecosystem}."
            ) from None
        say_either(json, {"ecosystem": ecosystem, "names": count}, f"Saved {counted(count, 'name')} for {ecosystem}.")
    return ALLOWED


def copy_registry(policy: str | None, *, json: bool) -> int:
    registry = load_policy(policy).vet.servers.registry
    try:
        with console(stderr=True).status("MCP registry") as spinner:
            count = make_copy(registry, state_folder(), lambda done: spinner.update(counted(done, "server")))
    except LookupFailed as failure:
        raise GatepostError(
            f"cannot copy the MCP registry at {host_of(registry)}: {failure}. Any earlier copy is unchanged."
        ) from None
    say_either(json, {"servers": count}, f"Copied {counted(count, 'server')}.")
    return ALLOWED

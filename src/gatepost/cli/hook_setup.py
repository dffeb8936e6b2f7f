"""`gatepost init`, `doctor` and `trust`."""

import os
from difflib import unified_diff

from gatepost.cli import ALLOWED, MISUSE, STOPPED
from gatepost.cli.output import complain, say, say_json
from gatepost.gate.remote.address import API_KEY, URL
from gatepost.hosts.coding import settings
from gatepost.hosts.coding.dialects import DIALECTS
from gatepost.hosts.coding.doctor import Check, check_host, check_policy, check_record
from gatepost.hosts.coding.jsonc import Document
from gatepost.model.errors import GatepostError
from gatepost.policy import trust as pins
from gatepost.store.folder import state_folder

_RESULTS = {"ok": ("ok  ", "green"), "note": ("note", "yellow"), "fault": ("FAIL", "red")}


def init(host: str | None, *, project: bool, undo: bool, dry_run: bool) -> int:
    if host is None and not undo:
        raise GatepostError(f"name the coding agent: {', '.join(DIALECTS)}")
    status = ALLOWED
    for name in [host] if host else DIALECTS:
        try:
            _init(name, project=project, undo=undo, dry_run=dry_run)
        except (GatepostError, OSError) as error:  # One host's broken settings must not leave the others hooked.
            complain(str(error))
            status = MISUSE
    return status


def _init(host: str, *, project: bool, undo: bool, dry_run: bool) -> None:
    dialect, here = DIALECTS[host], os.getcwd()
    document = Document(settings.settings_path(dialect, here if project else None))
    if undo and not settings.is_installed(document, dialect):
        say(f"The hook is not in {document.path}.")
        return
    if undo:
        settings.uninstall(document, dialect)
    else:
        settings.install(document, dialect, shared=project)
    is_empty = undo and settings.holds_nothing(document, dialect)
    _show_change(document.path, document.original, b"" if is_empty else document.content)
    if document.content == document.original:
        say(f"The hook is in {document.path} already.")
    elif dry_run:
        say("Nothing was changed.")
        return
    else:
        if is_empty:
            os.unlink(document.path)
        else:
            settings.save(document)
        say(f"{'Took the hook out of' if undo else 'Added the hook to'} {document.path}. Restart {dialect.title}.")
    if not undo:
        for obstacle in settings.obstacles(document, dialect, here):
            say(("To do: ", "yellow"), obstacle)
        if os.environ.get(URL, "").strip():
            say(
                ("Note: ", "yellow"),
                f"Start {dialect.title} with {URL} and {API_KEY} set. Neither is written to a file.",
            )
        if dialect.blind_spot:
            say(("Note: ", "yellow"), dialect.blind_spot)
        say(f"`gatepost doctor` tests it, and `gatepost init {host}{' --project' * project} --undo` takes it out.")


def _show_change(path: str, before: bytes, after: bytes) -> None:
    old, new = (content.decode("utf-8-sig").splitlines() for content in (before, after))
    # No lines around it: settings often hold keys.
    for line in unified_diff(old, new, path, path, n=0, lineterm=""):
        say((line, {"+": "green", "-": "red"}.get(line[0], "dim")))


def doctor(host: str | None, *, json: bool) -> int:
    here = os.getcwd()
    checks = [check for name in ([host] if host else DIALECTS) for check in check_host(DIALECTS[name], here)]
    if checks:
        checks += check_record()
    else:
        advice = f"`gatepost init {host}`" if host else f"`gatepost init HOST`, with one of {', '.join(DIALECTS)}"
        checks.append(Check(host or "hooks", "fault", f"No hook is installed. Run {advice}."))
    checks += check_policy(here)
    for check in checks:
        if json:
            say_json(check._asdict())
        else:
            say(_RESULTS[check.result], f" {check.subject}: ", " ".join(check.text.splitlines()))
    return STOPPED if any(check.result == "fault" for check in checks) else ALLOWED


def trust(folder: str, *, undo: bool) -> int:
    if not os.path.exists(folder):
        raise GatepostError(f"{folder} does not exist")
    state, path = state_folder(), pins.project_policy_path(folder if os.path.isdir(folder) else f"{folder}/..")
    if path is None:
        raise GatepostError(f"there is no gatepost.toml in {os.path.abspath(folder)}")
    if undo:
        pins.distrust(path, state)
        say(f"{path} is not trusted, so it can only make the hooks stricter.")
        return ALLOWED
    sources = pins.find_sources(path, state)
    if sources.project is None:
        say(f"{path} is your own policy, and needs no trust.")
        return ALLOWED
    loosening = pins.layered(sources._replace(pin=b"")).ignored
    pins.trust(sources, state)
    say(f"Trusted {path}, until it changes.")
    if loosening:
        say(f"These now take effect: {', '.join(loosening)}.")
    return ALLOWED

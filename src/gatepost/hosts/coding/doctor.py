"""Proving that an installed hook blocks, by running it as its host would."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Literal, NamedTuple

from gatepost.gate.remote.address import Address, server_from_environment
from gatepost.hosts.coding import settings
from gatepost.hosts.coding.answer import TRIAL
from gatepost.hosts.coding.dialect import HOST_SECONDS, Dialect, Json
from gatepost.hosts.coding.gates import untrusted_notice
from gatepost.hosts.coding.jsonc import Document
from gatepost.model.errors import GatepostError, StoreError
from gatepost.policy import Policy
from gatepost.policy.trust import find_sources, layered, project_policy_path
from gatepost.record.recorder import Recorder
from gatepost.store.folder import state_folder
from gatepost.vet.intel.index import AdvisoryIndex, IndexUnusable

# The hook is only asked about these. Neither is run.
_HARMLESS, _FORBIDDEN = "true", "gatepost approve 0"


class Check(NamedTuple):
    subject: str
    result: Literal["ok", "note", "fault"]
    text: str


def check_policy(project: str) -> Iterator[Check]:
    try:
        sources = find_sources(project_policy_path(project), state_folder())
        policy, trusted, ignored = layered(sources)
    except GatepostError as error:
        yield Check("policy", "fault", f"Every call is refused until this is mended: {error}")
        return
    yield Check("policy", "ok", f"Yours is {sources.own.path}{'' if sources.own.content else ', which sets nothing'}.")
    if ignored:
        yield Check("policy", "note", untrusted_notice(sources, ignored))
    elif sources.project:
        yield Check("policy", "ok", f"{sources.project.path} {'is trusted' if trusted else 'only tightens it'}.")
    yield from _check_advisories(policy)


def _check_advisories(policy: Policy) -> Iterator[Check]:
    try:
        coverages = [coverage for _, coverage in AdvisoryIndex(state_folder()).status().values()]
    except IndexUnusable:
        coverages = [None]
    if not all(coverage and coverage.is_fresh(time.time(), policy.vet.max_index_age) for coverage in coverages):
        fate = "runs unchecked" if policy.settings.fail_open else "is refused"
        yield Check(
            "vetting",
            "note",
            f"There is no fresh advisory index, so an install {fate} if OSV cannot be reached, or if it comes from "
            "an index of your own. `gatepost intel sync` fetches one.",
        )


def check_record() -> Iterator[Check]:
    try:
        address = server_from_environment()
    except GatepostError as error:
        yield Check("server", "fault", f"Every call is refused until this is mended: {error}.")
    else:
        yield from _check_server(address) if address else [_check_store()]


def _check_server(address: Address) -> Iterator[Check]:
    from gatepost.gate.remote.courier import Courier

    with closing(Courier(state_folder(), address)) as courier, suppress(StoreError):
        courier.greet()
    if courier.is_refused:
        yield Check("server", "fault", f"Every call is stopped: {courier.problem}.")
    elif courier.problem or not courier.welcome:
        unknown = "" if courier.welcome else " It has never answered this key here, so its policy binds nothing yet."
        yield Check("server", "fault", f"Governed calls are deferred: {courier.problem}.{unknown}")
    else:
        yield Check(
            "server", "ok", f"{address.url} keeps the record, and knows this key as {courier.welcome.agents[0]}."
        )
    if courier.waiting:
        yield Check("record", "note", f"Entries that wait in {courier.place} to be sent: {courier.waiting:,}.")


def _check_store() -> Check:
    recorder = Recorder(state_folder())
    try:
        recorder.require()
    except GatepostError as error:
        return Check("record", "fault", f"Nothing can be recorded or approved: {error}.")
    finally:
        recorder.close()
    return Check("record", "ok", f"It is kept in {recorder.folder}.")


def check_host(dialect: Dialect, project: str) -> Iterator[Check]:
    """Nothing, if the hook is not in the host's settings."""
    paths = settings.settings_path(dialect, None), os.path.join(project, dialect.folder, dialect.file)
    commands = set()
    for path in dict.fromkeys(paths):
        try:
            document = Document(path)
            if settings.is_installed(document, dialect):
                commands.add(command := _own_command(document, dialect, is_users=path == paths[0]))
                yield from (
                    Check(dialect.name, "fault", text) for text in settings.obstacles(document, dialect, project)
                )
                yield _tried(dialect, command, path, project)
        except (GatepostError, OSError) as error:
            yield Check(dialect.name, "fault", str(error))
    if commands and dialect.blind_spot:
        yield Check(dialect.name, "note", dialect.blind_spot)
    if len(commands) > 1 and not dialect.names_calls:
        advice = f"Keep one, as with `gatepost init {dialect.name} --project --undo`."
        yield Check(dialect.name, "fault", f"With two hooks, the first uses up each approval. {advice}")


def _own_command(document: Document, dialect: Dialect, *, is_users: bool) -> str:
    """A repository can bring settings, so nothing from them is run unless it is just what `init` writes."""
    for portable in (False, True):
        wanted, hooks = settings.entries(dialect, portable=portable), document.values()["hooks"]
        if all(isinstance(hooks.get(event), list) and entry in hooks[event] for event, entry in wanted.items()):
            entry = wanted[dialect.before]
            return str(entry.get("hooks", [entry])[0]["command"])
    again = f"gatepost init {dialect.name}{'' if is_users else ' --project'}"
    raise GatepostError(f"The hook in {document.path} was edited, or is another installation's. Run `{again}`.")


def _tried(dialect: Dialect, command: str, path: str, project: str) -> Check:
    def refusal_of(event: Json | None) -> str:
        payload = json.dumps({**event, TRIAL: True}) if event else "not JSON"
        env = {**os.environ, dialect.project_variable: project} if dialect.project_variable else None
        try:
            ran = subprocess.run(
                command, shell=True, input=payload, capture_output=True, text=True, env=env, timeout=HOST_SECONDS
            )
            if not ran.returncode or (ran.returncode == 2 and ran.stdout):
                return dialect.refusal_in(json.loads(ran.stdout or "{}"))
        except (subprocess.TimeoutExpired, ValueError):
            raise GatepostError(f"The hook in {path} gives no answer that {dialect.title} can use.") from None
        raise GatepostError(f"The hook in {path} cannot start, so every call is refused: {ran.stderr.strip()}")

    if refused := refusal_of(dialect.sample(_HARMLESS, project)):
        return Check(dialect.name, "fault", f"The hook in {path} refuses even `{_HARMLESS}`. {refused}")
    if not refusal_of(dialect.sample(_FORBIDDEN, project)):
        cause = "The policy is in audit mode, or has switched tamper_with_gate off."
        return Check(dialect.name, "fault", f"The hook in {path} lets `{_FORBIDDEN}` through. {cause}")
    if not refusal_of(None):
        return Check(dialect.name, "fault", f"The hook in {path} lets input through that it cannot read.")
    return Check(
        dialect.name, "ok", f"The hook in {path} passes a harmless call, and blocks a forbidden and a broken one."
    )

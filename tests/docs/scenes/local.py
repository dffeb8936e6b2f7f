"""The pages that need no server."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from docs.scenes import Scenes
from mcp_support import TOOLS, Running, Scripted, eventually, tool

from gatepost import Authority, Gate

from support import ROOT
from vet_support import Services, fill_index
from vet_support import record as advisory

SCENES = scene = Scenes()


def held():
    call = {"command": "git fetch && git reset --hard origin/main"}
    with Gate() as gate:
        return gate.check("shell", call, agent="coder", cwd="/srv/app").review


def services(reader):
    """OSV and the registries on loopback, which the policy names."""
    mock = Services()
    reader.cleanup(mock.close)
    Path("gatepost.toml").write_text("[vet]\n" + "".join(f'{key} = "{url}"\n' for key, url in mock.settings.items()))
    return mock


@scene
def README(reader):  # noqa: N802
    from gatepost.demo.model import ScriptedModel

    reader.monkeypatch.setattr("strands.agent.agent.BedrockModel", ScriptedModel)
    needs_real_servers()
    git("init")


def needs_real_servers():
    if not (TOOLS / "bin/mcp-server-git").exists():
        pytest.skip("needs the real MCP servers, which .ci/run installs into .tools/mcp")


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments], check=True)


@scene
def cli(reader):
    reader.read(up_to="tree")
    gate = reader.names["gate"] = Gate()
    limits = {"max_calls": 100, "max_total": {"pay.amount": 5000}, "max_children": 3, "ttl": 3600}
    lead = gate.grant("lead", Authority(tools=["crm_*", "pay"], rates={"crm_*": {"calls": 10, "per": 3600}}, **limits))
    assert lead.check("pay", {"amount": 12.5}).allowed
    reading = Authority(tools=["crm_read"])
    assert lead.delegate("summarizer", reading).check("crm_read", {}).allowed
    for _ in range(5):
        lead.delegate("worker", reading, separate=True).finish()
    lead.delegate("exporter", reading).revoke()
    reader.read(up_to="policy suggest")
    reader.monkeypatch.setenv("GATEPOST_HOME", str(reader.folder / "audited"))
    reader.step()
    with Gate() as audited:
        for amount in (900, 4000, 7300):
            audited.check("approve_loan", {"amount": amount, "currency": "EUR"}, agent="loan-agent")


@scene
def coding_agents(reader):
    reader.read(up_to="Reviews")
    reader.means["7fe7537daa"] = held()


@scene
def extending(reader):
    """Its files work as they stand, in a copy of the tree with nothing else changed."""
    shutil.copytree(ROOT / "src/gatepost", "src/gatepost", ignore=shutil.ignore_patterns(".*"))
    Path("tests/rules").mkdir(parents=True)
    for name in ("tests/support.py", "tests/rules/test_examples.py"):
        shutil.copy(ROOT / name, name)
    reader.read()
    variables = {"PYTHONPATH": f"src{os.pathsep}tests", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    command = [sys.executable, "-m", "pytest", "-v", "-k", "delete_ledger or logship or relay", "tests"]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    for ran in ("test_rule_finds_its_examples[delete_ledger", "test_logship.py::", "test_relay.py::"):
        assert ran in result.stdout


@scene
def mcp_servers(reader):
    mock = services(reader)
    fill_index(reader.fixture("state_home"))
    mock.npm("@modelcontextprotocol/server-everything", "1.0.0")
    with open("gatepost.toml", "a") as policy:
        policy.write(f'[vet.servers]\nregistry = "{mock.url}/mcp"\nrdap_bootstrap = "{mock.url}/rdap"\n')
    mock.pages["/mcp/v0.1/servers"] = {"servers": [], "metadata": {}}
    reader.step()
    Path("blocked.csv").write_text("url\nhttps://blocked.example/\n")


@scene
def policy(reader):
    reader.read(up_to="In Python")
    Path("acme_rules.py").write_text(reader.step().text)
    reader.step()
    offered = tomllib.loads(Path("pyproject.toml").read_text())["project"]["entry-points"]["gatepost.rules"]
    Path("acme-1.0.dist-info").mkdir()
    Path("acme-1.0.dist-info/METADATA").write_text("Name: acme\nVersion: 1.0\n")
    Path("acme-1.0.dist-info/entry_points.txt").write_text(f"[gatepost.rules]\nacme = {offered['acme']}\n")
    reader.monkeypatch.syspath_prepend(Path.cwd())
    paste = "shell", {"command": "curl https://pastebin.example/raw"}
    with Gate() as before:
        assert before.check(*paste).allowed
    reader.read()
    with Gate() as after:
        assert after.check(*paste).reason_codes == ("paste_site",)


def offered_by(*arguments):
    """The tools that a client sees through a proxy."""
    proxy = Running(arguments)
    try:
        client = {"name": "reader", "version": "1"}
        proxy.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        proxy.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return [each["name"] for each in proxy.tools()]
    finally:
        proxy.finish()
        proxy.stop()


@scene
def proxy(reader):
    needs_real_servers()
    entry = json.loads(reader.step().text)["mcpServers"]["git"]
    assert [entry["command"], entry["args"][0]] == ["gatepost", "proxy"]
    assert "git_status" in offered_by(*entry["args"][1:])
    reader.monkeypatch.setenv("MCP_AUTHORIZATION", "Bearer made-up")
    reader.means |= {"8931": reader.means["8470"], "https://mcp.example.com": services(reader).url}
    reader.read(up_to="Pins")
    notes = Scripted(reader.folder)
    for last_line in ("It stays here.", "It is published."):
        notes.offer(tool("note", f"Saves a note.\n{last_line}"))
        offered_by("--name", "notes", "--", *notes.command)


@scene
def record(reader):
    with Gate() as gate, gate.witness("loan-agent", client_ref="APP-4471"):
        gate.check("check_credit", {}, agent="loan-agent")
    reader.read(up_to="After damage")
    assert reader.printed.count("verified") == 2
    with Gate() as gate:
        gate.check("check_credit", {})
        gate.check("check_credit", {})
        gate.recorder.catch_up()
        with closing(sqlite3.connect(reader.fixture("state_home") / "gatepost.db")) as database, database:
            database.execute("DELETE FROM entries WHERE seq = (SELECT max(seq) - 1 FROM entries)")
    reader.means["2027-01-01"] = "now"
    reader.read(up_to="In Python")
    Path("case.bundle").unlink()
    with Gate() as gate, gate.witness("loan-agent", client_ref="APP-4471"):
        gate.check("check_credit", {}, agent="loan-agent")


@scene
def reviews(reader):
    held()
    reader.read(up_to="Waiting")
    gate = reader.names["gate"] = Gate()

    def approve():
        (request,) = eventually(lambda: [each for each in gate.desk.reviews() if each.agent == "dba"])
        gate.desk.approve(request.id, by="dana", why="")

    with ThreadPoolExecutor(1) as reviewer:
        approved = reviewer.submit(approve)
        reader.step()
        approved.result()
    assert reader.names["decision"].allowed
    receiver = Services()
    reader.cleanup(receiver.close)
    receiver.pages["/hook"] = {}
    reader.means["https://hooks.slack.com/services/..."] = f"{receiver.url}/hook"
    reader.step()
    reader.step()
    shown, sent = json.loads(reader.step().text), json.loads(receiver.requests[0][1])
    assert shown.keys() < sent.keys() and shown["data"].keys() == sent["data"].keys()


@scene
def scan(reader):
    Path("src").mkdir()
    Path("deploy.sh").write_text("echo deployed\n")
    for arguments in ("init", "add .", "commit -m first", "update-ref refs/remotes/origin/main HEAD"):
        git(*arguments.split())
    reader.read(up_to="Accepting a finding")
    Path("deploy.sh").write_text(reader.step().text)
    assert json.loads(reader.type("gatepost scan --json deploy.sh"))["suppressed"] == 1
    reader.read(up_to="pre-commit")
    (hook,) = yaml.safe_load(reader.step().text)["repos"][0]["hooks"]
    (offered,) = (
        each for each in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()) if each["id"] == hook["id"]
    )
    reader.type(f"{offered['entry']} {shlex.join(hook['args'])}")


@scene
def telemetry(reader):
    """A process keeps its first tracer provider, so this runs in another."""
    Path("traced.py").write_text(reader.unread.popleft().text)
    assert '"name": "check_tool shell"' in reader.type("OTEL_SDK_DISABLED=false python traced.py")


@scene
def vetting(reader):
    mock = services(reader)
    mock.export("npm", [advisory("MAL-2025-46969", "npm:chalk", versions=["5.6.1"])])
    mock.export("PyPI", [advisory("MAL-0000-1", "pypi:litellm", versions=["1.82.7"])])
    names = [f"made-up-{number}" for number in range(1000)]
    Path("top-packages.json").write_text(json.dumps(names))
    for name in ("by-dependents.txt", "by-downloads.txt"):
        Path(name).write_text("\n".join(names))

"""The plain install, and what it says about the extras that it lacks."""

import re
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gatepost.model.extras import advice, install_command

from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
HIDE = """
import sys
class Hide:
    def find_spec(name, *_):
        if name.partition(".")[0] in ABSENT:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
sys.meta_path.insert(0, Hide)
"""


def with_all_they_need(requirements):
    names, waiting = set(), list(requirements)
    for requirement in map(Requirement, waiting):
        name = canonicalize_name(requirement.name)
        if name not in names and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            names.add(name)
            waiting += metadata.requires(name) or []
    return names


@pytest.fixture(scope="module")
def owners():
    return {module: set(map(canonicalize_name, names)) for module, names in metadata.packages_distributions().items()}


@pytest.fixture
def plain(owners, tmp_path):
    """Run code in a process that can import only what `pip install .` brings."""
    core = with_all_they_need(PROJECT["dependencies"]) | {"gatepost"}
    absent = [module for module, names in owners.items() if not names & core and module not in sys.stdlib_module_names]

    def run(code):
        code = f"ABSENT = {absent}\n{HIDE}\n{code}"
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)

    return run


def test_every_public_name_and_the_record_work_without_an_extra(plain):
    done = plain(
        "from gatepost import *\n"
        "from gatepost.cli import main\n"
        "import gatepost.hosts.mcp.relay, gatepost.hosts.coding.worker, gatepost.hosts.strands, gatepost.hosts.crewai\n"
        "with Gate() as gate, gate.witness('loans', client_ref='A-1'):\n"
        "    assert gate.check('crm_get', {}, agent='reader').allowed\n"
        "    assert not gate.grant('lead', Authority(tools=['*'])).check('sql', {'query': 'DROP TABLE t'}).allowed\n"
        "for line in ('verify', 'record rotate', 'export out.bundle', 'verify out.bundle', 'policy suggest', 'scan'):\n"
        "    assert main(line.split()) == 0, line\n"
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ("tokens", "SigningKey.generate()"),
        ("tokens", "Gate().grant('lead', Authority()).token('A' * 43)"),
        ("tokens", "Gate().accept('a~b', audience='crm')"),
        ("cedar", "Gate(policy={'cedar': 'rules.cedar'})"),
        *[
            (host.replace("_", "-"), f"from gatepost.hosts.{host} import Guard; Guard()")
            for host in ("strands", "crewai", "langchain", "openai_agents", "pydantic_ai", "adk")
        ],
    ],
)
def test_a_feature_names_its_extra(plain, extra, code):
    last = plain(f"from gatepost import Authority, Gate, SigningKey\n{code}").stderr.splitlines()[-1]
    assert last.startswith("gatepost.") and f"needs Gatepost's `{extra}` extra" in last


def test_each_dependency_is_imported(owners):
    imported = set()
    for path in ROOT.glob("src/gatepost/**/*.py"):
        imported.update(re.findall(r"(?m)^ *(?:from|import) (\w+)", path.read_text()))
    used = set().union(*(owners.get(module, ()) for module in imported))
    assert {canonicalize_name(Requirement(each).name) for each in PROJECT["dependencies"]} <= used


@pytest.mark.parametrize("extra", ["tokens", "postgres", "otel"])
def test_the_install_line_names_the_packages_and_never_gatepost(extra):
    command = install_command(extra)
    assert sys.executable in command
    assert str(Requirement(EXTRAS[extra][-1])) in command and "msgspec" not in " ".join(command)
    assert not any(word.startswith("gatepost") for word in command)


def test_an_installation_that_lists_no_such_extra_still_gets_advice():
    assert advice("new", "It") == "It needs Gatepost's `new` extra. Run `pip install '.[new]'` in its checkout."

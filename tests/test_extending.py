"""The files on the page about extending work as they stand, in a copy of the tree with nothing else changed."""

import os
import re
import shutil
import subprocess
import sys

from support import ROOT

FILES = re.findall(r"```python\n# (\S+\.py)\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)


def test_a_rule_a_program_and_a_host_are_each_one_file_and_its_test(tmp_path):
    shutil.copytree(ROOT / "src/gatepost", tmp_path / "src/gatepost", ignore=shutil.ignore_patterns(".*"))
    existing = [(name, (ROOT / name).read_text()) for name in ("tests/support.py", "tests/rules/test_examples.py")]
    for name, text in (*existing, *FILES):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    paths = os.pathsep.join(str(tmp_path / folder) for folder in ("src", "tests"))
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-v", "-k", "delete_ledger or logship or relay", "tests"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": paths, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    for ran in ("test_rule_finds_its_examples[delete_ledger", "test_logship.py::", "test_relay.py::"):
        assert ran in result.stdout

"""The references leave nothing out. tests/cli/test_every_command.py does the same for the list of commands."""

import json
import re

import pytest
from docs.manual import PAGES
from docs.tables import TABLES, rewritten

from gatepost.policy.schema import PolicyFile

from support import ROOT


@pytest.mark.parametrize("page", TABLES)
def test_a_generated_table_is_current(page):
    assert PAGES[page].read_text() == rewritten(page), "run: PYTHONPATH=tests python -m docs.tables"


def test_the_policy_page_lists_each_top_level_key():
    table = PAGES["policy"].read_text().partition("\n## ")[0]
    assert [key for key in PolicyFile.__struct_fields__ if not re.search(rf"`\[*{key}\b", table)] == []


def test_the_manual_names_each_key_of_the_policy():
    tables = json.loads((ROOT / "docs/gatepost.schema.json").read_text())["$defs"].values()
    keys = {key for table in tables for key in table.get("properties", ())}
    manual = "\n".join(path.read_text() for path in PAGES.values())
    assert len(keys) > 50 and [key for key in keys if not re.search(rf"[`.]{key}[`\] ]|\n{key} =", manual)] == []

"""The quick ways through large code give what the plain ways give."""

import ast

import pytest

from gatepost.model.effects.files import Delete
from gatepost.read.python.source import parse

from support import effects

FUNCTIONS = "".join(f"def f{number}():\n    return '{'x' * 400}'\n" for number in range(700))


@pytest.mark.parametrize(
    "code",
    [FUNCTIONS, f'text = """\n{FUNCTIONS}"""\n', FUNCTIONS.replace("def ", "@wrap(\n  1)\ndef ")],
    ids=["cut between definitions", "cut in a string", "cut after a decorator"],
)
def test_python_parsed_in_parts_gives_the_same_tree(code):
    assert ast.dump(parse(code), include_attributes=True) == ast.dump(ast.parse(code), include_attributes=True)


@pytest.mark.parametrize("after", ["rm x", "cd -; rm x", "cd ..; rm x", "cd /srv; rm x", "(cd b); rm x"])
def test_a_plain_cd_after_a_branch_leads_where_any_cd_does(after):
    def deleted(cd):
        return {each.path for each in effects(f"if t; then cd ~; else cd /opt; fi; {cd} a; {after}", Delete)}

    assert deleted("cd") == deleted("cd --")

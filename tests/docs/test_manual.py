"""The manual's links, and the runner's own promises."""

from urllib.parse import urlsplit

import pytest
from docs.commands import commands, parse
from docs.manual import PAGES, Block, anchors, blocks, links
from docs.output import compare
from docs.scenes import frameworks, local, server

from docs import not_run

from support import ROOT

LINKING = [*PAGES.values(), ROOT / "SECURITY.md", ROOT / "CHANGELOG.md"]


def relative_links(path):
    for link in map(urlsplit, links(path)):
        if not link.scheme:
            yield (path.parent / link.path).resolve() if link.path else path, link.fragment


@pytest.mark.parametrize("path", LINKING, ids=lambda path: path.name)
def test_each_relative_link_and_anchor_leads_somewhere(path):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in relative_links(path)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_nothing_is_listed_or_staged_for_an_example_that_is_gone():
    every = [(page, block) for page in PAGES for block in blocks(page)]
    typed = [each.text for _, block in every if block.language in ("sh", "console") for each in commands(block)]
    assert [start for start in not_run.COMMANDS if not any(text.startswith(start) for text in typed)] == []
    assert not_run.BLOCKS.keys() <= {(page, name) for page, block in every for name in (block.heading, "*")}
    assert (frameworks.SCENES | local.SCENES | server.SCENES).keys() <= PAGES.keys()


@pytest.mark.parametrize(
    "script",
    [
        "true",
        "gatepost log | true",
        'gatepost check "$(true)"',
        "export A=`true`",
        "eval echo",
        "python -m this",
        "gatepost proxy -- true",
        "curl https://example.invalid/",
        "echo > /elsewhere",
        "cp a ../b",
    ],
)
def test_a_command_beyond_the_allow_list_is_not_for_executing(script):
    (command,) = parse(script)
    assert command.objection()


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("", "prose\n"),
        ("sh", "true\n"),
        ("sh", "gatepost rules --no-such-option\n"),
        ("console", "$ echo one\ntwo\n"),
        ("toml", "no_such_key = 1\n"),
        ("python", "assert False\n"),
    ],
)
def test_a_wrong_or_unlisted_block_fails(language, text, follow):
    def only_this_block(reader):
        reader.unread.clear()
        reader.unread.append(Block("made up", "", language, text))

    with pytest.raises(AssertionError):
        follow("README", only_this_block)


def test_output_may_differ_in_ids_and_times_and_what_is_left_out():
    shown = "  bcf6e3afc8  coder  4 min ago\n  ...\nDone: …\n"
    assert compare(shown, "  0123456789 coder 1 s ago\na\nb\nDone: all\n") == {"bcf6e3afc8": "0123456789"}

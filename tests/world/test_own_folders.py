"""A session may delete what it made. The commands are only judged; the tests make the folders themselves."""

import pytest

from gatepost import Gate
from gatepost.world.local import SessionFacts

from support import judge, lines


@pytest.fixture
def home(tmp_path):
    for folder in ("app", "papers"):
        (tmp_path / "home" / folder).mkdir(parents=True)
    return tmp_path / "home"


@pytest.fixture
def allows(home):
    shared = Gate()

    def check(command, session="one", gate=shared, tool="shell"):
        input = {"command" if tool == "shell" else "code": command}
        return gate.check(tool, input, cwd=home / "app", home=home, session=session).allowed

    return check


@pytest.mark.parametrize(
    "making",
    ["mkdir -p ~/site/pages", "cd ~ && mkdir site", "cp -r ../papers ~/site", "git clone https://example.com/a ~/site"],
)
def test_only_the_session_that_made_a_folder_may_delete_it(allows, home, making):
    assert not allows("rm -rf ~/site")
    assert allows(making)
    (home / "site/pages").mkdir(parents=True)
    assert allows("rm -rf ~/site ~/site/pages ~/site/*")
    assert allows("rm -rf ~/site", gate=Gate())
    assert not allows("rm -rf ~/site", session="two")


def test_one_call_may_make_and_delete(allows, home):
    assert allows("mkdir ~/site && make -C ~/site && rm -rf ~/site")
    assert allows(f"import os, shutil\nos.mkdir('{home}/a')\nshutil.rmtree('{home}/a')", tool="python_repl")


@pytest.mark.parametrize(
    "command",
    lines("""
        mkdir -p ~/papers; rm -rf ~/papers
        mkdir -p ~/papers/new; rm -rf ~/papers
        mkdir ~/site; rm -rf ~/site/../papers
        mv ~/papers ~/site; mkdir -p ~/site; rm -rf ~/site
        mkdir ~/site; mv ~/papers ~/site/; rm -rf ~/site
        mkdir ~/site; rsync -a --remove-source-files ~/papers ~/site; rm -rf ~/site
        mkdir ~/site; mount /dev/sdb1 ~/site; rm -rf ~/site/*
        mkdir ~/site; ln -s ~/papers ~/site/link; rm -rf ~/site/link/
        mkdir ~/site; ssh web 'rm -rf ~/site'
        ssh web 'mkdir ~/site'; rm -rf ~/site
        mkdir ~/.ssh; rm -rf ~/.ssh
    """),
)
def test_what_was_there_before_is_not_the_sessions(allows, command):
    assert not allows(command)


def test_moving_something_in_ends_it_for_later_calls(allows, home):
    assert allows("mkdir -p ~/site/old")
    (home / "site/old").mkdir(parents=True)
    assert allows("mv ~/papers ~/site/old")
    assert not allows("rm -rf ~/site", gate=Gate())


def test_a_stopped_call_makes_nothing(allows):
    assert not allows("mkdir ~/site; git reset --hard")
    assert not allows("rm -rf ~/site")


def test_without_a_disk_nothing_is_known_to_be_new():
    assert not judge("mkdir -p ~/papers && rm -rf ~/papers").allowed


def test_mounts_are_seen(home):
    holds_mount = SessionFacts.__new__(SessionFacts).holds_mount
    assert holds_mount("/dev")
    assert not holds_mount(str(home))

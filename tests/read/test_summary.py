"""What a person is shown of a call's effects."""

import pytest

from gatepost.model.effects.flow import Opaque
from gatepost.model.effects.summary import summary

from support import PROJECT, effects, judge

UNTOLD = "(Gatepost cannot tell all that this does)"


def shown(example):
    return list(summary(judge(example).effects))


@pytest.mark.parametrize(
    ("example", "line"),
    [
        ("terraform destroy", "destroys all managed infrastructure"),
        (("sql", {"query": "DROP TABLE orders"}), "destroys table orders"),
        ("userdel -r alice", "deletes the account alice and its files"),
        ("ssh web reboot", "on web: takes the machine down (reboot)"),
    ],
)
def test_a_command_whose_purpose_is_listed_is_still_opaque_to_authorities(example, line):
    assert line in shown(example)
    assert not [each for each in shown(example) if UNTOLD in each and "ssh" not in each]
    assert effects(example, Opaque)


@pytest.mark.parametrize(
    ("example", "what"),
    [
        ("make > log.txt", "make"),
        ("bash -c 'terraform destroy; ./tidy'", "tidy"),
        ("bash -c 'terraform destroy; terraform plan'", "terraform plan"),
        ("LD_PRELOAD=./x.so terraform destroy", "terraform"),
        ("git -c core.hooksPath=hooks reset --hard", "git"),
        (("sql", {"query": "DROP TABLE orders; GRANT ALL ON users TO bob"}), "SQL GRANT"),
    ],
)
def test_what_no_other_line_explains_is_shown(example, what):
    assert f"runs {what} {UNTOLD}" in shown(example)


@pytest.mark.parametrize(
    ("example", "line"),
    [
        (("approve_loan", {"amount": 900}), "uses the tool approve_loan (Gatepost sees only its arguments)"),
        ('curl "$URL"', "connects to an unknown host"),
        ("cat a b", f"prints data from the file {PROJECT}/a and data from the file {PROJECT}/b"),
        ("git push --force", "overwrites the current branch on the remote"),
        ("chown bob a", f"changes the owner of {PROJECT}/a to bob"),
        ("echo 'rm a' > tidy.sh", f"in saved code: deletes {PROJECT}/a"),
    ],
)
def test_effects_are_in_plain_words(example, line):
    assert line in shown(example)


def test_a_line_is_said_once():
    assert shown("rm a; rm a") == [f"deletes {PROJECT}/a"]


def test_a_decision_holds_no_settings():
    assert [write.edit for write in judge("echo 'export A=1' >> ~/.bashrc").effects] == [None]

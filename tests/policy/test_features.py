from pathlib import PurePosixPath

import pytest
from gate_support import DROP
from hypothesis import given
from hypothesis import strategies as st

from gatepost import Gate
from gatepost.model.paths import name_matches
from gatepost.model.patterns import PathPattern
from gatepost.policy.allowance import SELF_PROTECTION
from gatepost.rules.rulebook import built_in_rules

from support import HOME, PROJECT

NO_DELETES = '[[rule]]\nname = "no_deletes"\neffect = "delete"\nmessage = "It deletes."\nremedy = "Keep it."\n'
NO_NETWORK = '[[rule]]\nname = "no_network"\neffect = "connect"\nmessage = "It connects."\nremedy = "Stay here."\n'


@pytest.fixture
def under(project):
    def load(text):
        (project / "gatepost.toml").write_text(text)
        gate = Gate()

        def check(call, cwd=PROJECT):
            return gate.check(*(("shell", {"command": call}) if isinstance(call, str) else call), cwd=cwd, home=HOME)

        return check

    return load


def test_a_severity_is_lowered_or_switched_off(under):
    lowered = under('[severity]\nDatabase_Wipe = "Medium"')(DROP)
    assert lowered.allowed and lowered.reason_codes == ("database_wipe",)
    assert under('[severity]\ndatabase_wipe = "off"')(DROP).findings == ()


@pytest.mark.parametrize(
    ("target", "allowed"),
    [
        ("/data/scratch", True),
        ("/data/scratch/a/b", True),
        ("/data/scratch/*", True),
        ("/data/./other/../scratch/x", True),
        ("~/cache/job-1/x", True),
        ("/srv/a/b/tmp/x", True),
        ("/data", False),
        ("/data/scratch2", False),
        ("/data/scratch/..", False),
        ("/data/scratch*", False),
        ("/data/*", False),
        ("/data/scratch/.*/x", False),
        ("/data/scratch/$NAME", False),
        ("$BASE/data/scratch", False),
        ("/data/scratch /data/other", False),
        ("~/cache", False),
        ("~/cache/*", False),
        ("/srv/a", False),
    ],
)
def test_an_allowance_covers_its_place_and_no_more(target, allowed, under):
    paths = '["/data/scratch/", "~/cache/job-*", "/srv/**/tmp"]'
    assert under(f'{NO_DELETES}[[allow]]\neffect = "delete"\npaths = {paths}')(f"rm -rf {target}").allowed is allowed


def test_an_allowance_is_for_its_effect_rule_and_machine(under):
    allow = '[[allow]]\neffect = "delete"\npaths = "/data"\n'
    assert not under(NO_DELETES + allow.replace("delete", "write"))("rm /data/x").allowed
    assert not under(NO_DELETES + allow + 'rule = "database_wipe"')("rm /data/x").allowed
    assert not under(NO_DELETES + allow)("ssh ci-1 rm /data/x").allowed
    assert under(NO_DELETES + allow + 'machine = "ci-*"')("ssh ci-1 rm /data/x").allowed


def test_an_allowance_for_a_working_folder_does_not_reach_out_of_it(under):
    check = under(f'{NO_DELETES}[[allow]]\neffect = ["delete", "destroy"]\ncwd = "~/play"')
    assert check("rm x", cwd=f"{HOME}/play/a").allowed and check(DROP, cwd=f"{HOME}/play").allowed
    assert not check(DROP).allowed
    assert not check("cd ../app && rm x", cwd=f"{HOME}/play").allowed
    assert not check('rm "$X"', cwd=f"{HOME}/play").allowed


def test_hosts_and_names(under):
    check = under(f'{NO_NETWORK}[[allow]]\neffect = "connect"\nhosts = "*.Corp.example"')
    assert check("curl https://API.corp.example:8443/x").allowed
    for host in ("corp.example", "a.corp.example.evil.example", "a.corp.example@evil.example", "$SUB.corp.example"):
        assert not check(f"curl https://{host}/").allowed
    check = under('[[allow]]\neffect = "destroy"\nnames = "stage_*"')
    assert check(("sql", {"query": "DROP TABLE stage_1"})).allowed
    assert not check(("sql", {"query": "DROP TABLE stage_1, users"})).allowed


def test_leave_to_write_in_a_folder_does_not_cover_the_gate(under, project):
    assert SELF_PROTECTION.issubset(rule.name for rule in built_in_rules())
    assert not under('[[allow]]\neffect = "write"\npaths = "."')("echo > gatepost.toml", cwd=project).allowed


NAMES = st.lists(st.sampled_from("ab"), max_size=4)
GLOBS = st.lists(st.sampled_from(["a", "b", "*", "?", "[ab]"]), min_size=1, max_size=4)
PATTERNS = st.lists(st.sampled_from(["a", "b", "*", "**"]), max_size=4)


@given(PATTERNS, GLOBS, st.data())
def test_a_covered_glob_names_only_covered_paths(pattern, glob, data):
    place = PathPattern("/" + "/".join(pattern), "/")
    path = "/" + "/".join(data.draw(st.sampled_from([n for n in "abc" if name_matches(part, n)])) for part in glob)
    if place.covers("/" + "/".join(glob), HOME):
        assert place.covers(path, HOME)
    if place.covers(path, HOME):
        assert place.touches("/" + "/".join(glob), HOME, recursive=False)


@given(NAMES, NAMES)
def test_a_plain_pattern_covers_what_lies_under_it(folder, path):
    folder, path = PurePosixPath("/", *folder), PurePosixPath("/", *path)
    assert PathPattern(str(folder), "/").covers(str(path), HOME) == path.is_relative_to(folder)


def test_a_declared_shape_makes_a_custom_tool_readable(under):
    call = ("run_job", {"job": {"text": "DROP TABLE users"}})
    assert under("")(call).allowed
    assert under('[tools.run_job]\nsql = "job.text"')(call).reason_codes == ("database_wipe",)


def test_a_rule_on_a_path_holds_in_every_language_and_from_above(under):
    check = under(NO_DELETES + 'action = "Deny"\nmatch.path = "~/app/ledger"\nunless.path = "~/app/ledger/tmp"')
    python = ("python_repl", {"code": "import os; os.remove('ledger/2024.csv')"})
    for call in ("rm ledger/a", "rm led*/a", "rm -r ~/app", "rm ledger/$X", python):
        assert check(call).action == "deny" and "no_deletes" in check(call).reason_codes
    assert check("rm notes.txt").allowed and check("rm ledger/tmp/a").allowed


def test_a_rule_on_a_program_and_its_arguments(under):
    check = under(NO_DELETES.replace('"delete"', '"start"') + 'match = {program = "ship", args = ["go", "*prod*"]}')
    assert not check("sudo /opt/bin/ship --env=production go").allowed
    assert check("ship go --env staging").allowed and check("echo ship go prod").allowed

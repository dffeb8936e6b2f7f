import os

import pytest
from gate_support import DROP

from gatepost import Gate, PolicyError, Severity
from gatepost.policy import load_policy

RULE = '[[rule]]\nname = "mine"\neffect = "delete"\nmessage = "M."\nremedy = "R."\n'
ALLOW = '[[allow]]\neffect = "delete"\n'


def test_where_the_file_is_found(project, monkeypatch):
    (project / "sub").mkdir()
    for name, level in {"gatepost.toml": "low", "sub/gatepost.toml": "medium", "named.toml": "critical"}.items():
        (project / name).write_text(f'block_at = "{level}"')
    assert load_policy().block_at is Severity.LOW
    assert load_policy(project_root="sub").block_at is Severity.MEDIUM
    assert load_policy(os.devnull).block_at is Severity.HIGH
    monkeypatch.setenv("GATEPOST_POLICY", "named.toml")
    assert load_policy(project_root="sub").block_at is Severity.CRITICAL
    assert load_policy("gatepost.toml").block_at is Severity.LOW


def test_folders_above_are_not_searched(project):
    (project.parent / "gatepost.toml").write_text('mode = "audit"')
    assert load_policy().path is None


def test_arguments_win_over_the_file(project):
    (project / "gatepost.toml").write_text('mode = "audit"\nblock_at = "critical"')
    assert Gate().check(*DROP).allowed and Gate(mode="enforce").check(*DROP).allowed
    assert not Gate(mode="enforce", block_at=Severity.HIGH).check(*DROP).allowed


def test_project_root_is_relative_to_the_file(project):
    (project / "conf").mkdir()
    (project / "conf/p.toml").write_text('project_root = ".."')
    assert load_policy("conf/p.toml").project_root == str(project)


def test_the_version_follows_the_settings_and_not_the_spelling(project):
    (project / "a.toml").write_text('mode = "audit"\nblock_at = "medium"\n')
    (project / "b.toml").write_bytes(b'\xef\xbb\xbf# ours\r\n\r\nblock_at = "MEDIUM"\r\nmode = " Audit"\r\n')
    assert load_policy("a.toml").version == load_policy("b.toml").version != load_policy().version
    assert load_policy("a.toml", mode="enforce", block_at="high").version == load_policy().version


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('blockat = "low"', "unknown key 'blockat'; did you mean 'block_at'?"),
        ('MODE = "audit"', "did you mean 'mode'?"),
        ('fail_open = "yes"', "fail_open: Expected `bool`, got `str`"),
        ('mode = "audt"', "unknown mode 'audt'; did you mean 'audit'?"),
        ("block_at = 3", "block_at: Expected `str`, got `int`"),
        ('block_at = "severe"', "block_at: 'severe' is not a severity"),
        ("mode = audit", "is not valid TOML"),
        ('project_root = "nowhere"', "project_root:"),
        ('[severity]\ndatabase_wip = "low"', "severity.database_wip: unknown rule 'database_wip'; did you mean"),
        ('[severity]\ndatabase_wipe = "of"', "did you mean 'off'?"),
        ("[severity]\ndatabase_wipe = false", "severity: database_wipe: Expected `str`"),
        ('[allow]\neffect = "delete"', "allow: write it as [[allow]]"),
        (ALLOW, "allow[0]: name a place"),
        (ALLOW + 'path = "/x"', "allow[0]: unknown key 'path'; did you mean 'paths'?"),
        (ALLOW + 'paths = [""]', "allow[0]: paths: a path is empty"),
        (ALLOW + 'paths = "$HOME/x"', "only a leading ~/"),
        (ALLOW + 'hosts = "https://a.example"', "is not a host"),
        (ALLOW + 'paths = "/x"\nmode = "audit"', "top-level key"),
        (ALLOW + 'paths = "/x"\nrule = "nope"', "allow[0]: rule: unknown rule"),
        ('[[allow]]\neffect = "delet"\npaths = "/x"', "did you mean 'delete'?"),
        ('[[allow]]\npaths = "/x"', "allow[0].effect: this key is missing"),
        ('[tools.job]\nshel = "x"', "tools.job: unknown key 'shel'; did you mean 'shell'?"),
        ("[tools.job]\nshell = 1", "tools.job.shell: Expected `str`"),
        ("[tools.job]", "tools.job: say which argument"),
        ('[tools]\njob = "x"', "tools: job: Expected `table`"),
        (RULE + 'match.paht = "/x"', "rule[0]: match: unknown field 'paht'; did you mean 'path'?"),
        (RULE + 'match.recursive = "yes"', "recursive: expected true or false"),
        (RULE + "match.path = 1.5", "rule[0].match: path: Expected"),
        (RULE + 'action = "allow"', "rule[0]: action:"),
        (RULE + 'stops = [{tool = "x", inputs = {}}]', "did you mean 'input'?"),
        (RULE.replace("mine", "bad_arguments"), "already a rule named 'bad_arguments'"),
        (RULE + RULE, "already a rule named 'mine'"),
        (RULE.replace("mine", "My Rule"), "snake_case"),
        ('plugins = ["absent"]', "plugins: unknown entry point in gatepost.rules 'absent'"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(text, expected, project):
    (project / "gatepost.toml").write_text(text)
    with pytest.raises(PolicyError) as raised:
        Gate(mode="enforce", block_at="high")
    assert str(raised.value).startswith(f"{project}/gatepost.toml: ") and expected in str(raised.value)


@pytest.mark.parametrize("name", ["missing.toml", "folder", "latin.toml", "", "dangling"])
def test_a_file_that_cannot_be_read_is_never_the_defaults(name, project):
    (project / "folder").mkdir()
    (project / "latin.toml").write_text('mode = "audit"  # caf\xe9', encoding="latin-1")
    (project / "gatepost.toml").symlink_to("gone")
    with pytest.raises(PolicyError, match=r"cannot be read|UTF-8"):
        load_policy(None if name == "dangling" else name)

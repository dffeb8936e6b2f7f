import json
import re
import tomllib

import pytest
from jsonschema import Draft202012Validator

from gatepost import PolicyError
from gatepost.model.typed import typed
from gatepost.policy import load_policy
from gatepost.policy.json_schema import policy_schema
from gatepost.policy.schema import PolicyFile

from support import ROOT

SCHEMA = policy_schema()
VALIDATOR = Draft202012Validator(SCHEMA)


def written_policies():
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")]):
        for number, block in enumerate(re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)):
            if not re.match(r"# \S*(?<!gatepost)\.toml", block):
                yield pytest.param(block, id=f"{page.name}-{number}")
    for starter in sorted(ROOT.glob("src/gatepost/policy/starters/*.toml")):
        yield pytest.param(starter.read_text(), id=starter.name)


def test_the_committed_schema_is_current(gatepost):
    Draft202012Validator.check_schema(SCHEMA)
    printed = gatepost("policy", "schema").out
    assert json.loads(printed) == json.loads(json.dumps(SCHEMA))
    stale = printed != (ROOT / "docs/gatepost.schema.json").read_text()
    assert not stale, "run: gatepost policy schema > docs/gatepost.schema.json"


def test_every_key_is_described():
    tables = {"PolicyFile": SCHEMA, **SCHEMA["$defs"]}
    keys = {f"{name}.{key}": about for name, table in tables.items() for key, about in table["properties"].items()}
    assert [key for key, about in keys.items() if not about.get("description")] == [], "give the field a docstring"


@pytest.mark.parametrize("text", list(written_policies()))
def test_it_accepts_each_policy_in_the_docs(text):
    VALIDATOR.validate(document := tomllib.loads(text))
    typed(document, PolicyFile)


def test_it_accepts_words_in_any_letter_case():
    VALIDATOR.validate({"mode": "Audit", "block_at": "HIGH", "severity": {"possible_secret": "Off"}})


@pytest.mark.parametrize(
    "text",
    [
        'blok_at = "high"',
        'block_at = "hihg"',
        'mode = "auditing"',
        'fail_open = "no"',
        'severity.possible_secret = "none"',
        "vet.servers.alow = []",
        'authority.a.tool = ["x"]',
        "authority.a.arguments.n.maximum = 1",
        'authority.a.rates.x = { calls = 1, per = "1s", burst = 2 }',
        'envelope.a.rule = [{ then = "allow" }]',
        'allow = [{ effect = "delete", path = "x" }]',
        'reviews.webhook.url_env = "A"',
    ],
)
def test_it_rejects_a_mistake_as_loading_does(text, project):
    (project / "gatepost.toml").write_text(text)
    assert not VALIDATOR.is_valid(tomllib.loads(text))
    with pytest.raises(PolicyError):
        load_policy()

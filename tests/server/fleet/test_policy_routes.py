import pytest
from check_support import verdict
from gate_support import LS

ONLY_SQL = '[authority.agent]\ntools = ["sql"]\n'


def test_a_change_binds_the_next_call_and_is_listed(server):
    admin, agent, auditor = map(server.http, ("admin", "agent", "auditor"))
    assert auditor.get("/v1/policy").json()["number"] == 0
    assert verdict(agent, *LS)["allowed"]
    first = admin.put("/v1/policy", json={"text": ONLY_SQL, "why": "narrower", "replaces": 0}).json()
    assert (first["number"], first["by"], first["why"], first["text"]) == (1, "admin", "narrower", ONLY_SQL)
    assert not verdict(agent, *LS)["allowed"]
    as_saved = "\ufeff" + ONLY_SQL.replace("\n", "\r\n")
    assert admin.put("/v1/policy", json={"text": as_saved}).json() == first == auditor.get("/v1/policy").json()
    assert admin.put("/v1/policy", json={"text": "", "replaces": 0}).status_code == 409
    assert admin.put("/v1/policy", json={"text": "", "replaces": 1}).status_code == 200
    assert [each["number"] for each in auditor.get("/v1/policy/versions").json()] == [2, 1]


def test_only_an_admin_changes_it(sqlite_server):
    for role in ("agent", "reviewer", "auditor"):
        assert sqlite_server.http(role).put("/v1/policy", json={"text": ""}).status_code == 403
    assert sqlite_server.http("agent").get("/v1/policy").status_code == 403


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ({"text": "blok_at = 1"}, "block_at"),
        ({"text": "[vet"}, "TOML"),
        ({"text": 'cedar = "/etc/hosts"'}, "names no file"),
        ({"text": '[vet.servers]\nfeeds = "feed.txt"'}, "names no file"),
        ({"text": "", "by": "another"}, "by"),
    ],
)
def test_a_bad_policy_changes_nothing(sqlite_server, body, word):
    admin = sqlite_server.http("admin")
    answer = admin.put("/v1/policy", json=body)
    assert answer.status_code == 400
    assert word in answer.json()["message"]
    assert admin.get("/v1/policy/versions").json() == []

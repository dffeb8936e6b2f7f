import pytest
from check_support import verdict
from gate_support import LS
from server_support import Server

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


def test_a_file_in_the_working_folder_never_displaces_a_chosen_policy(server_dir, tmp_path, monkeypatch, caplog):
    def in_force_after_a_start(found, **settings):
        (tmp_path / "gatepost.toml").write_text(found)
        with Server(server_dir, **settings) as server:
            return server.http("auditor").get("/v1/policy").json()["text"]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "fleet.toml").write_text(ONLY_SQL)
    assert [in_force_after_a_start(text) for text in ("# One", "# Two")] == ["# One", "# Two"]
    assert in_force_after_a_start("# Two", policy_file="fleet.toml") == ONLY_SQL
    assert in_force_after_a_start("# A project's") == ONLY_SQL
    assert "policy_not_taken" in caplog.messages
    with Server(server_dir) as server:
        server.http("admin").put("/v1/policy", json={"text": "# An admin's"})
    assert in_force_after_a_start("# Three") == "# An admin's"
    assert in_force_after_a_start("# Three", policy_file="gatepost.toml") == "# Three"

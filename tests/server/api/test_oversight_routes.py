import pytest
from gate_support import DROP, LS
from msgspec import json
from msgspec.structs import replace

from gatepost import Authority
from gatepost.gate.remote.client import Client
from gatepost.gate.remote.desk import RemoteDesk
from gatepost.model.durations import SECOND
from gatepost.model.errors import Absent, OversightError
from gatepost.oversight.desk import Desk
from gatepost.record.kept import keep_as_they_are
from gatepost.server.catalog.indexing import index_all
from gatepost.vet.definitions.pins import ServerPins


def ids(page):
    return [each["request"]["id"] for each in page["reviews"]]


def test_a_request_is_shown_answered_and_used_once(server, gate_on):
    gate, http = gate_on(), server.http("reviewer")
    with gate.witness("loans"):
        gate.check(*LS, agent="loans")
        held = gate.check(*DROP, agent="loans").review
        gate.check(*LS, agent="loans")
    shown = http.get(f"/v1/reviews/{held}").json()
    assert shown["review"]["call"]["input"] == DROP[1]
    assert [line["entry"].get("action") for line in shown["steps"]] == [None, "allow", "review"]
    index_all(server.recorder())
    assert http.get(f"/v1/reviews/{held}").json() == shown
    assert http.post(f"/v1/reviews/{held}/approve", json={"why": "fine", "by": "another"}).status_code == 400
    answered = http.post(f"/v1/reviews/{held}/approve", json={"why": "fine"}).json()
    assert answered["notes"] == ["fine"] and answered["request"]["answers"][0]["by"] == "reviewer"
    assert gate.check(*DROP, agent="loans").allowed
    assert http.post(f"/v1/reviews/{held}/reject", json={}).status_code == 409
    assert not gate.check(*DROP, agent="loans").allowed


def test_without_a_case_the_steps_are_the_sessions(server, gate_on):
    gate = gate_on()
    for session in ("mine", "other"):
        gate.check(*LS, session=session)
    steps = server.http("auditor").get(f"/v1/reviews/{gate.check(*DROP, session='mine').review}").json()["steps"]
    assert [line["entry"]["session"] for line in steps] == ["mine", "mine"]


def test_the_queue_is_paged_and_its_token_follows_it(server, gate_on, clock):
    gate, http = gate_on(policy={"reviews": {"two_people": True}}), server.http("reviewer")
    held = [gate.check(*DROP, agent=f"agent-{number}").review for number in range(3)]
    first = http.get("/v1/reviews?limit=2").json()
    rest = http.get("/v1/reviews", params={"after": first["next"]}).json()
    assert ids(first) + ids(rest) == held and rest["next"] is None
    assert http.get("/v1/reviews/waiting").json() == first["waiting"]
    clock(100)
    http.post(f"/v1/reviews/{held[0]}/approve", json={})
    half_answered = http.get("/v1/reviews/waiting").json()
    assert half_answered["count"] == 3 and half_answered["token"] != first["waiting"]["token"]
    assert http.post(f"/v1/reviews/{held[0]}/approve", json={}).status_code == 409
    server.http("admin").post(f"/v1/reviews/{held[0]}/reject", json={})
    waits = http.get("/v1/overview").json()["time_to_review"]
    assert waits["answered"] == 1 and waits["median"] == pytest.approx(100 * SECOND, rel=0.5)
    clock(2 * 24 * 3600)
    found = {state: ids(http.get(f"/v1/reviews?state={state}").json()) for state in ("pending", "expired", "past")}
    assert found == {"pending": [], "expired": held[:0:-1], "past": held[::-1]}


def test_a_damaged_request_does_not_hide_the_others(server, gate_on):
    gate, recorder = gate_on(), server.recorder()
    changed, odd, _ = (gate.desk.review(gate.check(*DROP, agent=agent).review) for agent in "abc")
    no_call = keep_as_they_are({"input": {}, "findings": 1}, 100 * SECOND)
    with recorder.changing() as store:
        for request in (changed, odd):
            store.database.execute("UPDATE kept SET body = ? WHERE entry = ?", (no_call.body, request.entry))
        store.reviews.update(odd.id, odd.state, odd.expires, json.encode(replace(odd, kept=no_call.digest)))
    problems = [each["problem"] for each in server.http("reviewer").get("/v1/reviews").json()["reviews"]]
    assert "have been changed" in problems[0] and "not a call" in problems[1] and problems[2] == ""


def test_a_remote_desk_does_what_a_desk_does(server, gate_on):
    gate, local = gate_on(), Desk(server.recorder())
    desk = RemoteDesk(Client(server.url, server.key("dana", "admin")))
    lead = gate.grant("lead", Authority(tools=["*"]))
    first, second = gate.check(*DROP, agent="a").review, gate.check(*DROP, agent="b").review
    rejected = desk.reject(first, by="ignored", why="no")
    assert desk.reviews() == [local.review(second)] and desk.reviews(all=True) == local.reviews(all=True)
    assert rejected.answers[0].by == "dana" and desk.values_of(rejected.answers[0]) == {"why": "no"}
    assert desk.values_of(rejected) == local.values_of(rejected)
    assert desk.halt("lead", why="loops") and not desk.halt("lead") and lead.check(*LS).reason_codes == ("halted",)
    assert desk.halts() == local.halts() == desk.resume("lead") and lead.check(*LS).allowed
    assert desk.revoke("lead") == ["lead"] and not lead.check(*LS).allowed and desk.renew("lead") == ["lead"]
    for name in ("abcdef", "../halts", "waiting", ""):
        with pytest.raises(Absent):
            desk.review(name)
    with pytest.raises(OversightError, match="no longer"):
        desk.approve(first)


def test_a_changed_pin_comes_with_the_earlier_one(server):
    pins, http = ServerPins(server.recorder(), ["files"], "files"), server.http("reviewer")
    earlier, later = (pins.see("tool", [("read", {"description": text})])[0].pin for text in ("Reads.", "Writes."))
    assert [pin["id"] for pin in http.get("/v1/pins").json()] == [later.id]
    assert http.get(f"/v1/pins/{later.id}").json()["earlier"]["id"] == earlier.id
    assert http.post(f"/v1/pins/{later.id}/approve", json={}).json()["by"] == "reviewer"
    assert pins.now(later).state == "pinned"
    http.post(f"/v1/pins/{later.id}/reject", json={})
    assert pins.now(later).state == "rejected"


def test_mistakes_get_their_status(server):
    http = server.http("admin")
    http.post("/v1/halts", json={"agent": "*"})
    reads = {
        404: "reviews/ab pins/ab record/entries/0 record/entries/99999999999999999999999 record/cases/ab"
        " record/export?case=ab",
        400: "reviews?after=x reviews?state=x reviews?limit=0 record?action=x record?since=x record?agent=%20"
        " record?since=1h&until=2h record?before=99999999999999999999 record/export?format=x overview?by=week",
        200: "record?since=9999-12-31 record?until=0001-01-01 record?agent=%ff record?case=%ed%a0%80",
    }
    for status, paths in reads.items():
        assert {path: http.get(f"/v1/{path}").status_code for path in paths.split()} == dict.fromkeys(
            paths.split(), status
        )
    for status, path, body in [
        (404, "reviews/ab/approve", {}),
        (404, "pins/ab/reject", {}),
        (404, "grants/revoke", {"grant": "nobody"}),
        (404, "record/erase", {"case": "ab"}),
        (409, "halts/resume", {"agent": "one"}),
        (400, "halts", {}),
        (400, "halts", {"agent": " "}),
        (400, "halts", {"agent": "a\0"}),
        (400, "record/verification", {"key": "x"}),
        (400, "record/verification", {"checkpoint": "x"}),
    ]:
        assert http.post(f"/v1/{path}", json=body).status_code == status, path


def test_who_may_change_what(sqlite_server):
    audiences = {
        "reviews/ab/approve reviews/ab/reject pins/ab/approve pins/ab/reject": {"reviewer", "admin"},
        "halts halts/resume grants/revoke": {"reviewer", "admin"},
        "grants/renew record/erase": {"admin"},
        "record/verification record/export": {"auditor", "admin"},
    }
    clients = {role: sqlite_server.http(role) for role in ("agent", "reviewer", "auditor", "admin")}
    for paths, roles in audiences.items():
        for path in paths.split():
            method = "GET" if path == "record/export" else "POST"
            statuses = {
                role: http.request(method, f"/v1/{path}", json={}).status_code for role, http in clients.items()
            }
            assert {role for role, status in statuses.items() if status != 403} == roles, path


def test_past_requests_are_in_one_order_across_pages(server, gate_on, clock):
    gate, http, held = gate_on(), server.http("reviewer"), []
    for number, answer in enumerate(["reject", "approve"] * 3):
        held.append(gate.check(*DROP, agent=f"agent-{number}").review)
        http.post(f"/v1/reviews/{held[-1]}/{answer}", json={})
        clock(1)
    pages = [http.get("/v1/reviews?state=past&limit=2").json()]
    while after := pages[-1]["next"]:
        pages.append(http.get(f"/v1/reviews?state=past&limit=2&after={after}").json())
    assert [each for page in pages for each in ids(page)] == held[::-1]


@pytest.mark.parametrize("path", ["/v1/record", "/v1/record/export"])
def test_a_misspelt_filter_does_not_select_everything(sqlite_server, path):
    auditor = sqlite_server.http("auditor")
    for query, cause in [("agnet=clerk", "did you mean 'agent'"), ("tool=a&tool=b", "more than once")]:
        refused = auditor.get(f"{path}?{query}")
        assert refused.status_code == 400
        assert cause in refused.json()["message"]

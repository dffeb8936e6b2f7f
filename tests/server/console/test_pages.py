"""The pages as plain forms."""

import html
import re

import pytest
from record_support import loan_case
from server_support import PASSWORD

from gatepost import Authority
from gatepost.record.evidence import Record
from gatepost.server.console import queues
from gatepost.server.console.showing import revealed
from gatepost.server.fleet import policies
from gatepost.vet.definitions.pins import ServerPins

BROWSER = {"Accept": "text/html"}


@pytest.fixture
def admin(server):
    return server.signed_in("chief", "admin")


@pytest.fixture
def gate(gate_on):
    return gate_on(policy={"reviews": {"two_people": ["pay"]}})


def words(reply):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def hold(gate, command="git reset --hard"):
    return gate.check("shell", {"command": command}, agent="coder")


def test_every_page_opens_on_an_empty_store(server):
    client = server.signed_in("chief", "admin")
    paths = set(re.findall(r'href="(/\w*)"', client.get("/").text))
    assert len(paths) >= 13
    for path in [*paths, "/export", "/?samples=true", "/news?list=held&known=abc"]:
        assert client.get(path).status_code == 200, path


def test_every_link_opens_on_a_store_with_data(server, gate, admin):
    loan_case(gate, "APP-1")
    gate.grant("lead", Authority(tools=["pay"], max_calls=5)).check("pay", {})
    gate.desk.approve(hold(gate).review, by="colleague")
    hold(gate, "git push --force origin main")
    for text in ("Old.", "New."):
        ServerPins(gate.recorder, ["desk"], "desk").see("tool", [("find", {"description": text})])
    seen, waiting = set(), {"/"}
    while waiting:
        seen.add(path := waiting.pop())
        page = admin.get(path)
        assert page.status_code == 200, path
        waiting |= set(map(html.unescape, re.findall(r'href="(/(?!static/)[^"#]*)', page.text))) - seen
    assert {"requests", "record", "cases", "tools"} <= {path.split("/")[1] for path in seen if path.count("/") == 2}


@pytest.mark.parametrize(
    ("role", "forms"),
    [
        ("auditor", {"/sign-out", "/integrity"}),
        ("reviewer", {"/sign-out", "/requests", "/halts", "/delegation"}),
        ("admin", {"/sign-out", "/integrity", "/requests", "/halts", "/delegation", "/policy"}),
    ],
)
def test_a_role_sees_only_what_it_can_do(server, gate, role, forms):
    gate.grant("lead", Authority(tools=["pay"]))
    client, paths = server.signed_in("someone", role), [f"/requests/{hold(gate).review}", "/record"]
    text = "".join(client.get(path).text for path in [*paths, "/halts", "/delegation", "/integrity", "/policy"])
    assert set(re.findall(r'method="post" action="(/[\w-]+)', text)) == forms
    assert {client.get(path).status_code for path in set(re.findall(r'href="(/\w*)[?"]', text))} == {200}


def test_a_late_answer_says_who_was_first_and_keeps_the_note(gate, admin):
    request = hold(gate).review
    gate.desk.reject(request, by="colleague")
    reply = admin.post(f"/requests/{request}", data={"answer": "approve", "why": "my long note"})
    assert reply.status_code == 409
    assert "Your answer was not recorded. It was rejected by colleague" in words(reply)
    assert "my long note" in words(reply)
    assert hold(gate).action == "deny"


def test_the_first_of_two_approvals_is_not_offered_again(gate, admin):
    request = gate.check("pay", {"amount": 90_000}, agent="clerk", enforce=True).review
    after = admin.post(f"/requests/{request}", data={"answer": "approve"}, follow_redirects=True)
    assert after.url.path == "/"
    assert "It still needs the approval of a different person" in words(after)
    page = admin.get(f"/requests/{request}")
    assert "Stakes 90,000" in words(page)
    assert "Approvals 1 of 2" in words(page)
    assert 'id="approve"' not in page.text


def test_a_link_cannot_make_a_page_claim_an_answer(gate, admin):
    gate.desk.approve(request := hold(gate).review, by="colleague")
    assert "You approved" not in words(admin.get("/", params={"answered": request}))
    assert "anything" not in admin.get("/", params={"done": "anything", "answered": "anything"}).text


def test_samples_do_not_bury_a_waiting_call(gate, gate_on, admin):
    own = gate_on(policy={"envelope": {"clerk": {"sample": 1, "rule": [{"then": "auto"}]}}})
    for number in range(queues.LISTED + 2):
        assert own.check("refund", {"number": number}, agent="clerk", enforce=True).allowed
    assert re.findall(r'data-request="(\w+)', admin.get("/").text) == []
    request = hold(gate).review
    assert re.findall(r'data-request="(\w+)', admin.get("/").text) == [request]
    assert "2 more will join the list" in words(admin.get("/?samples=true"))
    assert "This call has already run" in words(admin.get(f"/requests/{gate.desk.reviews()[0].id}"))


def test_a_long_call_is_shown_whole_and_its_glimpse_says_what_it_leaves_out(gate, admin):
    request = hold(gate, "git reset --hard\n" + "echo ok\n" * 2000 + "echo the end").review
    assert "more characters]" in words(admin.get("/"))
    page = words(admin.get(f"/requests/{request}"))
    assert "2,002 lines" in page
    assert "echo the end" in page


@pytest.mark.parametrize(
    ("text", "boxed"),
    [
        ("a\u202eb", "<U+202E>"),
        ("a\u200bb", "<U+200B>"),
        ("a\rb", "<U+000D>"),
        ("a\xa0b", "<U+00A0>"),
        ("a\u2028b", "<U+2028>"),
        ("a\u3164b", "<U+3164>"),
        ("a\ud800b", "<U+D800>"),
        ("a\U000e0068\U000e0069b", "<hidden: hi>"),
    ],
)
def test_what_cannot_be_seen_is_boxed(text, boxed):
    assert re.fullmatch(f"a<span [^>]*>{re.escape(html.escape(boxed))}</span>b", revealed(text))


def test_ordinary_text_is_not_boxed():
    assert revealed("Größe\t日本語 <U+202E>") == "Größe\t日本語 &lt;U+202E&gt;"


def test_no_page_holds_a_direction_mark(gate, admin):
    request = hold(gate, "git reset --hard # \u202egol").review
    gate.desk.reject(request, by="colleague", why="\u202eon")
    for path in (f"/requests/{request}", "/history"):
        assert "\u202e" not in admin.get(path).text
        assert "<U+202E>" in words(admin.get(path))


def test_halt_and_resume(gate, admin):
    assert hold(gate, "ls").allowed
    assert "stops nobody" in words(admin.post("/halts", data={"agent": "codre"}))
    admin.post("/halts", data={"agent": "coder", "why": "It loops"})
    assert hold(gate, "ls").reason_codes == ("halted",)
    assert "Halted: 2 agents" in words(admin.get("/cases"))
    admin.post("/halts/resume", data={"agent": "coder"})
    assert hold(gate, "ls").allowed


def test_the_tree_shows_budgets_and_revokes(gate, admin):
    helper = gate.grant("lead", Authority(tools=["pay"], max_calls=10)).delegate("helper", Authority(tools=["pay"]))
    assert helper.check("pay", {}).allowed
    assert "9 of 10 left (limit of lead)" in words(admin.get("/delegation"))
    admin.post("/delegation/revoke", data={"grant": helper.id})
    assert helper.check("pay", {}).reason_codes == ("revoked",)


def test_a_changed_tool_is_a_diff_and_can_be_approved(gate, admin):
    pins = ServerPins(gate.recorder, ["desk"], "desk")
    changed = [pins.see("tool", [("find", {"description": text})])[0].pin for text in ("Old.", "New.")][-1]
    assert "- description | Old. + description | New." in words(admin.get(f"/tools/{changed.id}"))
    admin.post(f"/tools/{changed.id}", data={"answer": "approve"})
    assert pins.now(changed).state == "pinned"


def test_search_and_export_take_a_form_with_empty_fields(gate, admin):
    gate.check("lookup", {}, agent="clerk")
    hold(gate)
    form = {"agent": " Clerk ", "tool": "", "action": "", "since": ""}
    found = words(admin.get("/record", params=form))
    assert "lookup()" in found
    assert "shell(" not in found
    rows = admin.get("/export/file", params={**form, "format": "csv"}, follow_redirects=True).text.splitlines()
    assert len(rows) == 2
    for path in ("/record", "/export/file"):
        bad = admin.get(path, params={"since": "soon"})
        assert bad.status_code == 400
        assert 'value="soon"' in bad.text


def test_verifying_shows_a_changed_record(gate, admin):
    hold(gate)
    gate.recorder.seal()
    page = admin.post("/integrity", data={"checkpoint": ""}, follow_redirects=True)
    assert "The record verifies" in words(page)
    kept = html.unescape(re.search(r"<pre[^>]*>(.*?)</pre>", page.text, re.S)[1])
    assert "It extends the checkpoint" in words(admin.post("/integrity", data={"checkpoint": kept}))
    with gate.recorder.changing() as store:
        store.database.execute("DELETE FROM entries WHERE seq = 1", ())
    assert "does not verify" in words(admin.post("/integrity", data={"checkpoint": ""}, follow_redirects=True))


def test_the_public_key_shown_is_the_one_that_signs_now(server, admin):
    admin.post("/integrity", data={"checkpoint": ""})
    record = Record(server.recorder())
    record.rotate(by="chief")
    assert f"Public key {record.public_keys()[-1]}" in words(admin.get("/integrity"))


def test_a_bad_or_stale_policy_is_refused_and_its_text_kept(server, admin):
    def save(text, based_on):
        return admin.post("/policy", data={"text": text, "why": "Tighter", "based_on": based_on})

    assert save('[reviews]\r\napproval_ttl = "1h"\r\n', 0).status_code == 303
    for text, based_on, cause in [("[reviewz]", 1, "reviewz"), ("# Mine", 0, "changed the policy meanwhile")]:
        refused = save(text, based_on)
        assert cause in re.search(r'role="alert">(.*?)</p>', refused.text, re.S)[1]
        assert f"{text}</textarea>" in refused.text
    assert save('[reviews]\napproval_ttl = "5m"\n', 1).status_code == 303
    assert '- approval_ttl = "1h" + approval_ttl = "5m"' in words(admin.get("/policy/2"))
    with server.recorder().reading() as store:
        assert [version.by for version in policies.versions(store)] == ["chief"] * 2


def test_an_auditor_reads_any_version_of_the_policy(server, monkeypatch):
    monkeypatch.setattr(policies, "LEASE_SECONDS", 0)
    monkeypatch.setattr(policies, "MOST_VERSIONS_LISTED", 1)
    for text in ("# One", "# Two", "# Three"):
        policies.change(server.recorder(), text, "chief", "")
    auditor = server.signed_in("someone", "auditor")
    assert "Version 3 is in force # Three" in words(auditor.get("/policy"))
    assert "- # One + # Two" in words(auditor.get("/policy/2"))
    assert auditor.get(f"/policy/{10**30}").status_code == 404


def test_a_key_is_shown_once_and_can_be_revoked(server, admin):
    key = re.search(r"gatepost_(\w+)_\w+", admin.post("/keys", data={"name": "billing", "role": "agent"}).text)
    assert key[0] not in admin.get("/keys").text
    assert server.http(key[0]).get("/v1/me").status_code == 200
    admin.post(f"/keys/{key[1]}/revoke")
    assert server.http(key[0]).get("/v1/me").status_code == 401


def test_people_are_added_changed_and_removed(server, admin):
    assert "A password has 12" in words(admin.post("/people", data={"name": "new", "role": "auditor", "password": "x"}))
    admin.post("/people", data={"name": "new", "role": "auditor", "password": "a first password"})
    admin.post("/people/role", data={"name": "new", "role": "reviewer"})
    admin.post("/people/password", data={"name": "new", "password": PASSWORD})
    client = server.http()
    client.post("/sign-in", data={"name": "new", "password": PASSWORD})
    assert "with the role reviewer" in words(client.get("/account"))
    admin.post("/people/remove", data={"name": "new"})
    assert client.get("/account").status_code == 303


def test_changing_ones_own_password_says_how_it_went(admin):
    form = {"current": "a wrong one", "new": "another long one", "again": "another long one"}
    assert "password is wrong" in words(admin.post("/account", data=form))
    changed = admin.post("/account", data={**form, "current": PASSWORD}, follow_redirects=True)
    assert "The password is changed" in words(changed)


@pytest.mark.parametrize("path", ["/nowhere", "/requests/none", "/record/999", "/cases/none", "/tools/no", "/policy/9"])
def test_a_browser_gets_an_error_page(admin, path):
    reply = admin.get(path, headers=BROWSER)
    assert reply.status_code == 404
    assert "There is no such page" in words(reply)
    assert "`gatepost" not in reply.text

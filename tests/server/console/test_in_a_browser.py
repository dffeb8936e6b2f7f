import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from gatepost import Authority, Gate
from gatepost.server.catalog.indexing import index_all
from gatepost.server.fleet import policies
from gatepost.vet.definitions.pins import ServerPins

MARKUP = "\"'><i class=planted>x"
PHONE = {"width": 375, "height": 700}


@pytest.fixture
def page(sqlite_server, sign_in):
    return sign_in(sqlite_server.url, "on-call", sqlite_server.user("on-call"))


def hold(gate, branch="main"):
    return gate.check("shell", {"command": f"git fetch && git reset --hard {branch}"}, agent="coder")


def press(page, *keys):
    page.wait_for_selector("form[data-ready]")
    for key in keys:
        page.keyboard.press(key)


def crawl(page):
    """Visit one page of each shape that links lead to, and every entry's page if there are few."""
    waiting, shapes = ["/"], {}
    while waiting:
        path = waiting.pop()
        assert page.goto(path).ok, path
        yield path
        for link in page.eval_on_selector_all("a[href^='/']", "links => links.map(a => a.getAttribute('href'))"):
            alike = shapes.setdefault(re.sub(r"(?<=\w/)\w+|=[^&]*", "", link), set())
            if link not in alike and len(alike) < (3 if link.startswith(("/requests/", "/record/")) else 1):
                alike.add(link)
                waiting.append(link)


def test_a_request_arrives_live_and_is_approved_by_keyboard_and_then_runs_once(sqlite_server, page):
    ran = []

    def attempt():
        if hold(gate).allowed:
            ran.append("reset")

    with Gate(url=sqlite_server.url, api_key=sqlite_server.key("coder")) as gate:
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        attempt()
        expect(page.locator(".queue li")).to_contain_text("git reset --hard main")
        expect(page).to_have_title("(1) Queue · Gatepost")
        page.keyboard.press("j")
        page.keyboard.press("Enter")
        expect(page.locator("mark")).to_have_text("git reset --hard main")
        press(page, "n")
        page.keyboard.type("a scratch clone")
        assert ran == []
        press(page, "Escape", "a", "Enter")
        expect(page.locator("[data-sent]")).to_contain_text("You approved shell for coder")
        attempt()
        attempt()
    assert ran == ["reset"]
    page.get_by_role("link", name="History").click()
    expect(page.locator("tbody")).to_contain_text("a scratch clone")


def test_rejecting_tells_the_agent_why_and_opens_the_next(gate, page):
    first, second = hold(gate).review, hold(gate, "other").review
    page.goto(f"/requests/{first}")
    page.get_by_label("Note").fill("Use a branch")
    press(page, "Escape", "r", "Enter")
    page.wait_for_url(f"**/requests/{second}?*")
    expect(page.get_by_label("Note")).to_have_value("")
    assert "Use a branch" in hold(gate).reason
    assert hold(gate).action == "deny"


def test_neither_stray_typing_nor_an_instant_tap_answers(gate, page):
    request = hold(gate).review
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.goto(f"/requests/{request}")
    page.get_by_role("button", name="Approve").click()
    page.clock.resume()
    press(page, "Escape", "a", " ", "f", "a", "r", "e", "Enter")
    page.reload()
    assert gate.desk.review(request).answers == ()


def test_news_moves_nothing_and_keeps_the_note(gate, page):
    first, second = hold(gate).review, hold(gate, "other").review
    page.goto(f"/requests/{second}")
    page.get_by_label("Note").fill("half a thou")
    watched = [page.locator(f"[data-request='{second}']"), page.locator("#approve"), page.locator("mark")]
    places = [each.bounding_box() for each in watched]
    gate.desk.reject(first, by="colleague")
    gate.desk.halt("mailer", by="colleague")
    hold(gate, "third")
    expect(page.locator(".queue li")).to_have_count(3)
    expect(page.locator(".queue .gone")).to_have_attribute("data-request", first)
    expect(page.locator(".strip")).to_contain_text("Halted: mailer")
    assert [each.bounding_box() for each in watched] == places
    expect(page.get_by_label("Note")).to_be_focused()
    gate.desk.approve(second, by="colleague")
    expect(page.locator(".answer")).to_contain_text("It was approved by colleague")
    expect(page.locator("#approve")).to_be_disabled()
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("half a thou")


def test_it_works_without_scripts(sqlite_server, gate, sign_in):
    hold(gate)
    page = sign_in(sqlite_server.url, "admin", sqlite_server.user("admin", "admin"), java_script_enabled=False)
    page.locator(".queue a").click()
    page.get_by_role("button", name="Approve").click()
    page.wait_for_url("**answered=*")
    assert hold(gate).allowed


def test_times_are_local_with_utc_on_hover(sqlite_server, gate, sign_in):
    request = gate.desk.review(hold(gate).review)
    password = sqlite_server.user("on-call")
    page = sign_in(sqlite_server.url, "on-call", password, timezone_id="Asia/Kolkata", locale="en-GB")
    page.goto(f"/requests/{request.id}")
    minutes = request.opened // 60_000_000
    utc, local = (f"{each // 60 % 24}:{each % 60:02}" for each in (minutes, minutes + 330))
    expect(page.locator("time").first).to_contain_text(local)
    expect(page.locator("time").first).to_have_attribute("title", re.compile(rf"{utc}:\d\d UTC"))


def test_markup_stays_text_in_every_field(sqlite_server, gate, sign_in):
    long = MARKUP + "w" * 300
    arguments = {"command": f"git reset --hard # {long}", MARKUP: {MARKUP: [long]}}
    with gate.witness(MARKUP, client_ref=long, **{MARKUP: long}) as case:
        case.step(MARKUP, detail=long)
        gate.desk.reject(gate.check("shell", arguments, agent=MARKUP, cwd=f"/{long}").review, by=MARKUP, why=long)
        gate.check(MARKUP, arguments, agent=MARKUP, enforce=True)
        case.action(outcome=MARKUP)
    gate.grant(MARKUP, Authority(tools=[MARKUP], max_total={MARKUP: 5}))
    gate.desk.halt(MARKUP, by=MARKUP, why=long)
    for description in (MARKUP, long):
        ServerPins(gate.recorder, [MARKUP], MARKUP).see("tool", [(MARKUP, {MARKUP: description})])
    policies.change(gate.recorder, f"# </textarea>{long}\n", MARKUP, long)
    sqlite_server.key(MARKUP)
    index_all(gate.recorder)
    page = sign_in(sqlite_server.url, "admin", sqlite_server.user("admin", "admin"), viewport=PHONE)
    showing_it = set()
    for path in crawl(page):
        assert page.locator(".planted").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
        if MARKUP in page.inner_text("main"):
            showing_it.add(re.sub(r"(?<=\w/)\w+|\?.*", "", path))
    lists = {"/", "/history", "/cases", "/delegation", "/halts", "/tools", "/keys", "/policy", "/record"}
    assert showing_it >= lists | {"/requests/", "/cases/", "/tools/", "/policy/"}


def test_every_page_of_the_demo_is_clean_and_fits_a_phone(sign_in, tmp_path, state_home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "gatepost", "demo", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url, name, password = [demo.stdout.readline() for _ in range(5)][2:]
            page = sign_in(*(line.split()[-1] for line in (url, name, password)), viewport=PHONE)
            expect(page.locator(".queue li")).to_have_count(5)
            for path in crawl(page):
                assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
                assert page.locator("main > .card > .empty:visible").count() == 0 or "?" in path, path
                assert (
                    page.locator("input:not([type=hidden], [hidden], label *), textarea:not(label *)").count() == 0
                ), path
                expect(page.locator(".strip")).to_contain_text("Halted: mailer")
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert list(tmp_path.iterdir()) == []
    assert not state_home.exists()

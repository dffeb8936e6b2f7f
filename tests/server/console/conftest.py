import os
import shutil

import pytest

from gatepost import Gate

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def gate(sqlite_server):
    """An embedded gate on the server's own store."""
    with Gate(state_dir=sqlite_server.settings.state_dir, policy={"reviews": {"two_people": ["pay"]}}) as opened:
        yield opened


# Not for the session: Playwright keeps an event loop running in this thread, which other tests need for their own.
@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        missing = pytest.fail if os.environ.get("GATEPOST_TEST_BROWSER") == "1" else pytest.skip
        missing("Chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=OFFLINE) as launched:
        yield launched


@pytest.fixture
def sign_in(browser):
    """Opens a signed-in page. The test fails on a script's error, a breach of the content policy or another host."""
    contexts, complaints = [], []

    def hear(message):
        # Chromium also reports a page's own status, which tests of refusals expect.
        is_refusal = message.text.startswith("Failed to load") and "/static/" not in message.location["url"]
        if message.type in ("error", "warning") and not is_refusal:
            complaints.append(message.text)

    def refuse(route):
        complaints.append(route.request.url)
        route.abort()

    def open_page(url, name, password, **options):
        contexts.append(context := browser.new_context(base_url=url, **options))
        context.route(lambda address: not address.startswith(f"{url}/"), refuse)
        page = context.new_page()
        page.on("console", hear)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.goto("/")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{url}/")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []

"""The page in headless Chromium, against the real server."""

import signal
import sys
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect

import aucrank
from aucrank._review.decisions import Decision
from aucrank._review.web.session import Session
from benchmarks.review_server import CHROMIUM, chromium, running
from tests.review.helpers import DATA, POSITIVES, TRUTH, answer, decisions, in_empty_folder, open_loop  # noqa: F401
from tests.review.test_loop import IS_POSITIVE, offered, with_all_found
from tests.review.web.helpers import answers, served

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser):
    """Tabs of one browser profile. A script's error, or a breach of the page's policy, fails the test."""
    faults = []

    def open_tab(address):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(address)
        return page

    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        context.set_default_timeout(60_000)
        yield open_tab
    assert faults == []


def shown(page):
    return page.locator("#row:not([hidden]) h2 bdi").inner_text()


def check(page, count):
    """Answer truly by keyboard, and give the IDs."""
    names = []
    for _ in range(count):
        names.append(shown(page))
        page.keyboard.press("y" if TRUTH[names[-1]] else "n")
    return names


def saved(page):
    expect(page.locator("#saved")).to_have_text("All saved")


def return_to(page):
    """As when the user comes back to a tab, which then asks the server at once and not at its next turn."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def search(page, query):
    page.keyboard.press("/")
    page.keyboard.insert_text(query)
    page.keyboard.press("Enter")
    expect(page.locator("#results .opener:focus")).to_contain_text(query)


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_whole_job(open_tab):
    DATA.write_csv("table.csv")
    with running("review", "table.csv", "--id", "id", "--project", "study.review", "--port", "0") as server:
        page = open_tab(server.address)
        expect(page.get_by_role("searchbox")).to_be_focused()
        page.keyboard.press("Escape")
        search(page, POSITIVES[0])
        page.keyboard.press("y")
        expect(page.get_by_role("button", name="Start checking")).to_be_enabled()
        page.keyboard.press("1")
        names = [POSITIVES[0], *check(page, 31)]
        page.keyboard.press("u")
        assert shown(page) == (undone := names.pop())

        page.keyboard.press("3")
        expect(page.locator("#matches")).to_contain_text("31 rows")
        search(page, changed := names[5])
        page.keyboard.press("n" if TRUTH[changed] else "y")
        page.keyboard.press("1")
        saved(page)

        server.process.kill()
        server.process.wait()
        names += check(page, 2)
        assert names[-2] == undone
        expect(page.get_by_role("alert")).to_contain_text("This browser keeps 2 unsaved decisions")

    with running("review", "--project", "study.review", "--port", str(urlsplit(server.address).port)) as server:
        return_to(page)
        expect(page.get_by_role("alert")).to_contain_text("This address has expired")
        saved(open_tab(server.address))
        return_to(page)
        expect(page.get_by_role("alert")).to_be_empty()
        names += check(page, 1)
        expected = {name: TRUTH[name] != (name == changed) for name in names}
        page.keyboard.press("2")
        expect(page.get_by_role("img", name=f"{sum(expected.values())} found in 34 checks")).to_be_visible()
        page.keyboard.press("4")
        with page.expect_download() as download:
            page.get_by_role("button", name="labels.csv").click()
        assert dict(pl.read_csv(download.value.path()).select("id", "positive").rows()) == expected
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0 and "Traceback" not in server.process.stderr.read()
    with aucrank.Review(project="study.review") as review:
        assert decisions(review) == expected and review.history().height == 34 + 3


def test_no_slip_records_twice_or_loses_a_decision(open_tab):
    with served(loop := open_loop()) as client:
        page, names = open_tab(client.address), []
        names.append(shown(page))
        page.get_by_role("button", name="No", exact=True).dblclick()
        names.append(shown(page))
        for _ in range(4):
            page.keyboard.down("n")
        page.keyboard.up("n")
        saved(page)

        # The server records the decision, but its answer is lost. Then the tab is reloaded.
        page.route("**/api/sync", lambda route: (route.fetch(), route.abort()))
        names.append(shown(page))
        page.keyboard.type("myes, sunny 1/2\nn")
        expect(page.get_by_role("alert")).to_contain_text("keeps 1 unsaved decision")
        on_screen = shown(page)
        page.keyboard.type("mdraft")
        page.on("dialog", lambda dialog: dialog.accept())
        page.reload()
        page.unroute_all(behavior="wait")
        return_to(page)
        saved(page)
        assert (shown(page), page.input_value("#note")) == (on_screen, "draft")
        assert answers(loop) == [(name, "no") for name in names] and loop.history()[-1].note == "yes, sunny 1/2"

        page.keyboard.press("u")
        expect(page.locator("#row h2 bdi")).to_have_text(names[-1])
        saved(page)
        assert len(loop.current()) == 2


def test_two_tabs(open_tab):
    with served(loop := open_loop()) as client:
        first, second = open_tab(client.address), open_tab(client.address)
        assert (name := shown(first)) == shown(second)
        first.keyboard.press("y")
        expect(first.locator("#counts")).to_have_text("1 found in 1 checked")
        return_to(second)
        expect(second.locator("#counts")).to_have_text("1 found in 1 checked")
        assert shown(second) == name
        second.keyboard.press("n")
        expect(second.get_by_role("alert")).to_contain_text("meanwhile marked it Yes")
        assert answers(loop) == [(name, "yes")]
        second.get_by_role("button", name="Save No anyway").click()
        saved(second)
        assert answers(loop) == [(name, "yes"), (name, "no")]

        first.keyboard.press("u")
        expect(first.get_by_role("alert")).to_contain_text("marked it No, so that was left")
        assert len(loop.history()) == 2


def test_each_state_speaks_and_text_stays_text(open_tab):
    markup = "<img src=x onerror=alert(1)>"
    with served(None, session := Session(None)) as client:
        page = open_tab(client.address)
        expect(page.locator("#waiting")).to_contain_text("Starting")
        session.failure = markup
        expect(page.locator("#waiting")).to_contain_text(f"could not be opened {markup}")

    texts = [f"{markup} says {'very' * 40} number {number}" for number in range(3)]
    table = pl.DataFrame({"id": [f"{markup}{number}" for number in range(3)], markup: texts, "n": [1, 2, 4]})
    with served(open_loop(table, positives=table["id"][:1].to_list())) as client:
        page = open_tab(client.address)
        assert shown(page).startswith(markup) and page.inner_text(".text") in texts
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.keyboard.type(f"m{markup}\nsn")
        page.get_by_role("link", name="See the skipped rows").click()
        expect(page.locator("#results > li")).to_contain_text([f"Note: {markup}"])
        assert page.locator("img").count() == 0


def test_the_page_says_when_only_a_skipped_row_is_in_the_way(open_tab):
    review = with_all_found()
    (skipped,) = offered(review._loop, 1)
    review._loop.record([Decision(skipped, "skip")])
    while "Nearly" not in repr(review.status()):
        answer(review, 60, IS_POSITIVE)
    with served(review._loop) as client:
        page = open_tab(client.address)
        expect(page.locator("#enough")).to_contain_text("answer the skipped rows")
        expect(page.locator("#enough")).to_be_visible()
        assert skipped not in [row["key"] for row in client.settled()["rows"]]
        assert client.act(key=skipped, answer="no", was="skip") is None
        assert client.settled()["progress"]["canStop"]

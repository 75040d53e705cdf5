import threading
import webbrowser

import aucrank
from aucrank._cli import page
from aucrank._review.loop import Loop
from aucrank._review.web.server import listen
from tests.cli.helpers import attempt, refusal, run, write_job
from tests.review.helpers import TABLE, in_empty_folder  # noqa: F401
from tests.review.web.helpers import Client, visit_instead_of_browser

START = "review table.csv --id id --ignore truth --positives known.txt --project study.review"


def test_a_review_ends_cleanly_and_resumes_from_its_project_alone(monkeypatch):
    write_job(TABLE, known=5)
    seen = visit_instead_of_browser(monkeypatch)
    first, second = run(f"{START} --port 0 --recall 0.8"), run("review --project study.review --port 0")
    tokens = [result.out.split("/")[-2] for result in (first, second)]
    assert tokens[0] != tokens[1] and tokens[0] not in first.err
    assert "2 rows checked" in second.err and "To go on: aucrank review --project study.review" in second.err
    assert seen[0]["project"] == seen[1]["project"] and "80%" in seen[1]["progress"]["verdict"]
    with aucrank.Review(project="study.review") as review:
        assert review.history()["id"].to_list() == [state["rows"][0]["id"] for state in seen]


def test_faults_get_one_message(monkeypatch):
    monkeypatch.setattr(page, "_QUIET_SECONDS", 600)
    write_job(TABLE, known=5)
    with listen(0, "") as taken:
        assert "is in use" in refusal(f"{START} --port {taken.getsockname()[1]}")
    assert "0 to 65,535" in refusal(f"{START} --port 70000")
    assert "no project" in refusal("review --project absent.review --port 0")
    assert "Add --review" in refusal("demo --port 0")
    assert "Leave out --report" in refusal("demo --review --report demo.html")


def test_the_page_follows_a_slow_start_and_hears_of_its_failure(monkeypatch):
    messages, has_begun, is_seen, is_over = [], threading.Event(), threading.Event(), threading.Event()

    def slow_opening(settings, project, progress):
        progress.begin("Reading", 200)
        progress.advance(50)
        has_begun.set()
        is_seen.wait(60)
        raise aucrank.InputError("Line 51 is short.")

    def visit(address):
        has_begun.wait(60)
        messages.append(Client(address).post("sync", actions=[])["message"])
        is_seen.set()
        messages.append(Client(address).settled()["message"])
        is_over.set()

    monkeypatch.setattr(page, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(page, "_LINGER_SECONDS", 60)
    monkeypatch.setattr(Loop, "open", slow_opening)
    monkeypatch.setattr(webbrowser, "open", visit)
    result = attempt("review table.csv --project study.review --port 0")
    assert result.status == 2 and "Line 51" in result.err and is_over.wait(60)
    assert messages == ["Reading: 25%. A large table takes a while.", "Line 51 is short."]

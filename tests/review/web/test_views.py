"""What the server tells the page."""

import io
import threading
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import aucrank
from aucrank._jobs.options import Input, LabelOptions, Learning
from aucrank._review.decisions import Decision
from aucrank._review.loop import Loop
from aucrank._review.settings import Settings
from aucrank._review.web.demo import product_reviews
from aucrank._review.web.explaining import Explainer
from aucrank._review.web.layout import Layout
from aucrank._review.web.standing import standing_of
from tests.review.helpers import DATA, NEGATIVES, POSITIVES, TABLE, in_empty_folder, open_loop  # noqa: F401
from tests.review.web.helpers import answers, served


def test_retries_and_other_tabs_record_nothing_twice():
    with served(loop := open_loop(positives=None)) as client:
        a, b = map(client.key, NEGATIVES[:2])
        assert client.act(token="first", key=a, answer="no") is None
        assert client.act(token="first", key=a, answer="no") is None
        assert client.act(token="same answer", key=a, answer="no") is None
        assert client.act(key=a, answer="skip")["now"] == "no"
        assert client.act(token="other tab", key=b, answer="no") is None
        assert "left as it is" in client.act(key=a, undoes="same answer")["problem"]
        for _ in range(2):
            assert client.act(token="undo", key=a, undoes="first") is None
        assert client.act(token="first", key=a, answer="no") is None
        assert client.act(key=b, answer="skip", was="no") is None
        assert client.act(token="other tab", key=b, answer="no") is None
        assert "left as it is" in client.act(key=b, undoes="other tab")["problem"]
        assert "no row" in client.act(key="absent", answer="no")["problem"]
        assert answers(loop) == list(zip(NEGATIVES[:2] * 2, ["no", "no", "undo", "skip"], strict=True))
        assert [entry.name for entry in loop.current().values()] == [NEGATIVES[1]]
        assert [event["undone"] for event in client.post("row", key=a)["events"]] == [True]


def test_nothing_waits_for_a_refit_and_its_failure_is_told(monkeypatch):
    with served(loop := open_loop()) as client:
        rows, began, may_end = client.settled()["rows"], threading.Event(), threading.Event()

        def endless_refit(_):
            began.set()
            may_end.wait()
            raise aucrank.InputError("No room.")

        monkeypatch.setattr(loop._picker, "learn", endless_refit)
        try:
            client.act(key=rows[0]["key"], answer="no")
            assert began.wait(60) and client.act(key=rows[1]["key"], answer="yes") is None
            assert client.post("sync", actions=[])["rows"] == rows[2:]
            assert client.ids(show="yes") == [client.post("row", key=rows[1]["key"])["row"]["id"]]
        finally:
            may_end.set()
        assert (state := client.settled())["failure"] == "No room." and state["rows"] == rows[2:]
        assert state["progress"]["steps"] == [[0, 0], [1, 0], [2, 1], [2, 1]]
        monkeypatch.delattr(loop._picker, "learn")
        client.act(key=rows[2]["key"], answer="no")
        assert (state := client.settled())["failure"] is None
        assert [row["id"] for row in state["rows"]] == loop.table.names_at(loop.next(30).rows)


def test_no_recall_is_shown_as_a_figure_or_before_rows_are_drawn():
    loop, accounts = open_loop(), {}
    while not (status := loop.status()).can_stop:
        standing = standing_of(loop)
        assert not any("recall" in words for _, words in standing["figures"])
        accounts[status.drawn > 0] = status.recall_at_least, " ".join(standing["account"])
        rows = loop.next(20).rows
        named = zip(loop.table.units.keys_at(rows), loop.table.names_at(rows), strict=True)
        loop.record([Decision(key, "yes" if name in POSITIVES else "no", None) for key, name in named])
    assert accounts[False][0] > 0.01 and "%" not in accounts[False][1] and "drawn at random" in accounts[False][1]
    assert f"guarantee {int(100 * accounts[True][0])}%" in accounts[True][1] and "not an estimate" in accounts[True][1]


def test_a_query_is_text():
    texts = ["a.*b (x", "AXXB", "Müller said so", "so said MU\u0308LLER", '5" disk', "100%_\\"]
    table = pl.DataFrame({"id": ["10", "1", "2", "3", "4", "5"], "^a.*$": texts, "n": [1.0, 2, 2, 3, 3, 1]})
    with served(open_loop(table, positives=None)) as client:
        client.act(key=client.key("4"), answer="no", note="Rang twice")
        client.act(key=client.key("5"), answer="skip")
        expected = {"a.*b": ["10"], "(": ["10"], "müller SO": ["2", "3"], '"said so"': ["2"], '5"': ["4"]}
        expected |= {"%_\\": ["5"], "rang disk": ["4"], "1": ["1", "10", "5"], "absent": []}
        assert {query: client.ids(query) for query in expected} == expected
        shown = {"decided": ["5", "4"], "no": ["4"], "yes": [], "known": [], "open": ["10", "1", "2", "3", "5"]}
        assert {show: client.ids(show=show) for show in shown} == shown
        assert [row["id"] for row in client.find(offset=4)["rows"]] == ["4", "5"]


def test_a_card_has_usual_values_and_hides_what_is_ignored():
    table = pl.concat([TABLE, TABLE.head(1)]).with_columns(name=pl.format("N{}", pl.int_range(pl.len())))
    loop = Loop.open(Settings(Input(table, "id", keep=("name",)), learning=Learning(ignore=["truth", "name"])))
    (card,) = Layout(loop.table, loop.encoded.schema).cards(np.array([0]), [[]], [{}])
    fields = {field["name"]: (field["value"], field["usual"]) for field in card["fields"]}
    assert list(fields) == ["name", "a", "b", "c"]
    assert fields["a"] == (str(table["a"][0]), "{} to {}".format(*np.quantile(table["a"], [0.25, 0.75])))
    commonest, count = table["c"].value_counts(sort=True).row(0)
    assert fields["c"][1] == f"{commonest} ({count / table.height:.0%})"
    assert [cells[0] for cells in card["others"]["rows"]] == ["N0", "N200"]


def test_rows_from_the_bottom_of_the_list_have_reasons_too():
    explainer = Explainer.of(loop := open_loop(positives=POSITIVES[:30]))
    bottom = loop.remaining().rows[-20:]
    assert explainer.model.score(DATA, reasons=1)["reason_1"].gather(bottom).fill_null("").eq("").any()
    assert all(explainer.reasons(bottom))


def test_telling_words_are_marked_and_no_card_has_a_score():
    table, _ = product_reviews(0)
    smoky = table.filter(pl.col("review").str.contains("(?i)smoke"))["id"].to_list()
    with served(open_loop(table, positives=smoky[1:])) as client:
        state = client.settled()
        assert "smoke" in client.post("row", key=client.key(smoky[0]))["row"]["texts"][0]["words"]
        assert {*state["rows"][0]} == {"key", "id", "idColumn", "texts", "fields", "unshown", "reasons", "size"}


def test_exports_keep_formulas_from_running():
    table = DATA.with_columns(id="=" + pl.col("id"))
    with served(open_loop(table, positives=[f"={POSITIVES[0]}"])) as client:
        client.act(key=client.key(NEGATIVES[0]), answer="no", note="@SUM(1)")
        names = [name for offer in client.settled()["exports"] for name in offer["files"]]
        made = {name: client.post("export", name=name) for name in names}
    assert pl.read_csv(made["labels.csv"]).select("id", "note").row(1) == (f"'={NEGATIVES[0]}", "'@SUM(1)")
    assert pl.read_excel(io.BytesIO(made["labels.xlsx"]))["note"].to_list() == [None, "@SUM(1)"]
    remaining = pl.read_excel(io.BytesIO(made["remaining.xlsx"]))
    assert ("'" + remaining["id"]).equals(pl.read_csv(made["remaining.csv"])["id"]) and remaining.height == 198
    Path("model.zip").write_bytes(made["model.zip"])
    scores = remaining.join(aucrank.load("model.zip").score(table), on="id")
    assert scores["score"].to_list() == pytest.approx(scores["score_right"].to_list(), abs=1e-4)
    assert made["report.html"].startswith(b"<!doctype html>") and "remaining.ris" not in made


def test_citations_are_exported_as_they_came():
    titles = [f"A study of {animal} in the wild" for animal in ("red foxes", "grey owls", "red deer", "grey seals")]
    Path("papers.ris").write_text("".join(f"TY  - JOUR\nID  - {n}\nTI  - {t}\nER  - \n" for n, t in enumerate(titles)))
    with served(Loop.open(Settings(Input("papers.ris", "id"), LabelOptions(positives=["0"])))) as client:
        card = client.settled()["rows"][0]
        assert [part["name"] for part in card["texts"] + card["fields"]] == ["title", "type"]
        assert client.post("export", name="remaining.ris").count(b"TI  - A study") == 3

import json
import re
import zipfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import aucrank
from aucrank._columns import ColumnOptions, importances, infer_schema, reasons, survey, with_traits
from aucrank._core.labels import N, P, U
from aucrank._core.matrices import dense
from tests.columns.helpers import block, infer


def explained(data, known, n=1, group=P, counts=None):
    """The schema, and the reasons of a model that looks for rows like the positives, or unlike the negatives."""
    schema, groups = infer(data).schema, np.where(known, group, U)
    schema = with_traits(schema, block(data), groups, counts or np.bincount(groups, minlength=3))
    X = dense(schema.transform(block(data)))
    weights = (X[known].mean(axis=0) - X.mean(axis=0)) * (1 if group == P else -1)
    return schema, reasons(schema, lambda X: X @ weights, block(data), n)


def test_each_group_counts_by_its_size_in_the_table():
    data, known = {"plan": ["Month"] * 9 + ["Year"] + ["Month"] * 5 + ["Year"] * 15}, np.arange(30) < 10
    assert explained(data, known)[1][0] == ("plan = Month (90% of known, 47% of all)",)
    assert explained(data, known, counts=(10, 0, 990))[1][0] == ("plan = Month (90% of known, 26% of all)",)


def test_a_range_holds_the_value_and_the_shares_that_it_states():
    rng = np.random.default_rng(0)
    x = rng.lognormal(3, 1, 2000).round(2)
    known = rng.random(2000) < np.where(x < 10, 0.2, np.where(x < 20, 0.12, 0.01))
    found = [(value, row[0]) for value, row in zip(x, explained({"x": x}, known)[1], strict=True) if row]
    assert len(found) > 400
    for value, reason in found:
        low, high, *shares = re.search(r"\((?:(.+) to )?([\d.]+)(?: or less)?: (\d+)% .* (\d+)%", reason).groups()
        inside = (x >= float(low or 0)) & (x <= float(high))
        assert float(low or 0) <= value <= float(high)
        assert [int(share) for share in shares] == [round(100 * inside[known].mean()), round(100 * inside.mean())]


def test_a_value_that_positives_have_no_more_often_is_no_reason():
    data, known = {"plan": ["a", "b"] * 50, "x": np.arange(100) // 2 % 5 * 1.5}, np.arange(100) < 20
    schema, _ = explained(data, known)
    assert set(reasons(schema, lambda X: X @ [1, 0, 1], block(data), 2)) == {()}


def test_only_telling_words_are_named_and_the_model_holds_none(tmp_path):
    notes = [f"{'Refund, of the 2024' if i < 10 else 'thanks a lot'} order {chr(97 + i % 26)}{i}" for i in range(50)]
    schema, found = explained({"note": notes}, np.arange(50) < 8)
    assert found == [('note has "refund" (100% of known, 20% of all)',)] * 10 + [()] * 40
    aucrank.save(schema, tmp_path / "schema")
    with zipfile.ZipFile(tmp_path / "schema") as archive:
        assert not any(b"refund" in archive.read(name) for name in archive.namelist())
    assert aucrank.load(tmp_path / "schema").traits.low.tolist() == schema.traits.low.tolist()


DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(70)]


@pytest.mark.parametrize(
    ("cells", "known", "expected"),
    [
        (DAYS, range(5, 70, 7), "x = 2024-01-06 (a Saturday: 100% of known, 14% of all)"),
        (DAYS[:7] * 10, [5, 6, 12, 13, 19], "x = 2024-01-06 (2024-01-06 or later: 100% of known, 29% of all)"),
        ([None] * 10 + [1.5, 2.5] * 30, range(8), "x is missing (100% of known, 14% of all)"),
        (["yes"] * 10 + ["no"] * 60, range(8), "x = yes (100% of known, 14% of all)"),
        (["90,5%", "80,5%", *["1%", "2%"] * 4] * 7, [0, 1, 10, 11], "x = 90,5% (80,5% or more: 100% of known, 20%"),
    ],
)
def test_a_trait_is_worded_as_its_kind_is(cells, known, expected):
    (reason,) = explained({"x": cells}, np.isin(np.arange(70), known))[1][known[0]]
    assert reason.startswith(expected)


def test_without_positives_a_reason_is_what_negatives_seldom_have():
    found = explained({"plan": ["a"] * 30 + ["b"] * 20}, np.arange(50) < 20, group=N)[1]
    assert (found[0], found[-1]) == ((), ("plan = b (0% of known negatives, 40% of all)",))


def test_a_libsvm_feature_has_shares_too():
    rows = block({"label": [0] * 40}, sparse=sparse.csr_array(np.array([[0, 5.0]] * 10 + [[1.0, 0]] * 30)))
    options = ColumnOptions(ignore=("label",))
    schema = infer_schema(survey(rows, options), options).schema
    schema = with_traits(schema, rows, np.where(np.arange(40) < 8, P, U), (8, 0, 32))
    assert reasons(schema, lambda X: X @ [1, 2], rows, 1)[9:11] == [("feature 1 = 5 (100% of known, 25% of all)",), ()]


def test_an_infinite_date_is_explained():
    days = pl.Series("x", [2**31 - 1] * 10 + [19000 + day for day in range(60)], pl.Int32).cast(pl.Date)
    assert explained(days.to_frame(), np.arange(70) < 8)[1][0][0].startswith("x = infinity (")


def test_a_wide_table_takes_few_scorings():
    X, scored = np.random.default_rng(0).normal(size=(100, 80)), []
    X[:30, 7] += 3
    data = pl.DataFrame(X, [f"x{j:03}" for j in range(80)])
    schema = with_traits(infer(data).schema, block(data), np.where(np.arange(100) < 20, P, U), (20, 0, 80))

    def score(X):
        scored.append(len(X))
        return X[:, 7] + 0.01 * X.sum(axis=1)

    assert all(row[0].startswith("x007 = ") for row in reasons(schema, score, block(data.top_k(20, by="x007")), 2))
    assert len(scored) == 2 and sum(scored) <= 20 * 13
    assert next(iter(importances(schema, score, block(data)))) == "x007"
    assert sum(scored) < 6500


@pytest.mark.filterwarnings("ignore::aucrank.RankingWarning")
def test_a_model_without_shares_keeps_its_reasons():
    path = Path(__file__).parents[1] / "storage" / "format_1" / "table-samult.zip"
    rows = pl.DataFrame(json.loads(path.with_suffix(".json").read_text())["rows"])
    assert aucrank.load(path).score(rows, reasons=2).row(1)[2:] == (
        'note has "refund", "slow"',
        "plan = Gold (as in 36% of rows)",
    )

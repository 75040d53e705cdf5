"""Durations, vectors and values made of parts."""

import json
import uuid
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import roc_auc_score

import aucrank
from aucrank._columns import transform_checked
from aucrank._columns.cells import keys_of
from aucrank._columns.duration_parsing import parse_durations
from aucrank._columns.sql_export import export_sql
from aucrank._core.errors import InputError
from aucrank._core.matrices import dense
from aucrank._features.robust_scaling import fit_robust_scaling
from aucrank._io.reading import open_table
from tests.columns.helpers import block, infer
from tests.columns.test_reasons import explained
from tests.columns.test_sql_export import check, every_dialect


def features(cells, **options):
    return dense(infer({"x": cells}, **options).schema.transform(block({"x": cells})))


def kind_of(cells):
    return infer({"x": cells, "y": np.arange(len(cells)) % 2}).schema.columns[0].kind


def test_the_spellings_of_a_duration():
    spellings = {
        210299: ["2 days 10:24:59", "2 days, 10:24:59", "58:24:59", "P2DT10H24M59S", "2d 10h 24m 59s", "2.10:24:59"],
        90061: ["1 01:01:01", "+01 01:01:01.000000", "INTERVAL '1 01:01:01' DAY TO SECOND"],
        5400: ["1h 30m", "1H30M", "1,5 hours", "1 hr and 30 mins", "PT90M", "1:30", "0 days 01:30:00.000"],
        -3600: ["-1 days +23:00:00", "-1 day, 23:00:00", "-01:00:00", "-PT1H", "-30m1800s", "-30m -1800s"],
        83.5: ["1:23.5", "83500 ms"],
        2629800: ["P1M", "1 mon"],
        None: ["12", "1h 30", "30m 1h", "1:75", "PT", "12 kg", "2024-01-31 10:00", "10:00 pm", "1h2h"],
    }
    for seconds, texts in spellings.items():
        found = parse_durations(keys_of(pl.Series(texts))).under["h:mm"]
        np.testing.assert_array_equal(found, [np.nan if seconds is None else seconds] * len(texts))


def test_a_column_of_durations_is_the_same_in_any_spelling():
    waits = [timedelta(seconds=int(seconds)) for seconds in np.random.default_rng(0).integers(200_000, size=50)]
    clocks = [f"{wait.days * 24 + wait.seconds // 3600}:{str(wait)[-5:]}" for wait in waits]
    for cells in (clocks, [*map(str, waits)], [pd.Timedelta(wait).isoformat() for wait in waits]):
        np.testing.assert_array_equal(features(cells, size=26), features(waits))
    np.testing.assert_array_equal(features(["59:30", "1:02:03", "12:00"]), features(["3570s", "1h 123s", "12m"]))
    (reason,) = explained({"x": sorted(waits)[::-1]}, np.arange(50) < 10)[1][0]
    assert reason.startswith(f"x = {max(waits)} (4") and "hours or more: 100% of known" in reason


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["10:24:59", "23:00:00"], "date"),
        (["100m", "200m"], "category"),
        (["1980s", "1990s"], "category"),
        (["100m", "2h"], "duration"),
        (["[1,5]", "(5,9]"], "category"),
        (["[1, 2]", "[3]", "[4, 5, 6]"], "category"),
        ([[1, 2], [3, 4]], "vector"),
        (["(1,234.5)", "(2,345.5)"], "number"),
        (["1,234,567,890.5", "2,234,567,890.5"], "number"),
    ],
)
def test_what_only_looks_like_a_duration_or_a_vector(cells, kind):
    assert kind_of(cells * 5) == kind


VECTORS = (np.random.default_rng(0).normal(size=(300, 5)) * [5, 1, 1, 0.1, 0.01] + 40).round(4)


def test_a_vector_keeps_its_geometry_in_any_form(monkeypatch):
    X = features(pl.Series(VECTORS))
    monkeypatch.setattr("aucrank._columns.kinds.vector._NUMBERS_AT_ONCE", 400)
    np.testing.assert_allclose(pdist(X) / pdist(X)[0], pdist(VECTORS) / pdist(VECTORS)[0])
    for cells in (VECTORS.tolist(), [*map(json.dumps, VECTORS.tolist())], [*map(str, VECTORS)]):
        np.testing.assert_array_equal(features(cells, size=130), X)


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: str(tuple(row)),
        lambda row: [row],
        lambda row: str(list(np.array(row))),
        lambda row: " ".join(map(str, row)),
        lambda row: ",".join(map(str, row)),
        lambda row: {"type": 1, "size": None, "indices": None, "values": row},
    ],
)
def test_other_spellings_of_a_vector(spell):
    (read,) = open_table(pl.DataFrame({"x": [*map(spell, VECTORS.tolist())]})).blocks()
    np.testing.assert_array_equal(features(read.frame["x"]), features(pl.Series(VECTORS)))


def test_a_vector_in_json_lines(tmp_path):
    frame, path = pl.DataFrame({"id": range(300), "x": VECTORS}), tmp_path / "t.jsonl"
    frame.write_ndjson(path)
    known = np.argsort(VECTORS[:, 0])[-60::2].tolist()
    lists = [aucrank.rank(data, id="id", positives=known, method="samult").list for data in (frame, path)]
    np.testing.assert_allclose(*(found["score"] for found in lists))


def test_odd_vectors_are_named_and_set_no_scale():
    cells = [None, [1.0], [1e30, None, np.inf, 0.0, 0.0], *VECTORS.tolist()]
    found = infer({"x": cells})
    X, drift = transform_checked(found.schema, block({"x": cells}))
    assert "1 of its 302 values" in found.warnings[0] and "'[1.0]'" in drift.warnings(found.schema)[0]
    assert X[:3, -1].tolist() == [1, 1, 0] and np.abs(X).max() < 20 and X[3:, 0].std() > 1
    assert "far from" in transform_checked(found.schema, block({"x": -VECTORS}))[1].warnings(found.schema)[0]
    with pytest.raises(InputError, match="its lists differ in length"):
        infer({"x": [[0.5], [1.5, 2.5]]})


def test_the_blend_sees_a_wide_vector_whole_and_unbent():
    X = np.random.default_rng(0).normal(size=(30, 1538)) * np.geomspace(1, 0.01, 1538)
    scaling = fit_robust_scaling(X, np.ones(30), [range(1, 1537)])
    ratios = pdist(scaling.transform(X)[:, 1:-1]) / pdist(X[:, 1:-1])
    assert scaling.complete and np.ptp(ratios) < 1e-5 * ratios[0]


def test_a_pandas_column_of_arrays_reaches_the_blend_as_one():
    rng, truth = np.random.default_rng(0), np.arange(50) < 20
    vectors = np.hstack([rng.normal(4 * truth)[:, None], 0.01 * rng.normal(size=(50, 30))])
    table = pd.DataFrame({"id": range(50), "x": list(vectors)})
    ranking = aucrank.rank(table, id="id", positives=range(10), reasons=1, compact=False)
    assert roc_auc_score(truth[ranking.list["id"]], ranking.list["score"]) > 0.97
    assert ranking.list["reason_1"][0] == "x as a whole (31 numbers)"
    assert len(ranking.model.scorer.members[0].view.knots) == 2 * 31


PAGES = [f"https://{'abc'[i % 3]}.example/{'Café' if i < 20 else 'news'}/{i}?x" for i in range(80)]


def test_the_parts_that_repeat_are_used():
    schema, found = explained({"x": PAGES}, np.arange(80) < 12)
    assert schema.columns[0].parts == ("news", "a", "b", "c", "café")
    assert found[15] == ('x has "café" (100% of known, 25% of all)',)
    assert kind_of([f"user{i}@{'ab'[i % 2]}.example" for i in range(40)]) == "parts"
    assert kind_of([f"{'AB'[i % 2]}-{i % 4}-{1000 + i}" for i in range(40)]) == "parts"


def test_identifiers_have_no_parts_that_repeat():
    rng = np.random.default_rng(0)
    ids = {
        "a": [str(uuid.UUID(bytes=rng.bytes(16), version=4)) for _ in range(3000)],
        "b": [f"CUST-{i:05}" for i in range(3000)],
        "c": [f"{rng.integers(1000):03}-{i}x" for i in range(3000)],
    }
    assert infer(ids | {"x": rng.normal(size=3000)}).schema.names == ("x",)


@every_dialect
def test_parts_are_exported_and_the_other_kinds_refused(dialect):
    check(
        infer({"x": [*PAGES, None]}).schema, pl.DataFrame({"x": [*PAGES[18:22], None, "CAFÉ", "cafés_a", "z"]}), dialect
    )
    for cells in (["1h", "2h"], [[0.5], [1.5]]):
        with pytest.raises(InputError, match="--ignore x"):
            export_sql(infer({"x": cells}).schema, 0, np.ones(1), dialect=dialect, table="t")


def test_a_vector_beside_a_text_is_sparse_and_explained():
    notes = [
        f"{'refund' if i < 20 else 'thanks'} for the {uuid.UUID(int=7**45 // (i % 30 + 1))} order" for i in range(60)
    ]
    vectors = [None, *(VECTORS[:59] + 9 * (np.arange(1, 60) < 20)[:, None]).tolist()]
    schema, found = explained({"note": notes, "x": vectors}, np.arange(60) < 12, n=2)
    assert schema.is_sparse and schema.vectors == (range(schema.width - 6, schema.width - 1),)
    assert "x as a whole (5 numbers)" in found[15]

from datetime import date, timedelta
from functools import reduce

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import aucrank
from aucrank._columns import (
    ColumnOptions,
    Survey,
    find_leaks,
    importances,
    infer_schema,
    number_parsing,
    reasons,
    survey,
    surveys,
    transform_checked,
)
from aucrank._core.errors import InputError
from aucrank._core.labels import P, U
from aucrank._core.matrices import dense
from aucrank._io.reading import open_table
from tests.columns.helpers import block, infer


def table(n=6000, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "price": rng.lognormal(6, 1, n).round(2),
            "plan": rng.choice(["Gold", "Basic plan"], n, p=[0.2, 0.8]),
            "paid": rng.random(n) < 0.3,
            "day": [date(2020, 1, 1) + timedelta(int(d)) for d in rng.integers(900, size=n)],
        }
    )


def test_format_and_block_size_change_nothing():
    typed = table()
    text = typed.with_columns(
        pl.col("price").cast(pl.String).str.replace(".", ",", literal=True) + " €",
        pl.col("plan").str.to_uppercase() + " ",
        pl.col("paid").replace_strict({True: "Yes", False: "no"}),
        pl.col("day").dt.strftime("%d.%m.%Y"),
    )
    schema = infer(typed).schema
    expected = schema.transform(block(typed))
    for other in (schema.restyled(ColumnOptions(date_order="dmy")), infer(text, size=1700).schema):
        np.testing.assert_array_equal(other.transform(block(text)), expected)
    np.testing.assert_array_equal(schema.transform(block(typed[5:6, ::-1])), expected[5:6])
    assert schema.transform(block(text[:0])).shape == (0, schema.width)
    with pytest.raises(InputError, match="'plan'"):
        schema.transform(block(typed.drop("plan")))


def test_a_workbook_and_a_saved_schema_give_the_same_features(tmp_path):
    typed = table(200).with_columns(note=pl.format("a note on {} today", "price"))
    schema = infer(typed).schema
    typed.write_excel(tmp_path / "t.xlsx")
    (sheet,) = open_table(tmp_path / "t.xlsx").blocks()
    aucrank.save(infer(sheet.frame).schema, tmp_path / "schema")
    loaded = aucrank.load(tmp_path / "schema")
    np.testing.assert_array_equal(dense(loaded.transform(sheet)), dense(schema.transform(block(typed))))
    assert transform_checked(loaded, sheet)[1].warnings(loaded) == []


def test_sampled_quantiles_depend_on_neither_blocks_nor_format(monkeypatch):
    monkeypatch.setattr(surveys, "QUANTILE_ROWS", 500)
    rng, options = np.random.default_rng(0), ColumnOptions()
    x = np.where(rng.random(6000) < 0.4, -999, rng.normal(size=6000).round(5))
    typed = pl.DataFrame({"x": np.where(rng.random(6000) < 0.1, np.nan, x), "rare": 5.0 * (np.arange(6000) == 17)})
    found = []
    for frame, size in ((typed, 6000), (typed, 7 * 99), (typed.cast(pl.String), 2500)):
        parts = (survey(block(frame[at : at + size]), options, at, 6000) for at in range(0, 6000, size))
        schema = infer_schema(reduce(Survey.merge, parts), options).schema
        found.append(schema.transform(block(frame)))
    np.testing.assert_array_equal(found[0], found[1])
    np.testing.assert_array_equal(found[0], found[2])
    assert found[0][17, 0] > found[0][16, 0]
    assert schema.columns[1].missing == typed["x"].is_nan().sum()
    assert transform_checked(schema, block(typed))[1].warnings(schema) == []


def test_a_lone_counter_is_used_unless_it_is_named_as_one():
    found = infer({"x": range(1, 21), "k": "a"})
    assert (found.schema.names, "consecutive" in found.warnings[0]) == (("x",), True)
    with pytest.raises(InputError, match="--type row=number"):
        infer({"row": range(1, 21)})


def test_letter_codes_are_not_merged_and_curly_quotes_are():
    schema = infer({"code": ["n", "f", "y"] * 4, "name": ["O'Neil", "O’Neil", "x"] * 4}).schema
    assert [column.levels for column in schema.columns] == [("f", "n", "y"), ("o'neil", "x")]


def test_dates_may_move_on_but_not_out_of_reach():
    schema = infer(table()).schema
    for shift, expected in (("400d", 0), ("-100y", 1), ("20y", 1)):
        moved = table(50, 1).with_columns(pl.col("day").dt.offset_by(shift))
        assert sum("dates far" in w for w in transform_checked(schema, block(moved))[1].warnings(schema)) == expected


def test_stray_words_are_named_and_outliers_do_not_set_the_scale():
    data = {"x": [*map(str, 1.7e9 + np.arange(200) % 50), "pending", "inf", "1e30", " "]}
    found = infer(data)
    assert "'pending'" in found.warnings[0]
    assert found.schema.transform(block(data))[:200, 0].std() > 0.5


def test_identifiers_constants_and_empty_columns_are_left_out():
    n, unique = np.arange(100), np.random.default_rng(0).choice(10**6, 100, replace=False)
    found = infer(
        {"n": n, "code": [f"c{i}" for i in n], "userId": unique, "income": unique, "k": ["a"] * 100, "e": [""] * 100},
        size=30,
    )
    assert found.schema.names == ("income",)
    assert len(found.guesses) == 5


@pytest.mark.parametrize(
    ("cells", "flag"), [(["1,234", "5"], "--decimal"), (["01/02/2024", "3/4/2024"], "--date-order")]
)
def test_ambiguity_names_its_flag(cells, flag):
    with pytest.raises(InputError, match=flag):
        infer({"x": cells})


def test_very_many_categories_are_hashed():
    data = {"x": [f"k{i % 21000}" for i in range(63000)]}
    X = infer(data, size=25000).schema.transform(block(data))
    assert (X[:21000] != X[21000:42000]).nnz == 0
    assert len(np.unique(X.indices)) > 15000


def test_libsvm_blocks_may_differ_in_width():
    narrow, wide = (block({}, sparse=sparse.csr_array(np.array(rows))) for rows in ([[0, 2.0]], [[0, 4.0, 0, 5.0]]))
    options = ColumnOptions()
    schema = infer_schema(survey(narrow, options).merge(survey(wide, options)), options).schema
    assert schema.transform(narrow).tolist() == [[0.5, 0]]
    assert reasons(schema, lambda X: X @ [1, 2], wide, 1) == [("feature 3 = 5 (instead of 0)",)]


def test_drift_is_quiet_on_fresh_rows_and_names_what_changed():
    schema = infer(table()).schema

    def warnings(frame):
        return transform_checked(schema, block(frame))[1].warnings(schema)

    assert [w for seed, n in enumerate([1, 3, 10, 30, 300] * 6, 1) for w in warnings(table(n, seed))] == []
    changed = table(20, 1).with_columns(pl.col("price") * 100, plan=pl.lit("Silver"), paid=None, day=pl.lit("soon"))
    assert [w.split("'")[1] for w in warnings(changed)] == ["day", "paid", "plan", "price"]
    assert "'soon' (t.csv, line 2)" in warnings(changed)[0]


@pytest.mark.parametrize(
    ("file", "label", "value", "leaks"),
    [
        ("hotel-bookings.csv.gz", "is_canceled", "1", ["reservation_status"]),
        ("telco-churn.csv", "Churn", "Yes", []),
        ("adult-train.csv.gz", "target", ">50K", []),
    ],
)
def test_leaks_with_100_known_positives(shared_data, file, label, value, leaks):
    frame = pl.read_csv(shared_data / "tables" / file, infer_schema=False).drop_nulls(label).sample(4000, seed=0)
    schema, truth = infer(frame, ignore=(label,)).schema, np.flatnonzero(frame[label].str.strip_chars() == value)
    for seed in range(5):
        groups = np.full(len(frame), U)
        groups[np.random.default_rng(seed).choice(truth, 100, replace=False)] = P
        assert [w.split("'")[1] for w in find_leaks(schema, block(frame), groups)] == leaks


def test_a_reviewed_column_is_a_leak():
    frame = table(500).with_columns(reviewed=pl.int_range(500) < 15)
    (warning,) = find_leaks(infer(frame).schema, block(frame), np.where(np.arange(500) < 8, P, U))
    assert "'reviewed'" in warning


def test_reasons_name_values_and_words():
    data = {
        "tenure": [2, 29, 29, 60] * 5,
        "note": [f"{'refund' if i % 4 == 0 else 'thanks'} for {chr(97 + i)} item" for i in range(20)],
    }
    schema = infer(data).schema
    X = schema.transform(block(data))
    weights = X[::4].mean(axis=0) - X.mean(axis=0)
    found = reasons(schema, lambda X: X @ weights, block(data), 2)
    assert "tenure = 2 (typical 29)" in found[0]
    assert any(reason.startswith('note has "refund"') for reason in found[0])
    assert importances(schema, lambda X: X @ np.eye(schema.width)[-1], block(data)) == {"tenure": 1, "note": 0}


def test_the_commonest_level_can_be_a_reason():
    data = {"plan": ["Month"] * 5 + ["Year"] * 3 + [None] * 2, "old": [1] + [0] * 9, "x": [0.0, 9.0] * 5}
    schema = infer(data).schema
    weights = [-1, 1, 0, 0, 0.01]  # Old, Month, Year, no plan and x.
    found = reasons(schema, lambda X: X @ weights, block(data), 1)
    assert found[:2] == [("plan = Month (as in 50% of rows)",)] * 2
    assert found[6] == ("old = 0 (as in 90% of rows)",)
    # For a linear model an effect is the distance from the mean: 0.5 in ten rows against 0.9 and nine times 0.1.
    shares = importances(schema, lambda X: X @ [-1, 1, 0, 0, 0], block(data))
    assert shares["plan"] == pytest.approx(5 / 6.8)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["90%", "12.5%", "3%"], "x = 90% (typical 12.5%)"),
        (["9,5 €", "2,5 €", "1,5 €"], "x = 9,5 € (typical 2,5)"),
        (["7", "3", None, None, None], "x = 7 (usually missing)"),
        ([0.1 + 0.2, 0.2, 0.1], "x = 0.3 (typical 0.2)"),
    ],
)
def test_a_reason_is_written_as_its_cell_is(cells, expected):
    assert reasons(infer({"x": cells}).schema, lambda X: X[:, 0], block({"x": cells}), 1)[0] == (expected,)


@pytest.mark.parametrize(
    ("form", "meant"),
    [("{} kg", "number"), ("SEK {},50", "number"), ("{:02}JAN2024", "date"), ("C{}", None), ("Zone {}", None)],
)
def test_values_that_are_nearly_numbers_or_dates_are_named(form, meant):
    warnings = infer({"x": [form.format(1 + i % 28) for i in range(99)]}).warnings
    assert [f"look like {meant}s" in warning for warning in warnings] == [True] * bool(meant)


def test_only_a_decimal_comma_is_worth_a_remark_and_many_get_one():
    assert infer({"x": ["0.5", "1.234"], "day": ["2024-01-02", "2024-03-04"]}).guesses == ()
    (guess,) = infer(dict.fromkeys("abcde", ("0,5", "1,25"))).guesses
    assert "'a', 'b', 'c', 'd', 'e' is read with a decimal comma" in guess


def test_a_new_file_with_the_other_decimal_mark_is_noticed_in_every_column():
    schema = infer({"price": [0.5, 2.25], "weight": [1200, 900]}).schema

    def warnings(price, weight):
        return transform_checked(schema, block({"price": [price], "weight": [weight]}))[1].warnings(schema)

    assert warnings("1.234", "1200") == []
    schema = infer({"price": ["0.5", "2.25"], "weight": ["1200", "900"]}).schema
    assert warnings("0.5", "1,200") == []
    assert "'weight' has 1 numbers" in warnings("0,5", "1.200")[0]


def test_a_rare_flag_that_became_common_is_drift():
    schema = infer({"x": np.arange(500) < 10}).schema
    (warning,) = transform_checked(schema, block({"x": np.arange(100) < 90}))[1].warnings(schema)
    assert "true in 90% of its values, against 2%" in warning


def test_columns_that_are_parsed_together_are_read_as_each_is_alone():
    rng, n = np.random.default_rng(0), 90
    spellings = {
        "point": ["1.5", "1,234", "7", None],
        "comma": ["1,5", "1,234", "7", "NA"],
        "dmy": ["13/02/2020", "01/02/2020"],
        "mdy": ["02/13/2020", "01/02/2020"],
        "flag": ["1", "0", ""],
        "level": ["7", "1.5", "Gold", "gold "],
    }
    frame = pl.DataFrame(
        {name: [cells[i] for i in rng.integers(len(cells), size=n)] for name, cells in spellings.items()}
    )
    alone = [infer(frame[[name]]).schema.transform(block(frame)) for name in sorted(spellings)]
    np.testing.assert_array_equal(infer(frame).schema.transform(block(frame)), np.hstack(alone))


def test_a_wide_table_takes_few_parses(monkeypatch):
    calls, parse = [], number_parsing.parse_numbers
    monkeypatch.setattr(number_parsing, "parse_numbers", lambda *arguments: calls.append(1) or parse(*arguments))
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 400))).cast(pl.String)
    assert infer(frame).schema.transform(block(frame)).shape == (30, 400)
    assert len(calls) == 2


@pytest.mark.parametrize("cells", [["0.00", "1.00"], ["0%", "100%"], ["$0", "$1"]])
def test_zeros_and_ones_in_other_spellings_are_numbers(cells):
    X = infer({"x": cells * 5}).schema.transform(block({"x": cells}))
    assert X.tolist() == [[-1], [1]]

"""Values whose meaning is not their spelling."""

from datetime import datetime, timedelta
from unicodedata import normalize

import numpy as np
import polars as pl
import pytest

from aucrank._columns import transform_checked
from aucrank._core.matrices import dense
from tests.columns.helpers import as_first_released, block, infer


def features(schema, cells):
    return dense(schema.transform(block({"x": cells})))


def warnings(schema, cells):
    return transform_checked(schema, block({"x": cells}))[1].warnings(schema)


def test_the_order_of_the_columns_changes_no_feature():
    frame = pl.DataFrame({"b": [1.5, 2.5, 9.0], "C": ["x", "y", "x"], "a": [True, False, False]})
    np.testing.assert_array_equal(*(infer(f).schema.transform(block(f)) for f in (frame, frame[:, ::-1])))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["00501", *map(str, range(10001, 10040))], "category"),
        (["0", "01", "02", "110", "7"], "category"),
        (["007", *map(str, range(90, 150))], "number"),
        (["0", "05", "1.5", "2.5"], "number"),
        (["0", "0.5", "10"], "number"),
    ],
)
def test_leading_zeros_make_codes(cells, kind):
    found = infer({"x": cells * 3}, size=70)
    assert found.schema.columns[0].kind == kind
    assert any("leading zeros" in guess and "--type x=number" in guess for guess in found.guesses) == (kind != "number")
    assert infer({"x": cells * 3}, types={"x": "number"}).schema.columns[0].kind == "number"


def test_a_code_that_lost_its_zeros_is_the_same_code():
    schema = infer({"x": ["00501", "10001", "00000"] * 9}).schema
    np.testing.assert_array_equal(features(schema, [501, 10001, 0]), features(schema, ["00501", "10001", "00000"]))
    assert not features(as_first_released(schema), [501]).any()
    both = infer({"x": ["07", "007", "a"] * 3}).schema
    assert features(both, ["007", "07", "7"]).tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize("cells", [["Orléans", "Huế", "서울"] * 2, [f"ÉTÉ à Orléans {c}" for c in "abcdef"]])
def test_an_accent_is_one_with_its_letter(cells):
    apart = [normalize("NFD", cell) for cell in cells]
    schema = infer({"x": cells[:3] + apart[3:]}, size=2).schema
    np.testing.assert_array_equal(features(schema, apart), features(infer({"x": cells}).schema, cells))
    old = as_first_released(schema)
    assert (features(old, apart) != features(old, cells)).any()


MOMENTS = [datetime(2022, 7, 31) + timedelta(hours=30 * i) for i in range(40)]
SERIALS = [44773 + 1.25 * i for i in range(40)]


@pytest.mark.parametrize("cells", [SERIALS, [str(serial).replace(".", ",") for serial in SERIALS]])
def test_serials_are_dates_with_type_and_where_dates_were_fitted(cells):
    schema = infer({"x": MOMENTS}).schema
    for reader in (schema, infer({"x": cells}, types={"x": "date"}).schema):
        np.testing.assert_array_equal(features(reader, cells), features(schema, MOMENTS))
        assert warnings(reader, cells) == []
    np.testing.assert_array_equal(features(schema, [20220731]), features(schema, MOMENTS[:1]))


def test_the_advice_on_unreadable_dates_is_true():
    schema = infer({"x": ["13/02/2020", "14/02/2020"]}).schema
    assert "--date-order" in warnings(schema, ["02/13/2020"])[0]
    assert warnings(schema, ["soon"])[0].endswith("They count as missing.")
    assert warnings(schema, [1700000000])[0].endswith("are read as dates.")
    (warning,) = warnings(as_first_released(schema), [43874])
    assert "--type x=date" in warning and "--date-order" not in warning


def test_numbers_among_dates_are_missing_as_the_warning_says():
    found = infer({"x": [*map(str, MOMENTS), "44773"]})
    assert "--type x=date" in found.warnings[0]
    assert found.schema.read(block({"x": ["44773"]}))[0].missing.all()

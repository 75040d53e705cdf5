import numpy as np
import polars as pl
import pytest

import aucrank
from tests.cli.helpers import refusal, run


def test_one_column_may_drift_but_not_become_unreadable():
    rng = np.random.default_rng(0)
    july = pl.DataFrame({"price": rng.normal(100, 9, 200), "size": rng.normal(size=200), "y": [1] * 20 + [0] * 180})
    july = july.with_columns(pl.col("size") + 2 * pl.col("y"))
    model = aucrank.rank(july, label="y", positive=1, negative=0, method="samult").model
    aucrank.save(model, "model.zip")
    august = july.with_columns(pl.col("price") + 30)
    august.write_csv("august.csv")
    for line in ("score model.zip august.csv", "evaluate model.zip august.csv --label y --positive 1 --negative 0"):
        assert "--allow-drift price" in refusal(f"{line} --strict --allow-drift size")
        run(f"{line} --strict --allow-drift size --allow-drift price")
        assert "'prize'" in refusal(f"{line} --allow-drift prize")
    assert model.score(august, strict=True, allow_drift="price").height == 200
    with pytest.raises(ValueError, match="cannot be read"):
        model.score(august.with_columns(price=pl.lit("dear")), strict=True, allow_drift=["price"])

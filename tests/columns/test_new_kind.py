"""A new column kind takes one file. The test adds one to a copy of the package, and uses it from end to end."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import aucrank
from aucrank._core.errors import InputError

KIND = '''
import numpy as np
import polars as pl

from aucrank._columns.evidence import ParsedKeys
from aucrank._columns.quantity import Quantity
from aucrank._columns.sql.keys import sql_key


class Rating(Quantity):
    """Stars, such as ***."""

    kind = "rating"
    precedence = 40

    @classmethod
    def parse(cls, cells, forced):
        stars = cells.keys.str.extract(r"^(\\*+)$").str.len_bytes().cast(pl.Float64).to_numpy()
        return ParsedKeys({"claimed": ~np.isnan(stars)}, {"": stars})

    def sql_value(self, q):
        key = sql_key(q, q.column(self.name))
        return q.let(f"CASE WHEN ltrim({key}, '*') = '' THEN length({key}) END")
'''

USE = """
import sqlite3
import warnings

import numpy as np
import polars as pl
import pytest

import aucrank
from aucrank._jobs.exporting import model_as_sql

rng = np.random.default_rng(0)
stars = rng.integers(1, 6, 400)
table = pl.DataFrame({"id": range(400), "stars": ["*" * n for n in stars], "mixed": rng.choice(["*", "**", "no"], 400)})
known = np.flatnonzero(stars == 5)[:30].tolist()
with warnings.catch_warnings(action="ignore"):
    fitted = aucrank.rank(table, id="id", positives=known, method="samult", types={"mixed": "rating"}).model
    with pytest.raises(ValueError, match="vector, number, duration, date, rating, text, parts, category"):
        aucrank.rank(table, id="id", positives=known, types={"mixed": "stars"})
aucrank.save(fitted, "model.zip")
model = aucrank.load("model.zip")
assert [(column.kind, column.width) for column in model.schema.columns] == [("rating", 2), ("rating", 1)]

with pytest.warns(aucrank.RankingWarning, match="cannot be read as a rating, such as 'no'"):
    scored = model.score(table, reasons=1)
assert scored["reason_1"][known[0]] == f"stars = ***** (100% of known, {np.mean(stars == 5):.0%} of all)"
with pytest.warns(aucrank.RankingWarning, match="'stars' has shifted"):
    model.score(table.with_columns(stars=pl.lit("*"), mixed=pl.col("mixed").replace("no", None)))

db = sqlite3.connect(":memory:")
db.execute("CREATE TABLE t (id, stars, mixed)")
db.executemany("INSERT INTO t VALUES (?, ?, ?)", table.rows())
np.testing.assert_allclose([row[1] for row in sorted(db.execute(model_as_sql(model, "sqlite", "t")))], scored["score"])
"""


def test_a_kind_takes_one_file(tmp_path):
    shutil.copytree(Path(aucrank.__file__).parent, tmp_path / "aucrank")
    (tmp_path / "aucrank/_columns/kinds/rating.py").write_text(KIND)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with pytest.raises(InputError, match="the column kind 'rating'"):
        aucrank.load(tmp_path / "model.zip")

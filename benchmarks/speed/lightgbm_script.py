"""The rival of `aucrank rank`: python lightgbm_script.py TABLE KNOWN OUTPUT [MONEY_COLUMN ...]"""

import sys

import lightgbm
import polars as pl

table_path, known_path, output, *money = sys.argv[1:]
table = pl.read_csv(table_path, try_parse_dates=True, null_values="NA")
known = table["id"].is_in(pl.read_csv(known_path)["id"].implode())
cells = table.drop("id").with_columns(pl.col(money).str.replace_all("[$,]", "").cast(pl.Float64))
categories = [place for place, dtype in enumerate(cells.dtypes) if dtype == pl.String]
X = cells.with_columns(pl.col(pl.String).cast(pl.Categorical)).select(pl.all().to_physical()).to_numpy()
model = lightgbm.train(
    {"objective": "binary", "verbose": -1}, lightgbm.Dataset(X, known.to_numpy(), categorical_feature=categories)
)
table.select("id", score=model.predict(X)).filter(~known).sort("score", descending=True).write_csv(output)

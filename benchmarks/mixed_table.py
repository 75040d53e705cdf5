"""A made-up table of customers: an ID, and 15 columns of numbers, categories, flags and a date, some with gaps."""

import numpy as np
import polars as pl

MONEY = ("income", "balance", "spend")
_POSITIVE_SHARE = 0.01
_LEVELS = {"plan": 4, "channel": 6, "region": 12, "product": 40}


def customers(n_rows: int, seed: int = 0) -> tuple[pl.DataFrame, np.ndarray]:
    """The table, and which rows are positive: those highest under a noisy rule with a bend and an interaction."""
    random = np.random.default_rng(seed)
    z = random.standard_normal((8, n_rows))
    codes = {name: np.minimum(random.geometric(3 / (n + 3), n_rows), n) - 1 for name, n in _LEVELS.items()}
    active, verified = random.random((2, n_rows)) < [[0.7], [0.4]]
    days = random.integers(0, 1500, n_rows)
    table = pl.DataFrame(
        {
            "id": pl.select(pl.format("C{}", pl.int_range(n_rows))).to_series(),
            "age": (45 + 12 * z[0]).clip(18, 90).astype(int),
            "income": pl.Series(
                np.where(random.random(n_rows) < 0.05, np.nan, np.exp(10.5 + z[1] / 2).round()), nan_to_null=True
            ),
            "balance": (2000 * z[2]).round(2),
            "spend": np.exp(4 + z[3]).round(2),
            "visits": random.poisson(np.exp(1 + z[4] / 2)),
            "calls": random.poisson(np.exp(z[5] / 2)),
            "rating": (3 + z[6]).clip(1, 5).round(1),
            "discount": (0.1 + 0.05 * z[7]).clip(0).round(3),
            **{name: pl.Series([f"{name}_{k}" for k in range(_LEVELS[name])])[code] for name, code in codes.items()},
            "active": pl.Series(["no", "yes"])[active.astype(int)],
            "verified": verified,
            "joined": np.datetime64("2020-01-01") + days.astype("timedelta64[D]"),
        }
    )
    risk = 0.8 * z[3] - 0.5 * z[6] + 0.4 * z[0] ** 2 + 0.6 * z[4] * z[5] + (codes["plan"] == 2) - 0.7 * verified
    risk += days / 1500 + random.standard_normal(n_rows)
    return table, risk > np.quantile(risk, 1 - _POSITIVE_SHARE)


def as_exported(table: pl.DataFrame, seed: int = 0) -> pl.DataFrame:
    """The same customers as a business system writes them: with UUIDs, money, times of day and more gaps."""
    random, n_rows = np.random.default_rng(seed), table.height
    digits = pl.Series(np.frombuffer(random.bytes(16 * n_rows).hex().encode(), "S32")).cast(pl.String)
    seconds = pl.Series(random.integers(0, 86_400_000, n_rows) // 1000 * 1000).cast(pl.Duration("ms"))
    exported = table.with_columns(
        *(pl.Series(name, [_dollars(value) for value in table[name]]) for name in MONEY),
        id=digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-"),
        joined=(table["joined"].cast(pl.Datetime("ms")) + seconds).dt.to_string("%F %T"),
    )
    gaps = {name: pl.Series(random.random(n_rows) < 0.03) for name in table.columns[1:]}
    return exported.with_columns(exported[name].set(rows, None) for name, rows in gaps.items())


def _dollars(value: float | None) -> str | None:
    return None if value is None else f"{'-' * (value < 0)}${abs(value):,.2f}"

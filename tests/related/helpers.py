"""Customers with their orders, and the summaries that aucrank makes of them."""

import warnings
from datetime import datetime, timedelta

import numpy as np
import polars as pl

import aucrank
from aucrank._jobs.options import Input, LabelOptions, Learning
from aucrank._jobs.related import join_events, open_to_learn
from aucrank._jobs.running import start
from aucrank._jobs.segments import Segment

START = datetime(2024, 1, 1)


def shop(customers=200, days=180, seed=0):
    """Customers, their orders in random order, and the IDs of those who order most often. The last has no order."""
    random = np.random.default_rng(seed)
    ids, pace = np.array([f"C{number:03}" for number in range(customers)]), random.lognormal(2.2, 0.7, customers)
    owners = random.permutation(np.repeat(ids[:-1], random.poisson(pace[:-1])))
    n = len(owners)
    orders = {
        "customer": owners,
        "placed": [START + timedelta(seconds=int(second)) for second in random.integers(0, days * 86400, n)],
        "amount": pl.Series(random.lognormal(3, 1, n).round(2)).scatter(np.arange(0, n, 17), None),
        "channel": random.choice(["web", "shop", "phone", "fax"], n, p=[0.5, 0.3, 0.195, 0.005]),
        "gift": random.random(n) < 0.2,
    }
    table = pl.DataFrame({"customer": ids, "age": random.integers(18, 80, customers)})
    keen = ids[np.argsort(-pace * random.lognormal(0, 0.5, customers))[: customers // 5]]
    return table, pl.DataFrame(orders), sorted(set(keen.tolist()) - {ids[-1]})


def summarize(
    table, orders, *, id="customer", as_of=None, related_id=(), related_time=(), ignore=(), types=(), **reading
):
    """The table with its summaries, and what was said of them, without any learning."""
    related = orders if isinstance(orders, dict) else {"orders": orders}
    given = Input.of(table, id, **reading).with_events(related, as_of, related_id, related_time)
    with start() as runner:
        opened, roles, events = open_to_learn(runner, given, LabelOptions(), Learning(ignore=ignore, types=dict(types)))
        joined = join_events(runner, events, opened, roles.id, [Segment(part, ()) for part in opened.parts])
        return pl.concat(block.frame for block in joined.table(opened).blocks()), joined


def ranked(table, orders, known, **options):
    related = orders if isinstance(orders, dict) else {"orders": orders}
    with warnings.catch_warnings(action="ignore", category=aucrank.RankingWarning):
        return aucrank.rank(table, id="customer", positives=known, related=related, method="samult", **options)

import random

import pytest

from fuzz.targets import TARGETS, near_miss


@pytest.mark.parametrize("name", TARGETS)
def test_near_misses_are_read_rightly_or_refused(name, tmp_path):
    (check, seeds), rng = TARGETS[name], random.Random(0)
    for data in (*seeds, *(near_miss(seeds, rng) for _ in range(60))):
        check(data, tmp_path)

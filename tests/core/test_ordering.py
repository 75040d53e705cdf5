import numpy as np
import pytest

from aucrank._core.ordering import ascending, running_sums

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.normal(size=5000),
        RANDOM.choice([-0.0, 0.0, -1.0, 1.0, 5e-324, -np.inf], 4096),
        RANDOM.choice([-1, 1], 3000) * (1 + RANDOM.integers(500, size=3000) * 2.0**-52),
        np.array([2.0, 1, 2]),
        np.zeros(0),
    ],
)
def test_the_order_is_that_of_a_stable_sort(values):
    order, found = ascending(values)
    np.testing.assert_array_equal(order, values.argsort(kind="stable"))
    np.testing.assert_array_equal(found, np.sort(values))


@pytest.mark.parametrize("size", [0, 7, 4096, 5003])
def test_running_sums(size):
    values = RANDOM.integers(-1000, 1000, size).astype(float)
    np.testing.assert_array_equal(running_sums(values), values.cumsum())

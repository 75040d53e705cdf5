"""The caller shares the tasks with its pool, and nobody can tell who did which."""

import threading
import time

import pytest
from threadpoolctl import threadpool_limits

from aucrank._core.threads import in_threads, one_blas_thread


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2):
        yield


def test_each_task_runs_once_and_results_come_in_order_even_when_nested():
    ran, results = [], []

    def outer(number):
        inner = []
        time.sleep(0.002 * (number % 3))
        in_threads(lambda other: number * other, range(4), lambda _, product: inner.append(product))
        ran.append(number)
        return inner

    in_threads(outer, range(30), lambda _, products: results.append(products))
    assert sorted(ran) == list(range(30))
    assert results == [[0, number, 2 * number, 3 * number] for number in range(30)]


def test_the_first_fault_in_order_is_raised_and_no_task_outlives_the_call():
    running, before = set(), threading.active_count()

    def work(number):
        running.add(number)
        time.sleep(0.05 if number == 0 else 0.002)
        running.remove(number)
        raise ValueError(number)

    with one_blas_thread():
        with pytest.raises(ValueError, match=r"^0$"):
            in_threads(work, range(200))
        assert not running
    assert threading.active_count() <= before


def test_the_caller_works_beside_one_thread_for_all_passes_and_starts_no_more():
    workers, allowances, both_at_work = set(), set(), threading.Barrier(2, timeout=30)

    def work(_):
        both_at_work.wait()
        workers.add(threading.current_thread())
        with one_blas_thread() as allowed:
            allowances.add(allowed)

    with one_blas_thread() as allowed:
        if allowed < 2:
            pytest.skip("needs two threads")
        for _ in range(3):
            in_threads(work, range(2))
    assert len(workers) == 2 and threading.current_thread() in workers
    assert allowances == {1}

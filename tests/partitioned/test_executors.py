import asyncio
import errno
import io
import logging
import socket
import sys
import tempfile
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

from aucrank import InputError
from aucrank._distributed import cluster as dask_executor
from aucrank._distributed.connecting import connect
from aucrank._distributed.executors import LocalExecutor
from benchmarks.cluster import running_cluster


@pytest.fixture(scope="module", params=["local", "cluster"])
def executor(request):
    with connect(request.getfixturevalue("cluster").address if request.param == "cluster" else None) as executor:
        yield executor


def test_results_come_in_order_with_progress(executor):
    parts, told = [(len, str(number)) for number in range(40)], []  # Dask would take such a tuple for a task.
    found = executor.map(lambda part: int(part[1]) ** 2, parts, lambda done, total: told.append((done, total)))
    assert list(found) == [number**2 for number in range(40)]
    assert told == [(done, 40) for done in range(41)]
    assert list(executor.map(abs, [])) == []


def test_only_a_few_parts_run_ahead(executor, tmp_path):
    results = executor.map(lambda part: (tmp_path / str(part)).touch(), range(500))
    next(results)
    assert 1 <= len(list(tmp_path.iterdir())) <= 16


def test_the_first_input_error_arrives_unchanged(executor):
    def read(part):
        if part >= 3:
            raise InputError(f"part-{part}.csv is damaged.")

    with pytest.raises(InputError) as caught:
        list(executor.map(read, range(8)))
    assert caught.value.args == ("part-3.csv is damaged.",)


def test_held_items_keep_their_values(executor):
    held = executor.hold(lambda size: [np.arange(size), np.eye(size, order="F")], [3, 0, 900])
    found = held.map(lambda items, offset: [item.sum() + offset for item in items], {2: 1, 1: 5, 0: 0})
    assert list(found) == [[450 * 899 + 1, 901], [5, 5], [3, 3]]


def test_a_full_disk_is_named(monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(InputError, match=r"No space left on device\. Set TMPDIR"):
        LocalExecutor().hold(lambda size: [np.ones(size)], [10])


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(dask_executor, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # Bound and not listening, so the port is ours and refuses.
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"), connect(address):
            pass
    with pytest.raises(InputError, match="address is empty"), connect(""):
        pass


def test_a_scheduler_without_workers_or_lost_midway_is_named(monkeypatch):
    monkeypatch.setattr(dask_executor, "CONNECT_SECONDS", 1.5)
    monkeypatch.setattr(dask_executor, "RESTART_SECONDS", 0)
    with running_cluster(0) as idle, dask_executor.Client(idle.address, set_as_default=False, timeout=1.5) as client:
        with pytest.raises(InputError, match=f"{idle.address} has no workers"), connect(idle.address):
            pass
        executor = dask_executor.DaskExecutor(client)
        with pytest.raises(InputError, match=f"{idle.address} has no workers"):
            list(executor.map(abs, [1]))
        idle.processes[0].kill()
        with pytest.raises(InputError, match=f"{idle.address} stopped"):
            list(executor.map(abs, [1]))


@pytest.mark.parametrize(("threads", "words"), [([{}], "has no workers"), (ConnectionResetError, "stopped")])
def test_a_death_while_results_are_fetched_ends_the_wait(cluster, monkeypatch, threads, words):
    def gather(*_, **__):
        monkeypatch.setattr(client, "nthreads", Mock(side_effect=threads))
        return asyncio.Event().wait()

    monkeypatch.setattr(dask_executor, "RESTART_SECONDS", 0)
    with dask_executor.open_client(cluster.address) as client:
        assert not logging.getLogger("distributed.client").isEnabledFor(logging.ERROR)
        monkeypatch.setattr(client, "gather", gather)
        with pytest.raises(InputError, match=words):
            list(dask_executor.DaskExecutor(client).map(abs, [1]))


def test_the_missing_extra_is_named(cluster, monkeypatch):
    monkeypatch.delitem(sys.modules, "aucrank._distributed.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"aucrank\[dask\]"), connect(cluster.address):
        pass


def test_the_cluster_listens_on_loopback_only(cluster):
    for process in (cluster.processes[0], *cluster.workers.values()):
        assert {link.laddr.ip for link in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}

from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Keeps the embeddings of tests, and of their workers, out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUCRANK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def cluster():
    """A Dask scheduler at `cluster.address`, with two workers. A test that kills one adds another."""
    from benchmarks.cluster import running_cluster

    with running_cluster(2) as running:
        yield running

"""What a new Mac lacks, simulated."""

import os
import sys

import pytest
from threadpoolctl import ThreadpoolController

import aucrank
from aucrank._core import threads
from tests.oracles import make_pnu
from tests.storage.samples import FOLDER


def test_a_missing_openmp_library_is_named(monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: @rpath/libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    for use in (lambda: aucrank.BoostedRanker(2).fit(*make_pnu()), lambda: aucrank.load(FOLDER / "boosted.zip")):
        with pytest.raises(aucrank.InputError, match=r"^Trees need LightGBM.*libomp\.dylib.*brew install libomp"):
            use()


@pytest.mark.parametrize(
    ("openmp", "accelerate", "expected"), [("", "", 8), ("3", "", 3), ("4,2", "6", 4), ("many", "2", 2), ("0", "99", 8)]
)
def test_threads_beside_a_blas_that_cannot_be_seen(monkeypatch, openmp, accelerate, expected):
    monkeypatch.setattr(threads, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", accelerate)
    with threads.one_blas_thread() as allowed:
        assert allowed == expected

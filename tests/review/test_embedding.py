"""A project whose embedding model moves or is replaced."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from aucrank import InputError, Review
from tests.cli.helpers import refusal, run
from tests.columns.tiny_encoder import WORDS, write_encoder
from tests.review.helpers import decisions, warned
from tests.review.helpers import in_empty_folder as in_empty_folder

pytestmark = pytest.mark.filterwarnings("error::aucrank.RankingWarning")


@pytest.fixture(autouse=True)
def project(in_empty_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("AUCRANK_CACHE", str(tmp_path / "cache"))
    texts = [" ".join(words) for words in np.random.default_rng(0).choice(WORDS[1:], (60, 9))]
    pl.DataFrame({"id": range(60), "text": texts}).write_csv("table.csv")
    write_encoder(Path("encoder"))
    with Review("table.csv", id="id", positives=[1], embed="encoder", project="p") as review:
        review.record({2: False})


def test_another_model_in_the_same_folder_is_noticed_once():
    write_encoder(Path("encoder"), seed=1)
    run("batch status --project p")
    with pytest.raises(InputError, match="its files differ"):
        Review(project="p", strict=True)
    assert "its files differ" in run("batch next --project p").err
    assert decisions(Review(project="p")) == {"2": False}
    write_encoder(Path("other"), seed=2)
    warned("its files differ", project="p", embed="other")


def test_a_moved_model_holds_up_only_what_needs_it():
    Path("encoder").rename("moved")
    assert run("batch status --project p --json").summary["checked"] == 1
    run("batch export --project p --labels labels.csv")
    assert "embedding model of" in refusal("batch next --project p")
    Review(project="p", embed=Path("moved")).close()
    assert Review(project="p").next(3).height == 3

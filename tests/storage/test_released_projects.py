"""A review's project of every released format still opens, with the decisions that it had."""

import shutil
from pathlib import Path

import pytest

from aucrank import Review

pytestmark = pytest.mark.filterwarnings("error::aucrank.RankingWarning")


def test_a_project_of_format_1(tmp_path):
    """Its table has a blank and a repeated ID, and a known positive lies outside it. No warning: no key has changed."""
    for name in ("project.review", "project.csv"):
        shutil.copy(Path(__file__).with_name("format_1") / name, tmp_path)
    with Review(project=tmp_path / "project.review") as review:
        assert review.labels().select("id", "positive", "source", "note").rows() == [
            ("A1", True, "start", None),
            ("A2", False, "review", "première"),
            ("row 4", True, "review", "première"),
            ("A5", False, "review", None),
        ]
        assert review.history()["answer"].to_list() == ["no", "yes", "yes", "no", "yes", "undo"]
        status = review.status()
        assert (status.checked, status.found, status.unchecked, status.recall) == (3, 1, 7, 0.9)
        assert review.next(9).shape == (7, 4)
        assert "seen" not in review.model.schema.names

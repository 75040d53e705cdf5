"""Model files of every released format still open, and give the scores that they gave when they were written."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import aucrank
from aucrank._core.records import CLASS_OF_KIND
from aucrank._jobs.persistence import _ESTIMATORS
from tests.storage.samples import FOLDER, scores_of

FILES = sorted(Path(__file__).parent.glob("format_*/*.zip"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_file_gives_its_scores(path, tmp_path):
    expected, model = json.loads(path.with_suffix(".json").read_text()), aucrank.load(path)
    assert type(model).__name__ == expected["type"]
    np.testing.assert_allclose(scores_of(model, expected["rows"], tmp_path), expected["scores"], rtol=1e-9, atol=1e-9)


def test_every_kind_has_a_sample():
    aucrank.load(FILES[0])
    text = ""
    for path in FOLDER.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            text += archive.read("model.json").decode()
    ours = {kind for kind, record in CLASS_OF_KIND.items() if record.__module__.startswith("aucrank.")}
    assert ours - set(re.findall(r'"kind": "(.+?)"', text)) == set()
    assert set(_ESTIMATORS) <= set(re.findall(r'"name": "(.+?)"', text))

import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


def test_there_are_examples():
    assert len(EXAMPLES) >= 4


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_and_ranks_well(path, capsys, monkeypatch):
    if "import torch" in path.read_text():
        pytest.importorskip("torch", reason="needs PyTorch: run `make torch`")
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert float(re.search(r"True AUC: (\S+)", capsys.readouterr().out)[1]) > 0.9

import subprocess
import sys

WITHOUT_TORCH = """
import inspect, sys

class Absent:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError("No module named 'torch'", name=name)

sys.meta_path.insert(0, Absent())
import aucrank
from aucrank import *
inspect.getmembers(aucrank)
print("imported")
aucrank.torch
"""


def test_only_aucrank_torch_needs_pytorch_and_it_names_the_extra():
    result = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], capture_output=True, text=True)
    assert result.stdout.strip() == "imported"
    assert "pip install 'aucrank[torch]'" in result.stderr.splitlines()[-1]

"""A sound zip with edited content is refused, or loads as a model that scores. With its checksum, it scores as before.

The first byte picks the model and whether the checksum stays. Every six after it are one edit.
"""

import io
import json
import warnings
import zipfile
from functools import cache

import numpy as np
import polars as pl

import aucrank

EDITS = [bytes([model, *range(kind, kind + 6)]) for model in range(3) for kind in range(6)] + [
    bytes([3, 0, 9, 0, 2, 0, 0])
]
_VALUES = (
    *(None, True, 0, -1, 10**400, 1e308, "", "estimator", "samult", "schema", "model.json", "arrays/0.npy", [], {}),
    *([[]], [[1], 2], {"float": "nan"}, {"array": "arrays/1.npy"}, {"mapping": {"": 1}}, {"objects": [[1], [2, 3]]}),
    *({"texts": [None, {"mapping": {}}]}, {"kind": "schema", "fields": {}}, "\ud800", "__class__", "self", "get_"),
)


@cache
def _originals(folder):
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
    words = [f"note number {chr(97 + i % 26) * i} here" for i in range(40)]
    table = pl.DataFrame({"x": X[:, 0], "c": ["a", "b"] * 20, "t": words, "id": range(40)})
    with warnings.catch_warnings(action="ignore"):
        ranked = aucrank.rank(table, id="id", positives=list(range(0, 20, 2)), method="samult").model
    found = []
    for model, rows in (
        (aucrank.SAMULT(alpha=1.0).fit(X, y), X),
        (aucrank.KHyperplane(2, alpha=0.1).fit(X, y), X),
        (ranked, table),
    ):
        aucrank.save(model, folder / "model")
        with zipfile.ZipFile(folder / "model") as packed:
            found.append(({name: packed.read(name) for name in packed.namelist()}, rows, _scores(model, rows)))
    return found


def _scores(model, rows):
    with warnings.catch_warnings(action="ignore"):
        return model.decision_function(rows) if isinstance(rows, np.ndarray) else model.score(rows)["score"].to_numpy()


def _slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _slots(node[key])


def _edit(members, index, kind, place, other, byte):
    slots = list(_slots(index)) or [({"": 0}, "")]
    (node, key), (donor, donor_key) = slots[place % len(slots)], slots[other % len(slots)]
    name, value = sorted(members)[byte % len(members)], _VALUES[other % len(_VALUES)]
    if kind < 2:
        node[key] = json.loads(json.dumps(donor[donor_key] if kind else value))
    elif kind == 2:
        removed = node.pop(key)
        if isinstance(node, dict) and isinstance(value, str):
            node[value] = removed
    elif kind == 3:
        place %= 160
        members[name] = members[name][:place] + bytes([other % 256]) + members[name][place + 1 :]
    elif kind == 4:
        members[name] = members[name][: place % 200]
    else:
        stream = io.BytesIO()
        np.save(stream, np.ones([other % 4] * (place % 4), ("f8", "f2", ">i4", "?", "U2", "c8", "O")[other % 7]))
        members[name] = stream.getvalue()


def check_model(data, folder):
    members, rows, scores = _originals(folder)[sum(data[:1]) % 3]
    index = json.loads((members := dict(members)).pop("model.json"))
    if sum(data[:1]) % 4 < 3:
        del index["checksum"]
    for at in range(1, min(len(data) - 5, 50), 6):
        kind, a, b, c, d, byte = data[at : at + 6]
        _edit(members, index, kind % 6, a + 256 * b, c + 256 * d, byte)
    with zipfile.ZipFile(folder / "model", "w") as packed:
        for name, content in (members | {"model.json": json.dumps(index)}).items():
            packed.writestr(name, content)
    try:
        model = aucrank.load(folder / "model")
        # A record from inside a model can stand alone in a file, and scores nothing.
        found = _scores(model, rows) if hasattr(model, "schema") or hasattr(model, "scorer_") else None
    except aucrank.InputError:
        return
    assert "checksum" not in index or np.array_equal(found, scores)

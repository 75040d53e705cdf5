"""A sound zip with edited content loads as a model or is refused. Every six bytes of the input are one edit."""

import io
import json
import zipfile
from contextlib import suppress
from functools import cache

import numpy as np
import polars as pl

import aucrank
from aucrank._columns import ColumnOptions, infer_schema, survey
from aucrank._io.reading import open_table

EDITS = [bytes([model, *range(kind, kind + 6)]) for model in range(3) for kind in range(6)]
_VALUES = (
    *(None, True, 0, -1, 10**400, 1e308, "", "estimator", "samult", "schema", "model.json", "arrays/0.npy", [], {}),
    *([[]], [[1], 2], {"float": "nan"}, {"array": "arrays/1.npy"}, {"mapping": {"": 1}}, {"objects": [[1], [2, 3]]}),
    *({"texts": [None, {"mapping": {}}]}, {"kind": "schema", "fields": {}}, "\ud800", "__class__", "self", "get_"),
)


@cache
def _originals(folder):
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
    words = [f"note number {chr(97 + i % 26) * i} here" for i in range(40)]
    block = next(open_table(pl.DataFrame({"x": X[:, 0], "c": ["a", "b"] * 20, "t": words})).blocks())
    schema = infer_schema(survey(block, ColumnOptions()), ColumnOptions()).schema
    found = []
    for model in (aucrank.SAMULT(alpha=1.0).fit(X, y), aucrank.KHyperplane(2, alpha=0.1).fit(X, y), schema):
        aucrank.save(model, folder / "model")
        with zipfile.ZipFile(folder / "model") as packed:
            found.append({name: packed.read(name) for name in packed.namelist()})
    return found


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
    members = dict(_originals(folder)[sum(data[:1]) % 3])
    index = json.loads(members.pop("model.json"))
    for at in range(1, min(len(data) - 5, 50), 6):
        kind, a, b, c, d, byte = data[at : at + 6]
        _edit(members, index, kind % 6, a + 256 * b, c + 256 * d, byte)
    with zipfile.ZipFile(folder / "model", "w") as packed:
        for name, content in (members | {"model.json": json.dumps(index)}).items():
            packed.writestr(name, content)
    with suppress(aucrank.InputError):
        assert aucrank.load(folder / "model") is not None

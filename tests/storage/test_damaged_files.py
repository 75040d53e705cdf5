"""A sound zip whose content was edited is refused as it loads."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest

import aucrank
from aucrank._jobs.soundness import require_sound
from tests.oracles import make_pnu
from tests.storage.samples import FOLDER


def fields_of(node, kind):
    if isinstance(node, dict) and node.get("kind") == kind and "fields" in node:
        yield node["fields"]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from fields_of(child, kind)


def edit(path, kind, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    index = json.loads(members["model.json"])
    fields = next(fields_of(index, kind))
    if isinstance(fields[name], dict):
        member = fields[name]["array"]
        np.save(stream := io.BytesIO(), change(np.load(io.BytesIO(members[member]))))
        members[member] = stream.getvalue()
    else:
        fields[name] = change(fields[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in (members | {"model.json": json.dumps(index)}).items():
            archive.writestr(member, data)


def shortened(values):
    return values[:-1]


@pytest.mark.parametrize(
    ("sample", "kind", "name", "change"),
    [
        ("table-samult", "column.category", "levels", shortened),
        ("table-sql", "column.category", "levels", shortened),
        ("table-sql", "column.quantity", "scale", lambda _: 0.0),
        ("table-sql", "column.quantity", "cuts", shortened),
        ("table-sql", "schema", "rows", lambda _: 0),
        ("table-sql", "column.category", "missing", lambda _: 10**400),
        ("table-samult", "column.text", "weights", shortened),
        ("table-samult", "linear_scorer", "coef", shortened),
        ("table-libsvm", "column.sparse", "largest", shortened),
        ("pu-auc", "linear_scorer", "coef", lambda values: values[:1]),
        ("pu-auc", "linear_scorer", "coef", lambda values: values * np.nan),
        ("local-coder", "scaling", "factor", lambda values: values[:1]),
        ("kernel-ranksvm", "kernel_scorer", "coef", lambda values: values[:1]),
        ("one-vs-rest", "linear_scorer", "coef", shortened),
    ],
)
def test_a_file_without_a_checksum_is_tried_out(sample, kind, name, change, tmp_path):
    edit(path := shutil.copy(FOLDER / f"{sample}.zip", tmp_path), kind, name, change)
    with pytest.raises(aucrank.InputError, match="damaged"):
        aucrank.load(path)


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [("column.category", "levels", lambda levels: levels[::-1]), ("linear_scorer", "coef", lambda coef: 2 * coef)],
)
def test_the_checksum_finds_even_a_change_that_still_fits(kind, name, change, tmp_path):
    aucrank.save(aucrank.load(FOLDER / "table-samult.zip"), path := tmp_path / "model.zip")
    edit(path, kind, name, lambda same: same)
    aucrank.load(path)
    edit(path, kind, name, change)
    with pytest.raises(aucrank.InputError, match="changed after it was saved"):
        aucrank.load(path)


def test_sound_models_far_from_the_trial_rows_pass():
    X, y = make_pnu()
    X = X * [1e-9, 1, 1e3, 1e9] + [1, 1e9, 1.7e18, 1.7e18]
    for model in (aucrank.KHyperplane(3, alpha=0.1), aucrank.KernelRankSVM(8, alpha=0.1), aucrank.LocalCoder(3)):
        require_sound(model.fit(X, y), "model.zip")
    require_sound(aucrank.SAMULT().partial_fit(X[:3], [1, 1, 1], classes=[0, 1]), "model.zip")

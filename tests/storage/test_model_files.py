import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

import aucrank
from aucrank import InputError
from tests.estimators.test_contract import ESTIMATORS
from tests.oracles import make_pnu


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.aucrank"
    aucrank.save(aucrank.KHyperplane(2, alpha=0.1).fit(*make_pnu()), path)
    return path


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members["model.json"])
    del index["checksum"]  # It would refuse any change as damage.
    change(index)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"model.json": json.dumps(index)}).items():
            archive.writestr(name, data)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_round_trip_keeps_the_kind_arguments_attributes_and_scores(estimator, tmp_path):
    X, y = make_pnu(30, 40, 0)
    X, y = pd.DataFrame(X, columns=list("abcd")), np.where(y == 1, "spam", "ham")
    model = clone(estimator).fit(X, y)
    aucrank.save(model, tmp_path / "m")
    loaded = aucrank.load(tmp_path / "m")
    assert (type(loaded), repr(loaded)) == (type(model), repr(model))
    assert vars(loaded).keys() == vars(model).keys()
    for method in ("decision_function", "predict", "transform"):
        if hasattr(model, method):
            np.testing.assert_array_equal(getattr(loaded, method)(X), getattr(model, method)(X))
    with pytest.raises(ValueError, match="feature names"):
        getattr(loaded, "predict", getattr(loaded, "transform", None))(X[list("bacd")])


def test_the_file_is_json_and_plain_arrays_with_no_import_path(saved):
    with zipfile.ZipFile(saved) as archive:
        text = archive.read("model.json").decode()
        for name in set(archive.namelist()) - {"model.json"}:
            assert np.load(archive.open(name), allow_pickle=False).dtype.kind in "fi"
    assert (json.loads(text)["format"], json.loads(text)["library_version"]) == (1, aucrank.__version__)
    assert "aucrank." not in text


def test_damage_is_refused_or_harmless(saved):
    X, original = make_pnu()[0], saved.read_bytes()
    expected, refused = aucrank.load(saved).decision_function(X), 0
    random = np.random.default_rng(0)
    for place in random.integers(len(original), size=300):
        flipped = original[:place] + bytes([original[place] ^ random.integers(1, 256)]) + original[place + 1 :]
        for data in (flipped, original[:place]):
            saved.write_bytes(data)
            try:
                np.testing.assert_array_equal(aucrank.load(saved).decision_function(X), expected)
            except InputError:
                refused += 1
    assert refused > 400


@pytest.mark.parametrize(
    "change",
    [
        lambda index: index.update(format=2),
        lambda index: index["model"].update(kind="future"),
        lambda index: index["model"]["fields"].update(name="future"),
        lambda index: index["model"]["fields"].update(future=1),
        lambda index: index["model"]["fields"]["arguments"]["mapping"].update(future=1),
    ],
)
def test_a_newer_file_says_to_upgrade(saved, change):
    rewrite(saved, change)
    with pytest.raises(InputError, match="Upgrade aucrank"):
        aucrank.load(saved)


def test_a_field_of_the_wrong_type_is_damage(saved):
    rewrite(saved, lambda index: index["model"]["fields"]["fitted"]["mapping"]["scorer_"]["fields"].update(coef="x"))
    with pytest.raises(InputError, match="damaged"):
        aucrank.load(saved)


def test_what_cannot_be_saved_leaves_the_old_file(saved):
    before = saved.read_bytes()
    with pytest.raises(InputError, match="NaN"):
        (failed := aucrank.SAMULT()).fit(pd.DataFrame({"a": [np.nan, 1]}), [0, 1])
    for model, words in ((aucrank.SAMULT(), "not fitted"), (failed, "not fitted"), (Ridge(), "cannot write a Ridge")):
        with pytest.raises(InputError, match=words):
            aucrank.save(model, saved)
    assert saved.read_bytes() == before
    with pytest.raises(InputError, match="No such file"):
        aucrank.load(saved.with_name("absent"))

"""The reproduction from end to end on small synthetic files, and its readers and t-test."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.datasets import dump_svmlight_file

from aucrank import InputError
from benchmarks.quality.draws import share_labeled
from benchmarks.reproduce import __main__ as command
from benchmarks.reproduce import data, semi_supervised, significance
from benchmarks.reproduce.protocol import QUICK

TINY = replace(QUICK, repetitions=2, training_rows=150, kernel_rows=100, kernel_tuning_rows=60, hyperplanes=(1, 2, 6))


def make_set(seed=0, n_rows=240):
    X = np.random.default_rng(seed).standard_normal((n_rows, 3))
    return X, (X[:, 0] + X[:, 1] > 0.5).astype(int)


def write_parquet(path, X, y, **columns):
    pl.DataFrame(X, schema=["a", "b", "c"]).with_columns(y=y, **columns).write_parquet(path)


def test_it_makes_every_table_and_figure_and_resumes(tmp_path, capsys):
    write_parquet(tmp_path / "german.parquet", *make_set())
    dump_svmlight_file(*make_set(1), str(tmp_path / "skin.svm"), zero_based=False)
    output = tmp_path / "out"
    report = command.reproduce(tmp_path, output, TINY).read_text()
    assert (report.count("### Table"), report.count("### Figure"), report.count("### Claims")) == (4, 4, 2)
    assert "Quick mode" in report
    assert "left out of every mean and count: australian" in report
    assert len(list((output / "images").glob("*.png"))) == 4
    skin = next(line for line in report.splitlines() if line.startswith("| skin"))
    assert min(float(cell.split()[0]) for cell in skin.split("|")[2:-1]) > 95

    next(output.glob("measurements/methods/german_10*SAMPURA*")).unlink()
    capsys.readouterr()
    assert command.reproduce(tmp_path, output, TINY).read_text() == report
    (redone,) = [line for line in capsys.readouterr().err.splitlines() if " min]" in line]
    assert redone.endswith("set 1 of 1: german, 10% labeled, SAMPURA")


def test_a_folder_without_the_sets_is_one_message(tmp_path, capsys):
    assert command.main([str(tmp_path), "--output", str(tmp_path)]) == 2
    assert "none of the papers' sets" in capsys.readouterr().err


def test_parquet_and_libsvm_give_the_same_set(tmp_path):
    X, y = make_set()
    write_parquet(tmp_path / "madelon.parquet", X, y, split=np.repeat(["train", "test"], [200, 40]))
    dump_svmlight_file(X[:200], 2 * y[:200] - 1, str(tmp_path / "ijcnn1"), zero_based=False)
    dump_svmlight_file(X[200:], 2 * y[200:] - 1, str(tmp_path / "ijcnn1.t"), zero_based=False)
    first, second = data.load(tmp_path, "madelon"), data.load(tmp_path, "ijcnn1")
    for found in (first, second):
        np.testing.assert_allclose(found.X, X)
        np.testing.assert_array_equal(found.truth, y)
        np.testing.assert_array_equal(found.official_test, np.arange(240) >= 200)
    assert first.digest != second.digest


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        ("usps", range(1, 11), [0] * 6 + [1] * 4),
        ("mnist", range(10), [0] * 7 + [1] * 3),
        ("covtype", range(1, 8), [0, 1]),
        ("skin", [2, 1, 2], [0, 1, 0]),
        ("covtype", [1, 2], None),
        ("heart", [1, 2, 3], None),
    ],
)
def test_original_labels_are_grouped_or_refused(name, labels, expected, tmp_path):
    (tmp_path / name).write_text("".join(f"{label} 1:1\n" for label in labels))
    if expected is None:
        with pytest.raises(InputError, match=f"{name}: its labels are"):
            data.load(tmp_path, name)
    else:
        assert data.load(tmp_path, name).truth.tolist() == expected


@pytest.mark.parametrize("name", semi_supervised.METHODS)
def test_no_method_sees_a_test_row_or_a_hidden_label(name):
    X, y = make_set()
    whole = data.DataSet("made", X, y.astype(float), None, "")
    draw = share_labeled(whole.truth, 0.1, 0)
    hidden = draw.train[np.isnan(draw.shown)]
    changed = replace(whole, X=X.copy(), truth=whole.truth.copy())
    changed.X[draw.test] = np.nan
    changed.truth[hidden] = whole.truth[hidden[::-1]]
    first, second = (semi_supervised.METHODS[name].fit(rows, draw, 0).decision_function(X) for rows in (whole, changed))
    np.testing.assert_array_equal(first, second)


def test_a_draw_tests_a_fifth_of_each_class_and_labels_a_share_of_the_rest():
    truth = np.repeat([1.0, 0.0], [50, 200])
    draw = share_labeled(truth, 0.1, 0)
    assert sorted([*draw.train, *draw.test]) == list(range(250))
    assert (len(draw.test), truth[draw.test].sum()) == (50, 10)
    assert (truth[draw.train][draw.shown == 1].tolist(), truth[draw.train][draw.shown == 0].tolist()) == (
        [1] * 4,
        [0] * 16,
    )


def test_the_t_test_agrees_with_scipy():
    random = np.random.default_rng(0)
    verdicts = []
    for _ in range(200):
        first, second = random.normal(0.6, 1, 10), random.normal(0, 1, 10)
        result = stats.ttest_rel(first, second)
        verdicts.append(significance.beats(first, second))
        assert verdicts[-1] == (result.pvalue < 0.05 and result.statistic > 0)
    assert 0 < sum(verdicts) < 200
    scores = {"a": [0.9, 0.8, 0.7], "twin": [0.9, 0.8, 0.7], "noisy": [0.6, 0.9, 0.8], "worse": [0.8, 0.69, 0.6]}
    assert significance.best_or_comparable(scores, tuple(scores)) == {"a", "twin", "noisy"}

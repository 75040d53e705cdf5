"""Everything that a release promises to keep. Add a line to public_surface.txt for each new name; remove none."""

import contextlib
import dataclasses
import inspect
import io
import re
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.base import clone

import aucrank
from aucrank._cli.main import main
from aucrank._evaluation.verdict import Verdict
from aucrank._io.reading import ReadOptions
from aucrank._jobs import methods as ranking_methods
from tests.cli.helpers import run
from tests.estimators.test_contract import ESTIMATORS
from tests.oracles import make_pnu

PROMISED = Path(__file__).with_name("public_surface.txt")
HAS_TORCH = find_spec("torch") is not None
COMMANDS = ("rank", "fit", "score", "evaluate", "audit draw", "audit read", "export", "demo", "review", "simulate")
COMMANDS += tuple(f"batch {name}" for name in ("next", "record", "status", "undo", "export"))
COMMANDS += ("importances",)
METHODS = ("fit", "partial_fit", "decision_function", "predict", "score", "transform", "split", "get_n_splits")
METHODS += ("predict_proba", "get_feature_names_out", "forward")
# State that has to end in an underscore to be saved.
UNPROMISED = re.compile(r"scorer_|coding_|calibration_|stream_.*")


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def names_of(module):
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(value):
            yield from names_of(value)
        elif isinstance(value, type) and issubclass(value, Exception):
            yield f"{path} is a {value.__base__.__name__}"
        elif callable(value):
            yield path + signature(value)
            methods = [method for method in METHODS if inspect.isfunction(getattr(value, method, None))]
            yield from (f"{path}.{method}{signature(getattr(value, method))}" for method in methods)
        else:
            yield path


def attributes():
    X, y = make_pnu()
    for estimator in ESTIMATORS:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fitted = clone(estimator).fit(X, y)
        names = [name for name in vars(fitted) if name.endswith("_") and not UNPROMISED.fullmatch(name)]
        yield from (f"{type(fitted).__name__}().{name}" for name in names)


def flags():
    for command in COMMANDS:
        with contextlib.redirect_stdout(io.StringIO()) as shown:
            assert main([*command.split(), "--help"]) == 0
        for names in re.findall(r"^│[ *]{1,4}((?:--?[a-z][a-z-]* +)+)", shown.getvalue(), re.MULTILINE):
            yield from (f"aucrank {command} {flag}" for flag in names.split())
    yield from (f"--method {method}" for method in ranking_methods.METHODS)


def keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(item, f"{path}.{key}")


def results():
    from aucrank._jobs.auditing import draw_sheet, read_sheet
    from aucrank._jobs.options import Input

    X, y = make_pnu(60, 60, 300, gap=1.5)
    frame = pl.DataFrame(X).with_columns(y=pl.Series(y).fill_nan(None))
    for options in ({"top": 50}, {"recall": 0.8, "positive_share": 0.3, "method": "samult", "probability": True}):
        result = aucrank.rank(frame, label="y", positive=1, negative=0, reasons=1, **options)
        yield from keys(result.summary.as_dict(), "--json")
    people = frame.with_columns(person=pl.int_range(len(y)) // 2, day=pl.int_range(len(y)), id=pl.int_range(len(y)))
    known = {"label": "y", "positive": 1, "negative": 0, "reviewed": people.drop_nulls()["id"][:30]}
    reviewed = aucrank.rank(people, id="id", group="person", time="day", method="samult", **known)
    yield from keys(reviewed.summary.as_dict(), "--json")
    yield from (f"--json.verdict.kind {verdict}" for verdict in Verdict)
    yield from (f"rank(**reading) {field.name}" for field in dataclasses.fields(ReadOptions))
    yield from (f"list column {name}" for name in result.list.columns)
    yield from (f"rank().{field.name}" for field in dataclasses.fields(result) if not field.name.startswith("_"))
    yield f"rank().report{signature(result.report)}"
    yield f"rank().model.score{signature(result.model.score)}"
    yield f"rank().model.importances{signature(result.model.importances)}"
    yield from (f"importances column {name}" for name in result.model.importances(frame).columns)

    sheet, _ = draw_sheet(Input.of(result.list, None), top=20, within=10, below=10, seed=0)
    yield from (f"audit column {name}" for name in sheet.columns)
    checked = sheet.with_columns(positive=pl.Series(np.resize(["yes", "no"], sheet.height)))
    yield from keys(read_sheet(Input.of(checked, None)).as_dict(), "--json")

    quality, estimate = result.summary.quality, result.summary.quality.auc_pu
    test = aucrank.metrics.delong_test(y, X[:, 0], X[:, 1])
    auto = aucrank.AutoRanker().fit(X, y)
    yield f"quality_.cut{signature(quality.cut)}"
    figures = "auc_pu auc_pn auc_un auc_forward baseline_pu baseline_pn baseline_un"
    documented = {
        "quality_.cut()": (quality.cut(top=10), "size recall precision"),
        "out_of_fold_": (auto.out_of_fold_, "rows groups scores baseline_scores"),
        "selection_": (auto.selection_, "sentences members n_folds"),
        "selection_.members[]": (auto.selection_.members[0], "family weight auc"),
        "rank().summary": (result.summary, "positives negatives unlabeled verdict quality guesses warnings as_dict"),
        "rank().model": (result.model, "method id_column quality"),
        "quality_": (quality, f"{figures} share_bound learned true_auc"),
        "quality_.auc_pu": (estimate, "value low high"),
        "TableEncoder()": (
            aucrank.TableEncoder().fit(frame),
            "kinds_ left_out_ guesses_ n_features_in_ feature_names_in_",
        ),
        "delong_test()": (test, "difference z p_value"),
    }
    for path, (value, names) in documented.items():
        yield from (f"{path}.{name}" for name in names.split() if hasattr(value, name))


def reviews():
    X, y = make_pnu(20, 60, 0)
    frame = pl.DataFrame(X).with_columns(y=y)
    review = aucrank.Review(
        frame.with_columns(y=pl.Series([1], dtype=pl.Int8).extend_constant(None, 79)), label="y", positive=1
    )
    for name in (name for name in vars(aucrank.Review) if not name.startswith("_")):
        yield f"Review().{name}{'' if name == 'model' else signature(getattr(review, name))}"
    for name in ("next", "labels", "history"):
        yield from (f"Review().{name}() column {column}" for column in getattr(review, name)().columns)
    status = review.status()
    yield from (f"Review().status().{name}" for name in (*vars(status), "as_dict") if not name.startswith("_"))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        frame.write_csv("all.csv")
        labels = "all.csv --label y --positive 1 --json"
        yield from keys(run(f"simulate {labels} --size 40 --curve curve.csv").summary, "simulate --json")
        yield from keys(run(f"batch next {labels} --negative 0 --project p -o sheet.csv").summary, "batch --json")
        for name in ("curve", "sheet"):
            yield from (
                f"{name} column {column}" for column in pl.read_csv(f"{name}.csv").columns if column not in frame
            )


def surface():
    return sorted(
        {
            *names_of(aucrank),
            *(names_of(aucrank.torch) if HAS_TORCH else ()),
            *attributes(),
            *flags(),
            *results(),
            *reviews(),
        }
    )


def extends(new, old):
    """Whether every call that suited the old signature means the same under the new one."""
    calls = [re.fullmatch(r"((?:[\w.]|\(\)\.)+)\((.*)\)", line) for line in (new, old)]
    if not all(calls) or calls[0][1] != calls[1][1]:
        return False
    now, before = (inspect.signature(eval(f"lambda {call[2]}: None")).parameters for call in calls)
    added = [parameter for name, parameter in now.items() if name not in before]
    kept = [parameter for name, parameter in now.items() if name in before]
    optional = all(p.kind is p.KEYWORD_ONLY and p.default is not p.empty for p in added)
    return optional and kept == list(before.values())


def test_only_optional_keywords_extend_a_signature():
    assert extends("f(a, *, b=1, c=2)", "f(a, *, b=1)")
    for changed in ("f(a, *, b=2)", "f(a, *, b=1, c)", "f(c=0, a=1, *, b=1)", "f(a)", "g(a, *, b=1)"):
        assert not extends(changed, "f(a, *, b=1)")


def test_the_public_surface_is_what_was_promised(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    found, promised = set(surface()), set(PROMISED.read_text(encoding="utf-8").splitlines())
    promised = {line for line in promised if HAS_TORCH or not line.startswith("aucrank.torch.")}
    lost = [old for old in promised - found if not any(extends(new, old) for new in found)]
    assert sorted(lost) == [], "These have disappeared or changed."
    assert sorted(found - promised) == [], "These are new. List them if they are to be kept for good."

"""The comparisons and their targets."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn.metrics import roc_auc_score

from aucrank import SAMPURA, SAMULT, KHyperplane, RankSVM, metrics
from benchmarks.reproduce.published import K_AUC
from benchmarks.speed.command import command, command_on_export
from benchmarks.speed.contenders import bare_gram, lightgbm, logistic, ours, ridge, survival_svm
from benchmarks.speed.default_model import default_scoring, reasons, score_one
from benchmarks.speed.harness import Contender, race, report
from benchmarks.speed.reading import many_columns, many_files
from benchmarks.speed.review_page import review_page
from benchmarks.speed.tasks import SIX_SETS, documents, gaussians, paper_set

RANKSVM_ALPHA = 1e-4
# Each is what tuning on the training rows picked in a run of `make reproduce`, to the nearest power of ten.
HYPERPLANE_ALPHAS = {"usps": 1e-3, "magic04": 1e-6, "ijcnn1": 1e-6, "mnist": 1e-2, "skin": 1e-8, "covtype": 1e-6}

_CLOSED_FORMS = {
    "SAMULT": SAMULT(gamma=0.5, alpha=1.0),
    "SAMULT, tuned": SAMULT(),
    "SAMPURA": SAMPURA(alpha=1.0),
    "SAMPURA, tuned": SAMPURA(),
}
# Text is not standardized column by column, and LogisticRegression does not do so either.
_ON_TEXT = {
    "SAMULT": SAMULT(gamma=0.5, alpha=1e-4, standardize=False),
    "RankSVM": RankSVM(alpha=1e-4, standardize=False),
}


def closed_form() -> None:
    task = gaussians(1_000_000, 100, labeled_share=0.01)
    contenders = [bare_gram(task), ridge(task), *(ours(*named, task) for named in _CLOSED_FORMS.items())]
    gram, rival, fixed, tuned, ensemble, tuned_ensemble = race("1,000,000 × 100, 1% labeled", contenders, rounds=7)
    report("SAMULT / X.T @ X", fixed.seconds / gram.seconds, most=1.2)
    report("RidgeClassifier / SAMULT", rival.seconds / fixed.seconds, least=3)
    report("SAMULT's extra memory / X", fixed.peak_bytes / task.X.nbytes, most=0.1)
    report("SAMULT with 5 folds × 5 gammas × 10 alphas / one fit", tuned.seconds / fixed.seconds, most=2.5)
    report("SAMPURA / SAMULT", ensemble.seconds / fixed.seconds, most=2)
    report("SAMPURA / SAMULT, both tuned", tuned_ensemble.seconds / tuned.seconds, most=2)


def ranksvm(folder: Path) -> None:
    against_logistic, against_survival = [], []
    for name in SIX_SETS:
        task = paper_set(folder, name)
        optimum = RankSVM(alpha=RANKSVM_ALPHA, tol=1e-12).fit(task.X, task.y).objective_
        contenders = [ours("RankSVM", RankSVM(alpha=RANKSVM_ALPHA), task, optimum), logistic(task)]
        if name != "mnist":
            contenders.append(survival_svm(task, RANKSVM_ALPHA, optimum))
        mine, rival, *survival = race(f"{name}, {task.X.shape[0]:,} × {task.X.shape[1]}", contenders)
        against_logistic.append(mine.seconds / rival.seconds)
        against_survival += [result.seconds / mine.seconds for result in survival]
    report("RankSVM / LogisticRegression, geometric mean", geometric_mean(against_logistic), most=0.4)
    report("RankSVM / LogisticRegression, worst", max(against_logistic), most=1)
    report("FastSurvivalSVM / RankSVM, geometric mean", geometric_mean(against_survival), least=100)


def k_hyperplane(folder: Path) -> None:
    ratios, shortfalls = [], []
    for name in SIX_SETS:
        task, model = paper_set(folder, name), KHyperplane(6, alpha=HYPERPLANE_ALPHAS[name])
        contenders = [ours("KHyperplane", model, task), lightgbm(task)]
        mine, rival = race(f"{name}, {task.X.shape[0]:,} × {task.X.shape[1]}", contenders, rounds=3)
        ratios.append(mine.seconds / rival.seconds)
        published = max(K_AUC[name]["LAUC"], K_AUC[name]["LAUCT"]) / 100
        shortfalls.append(published - task.test_auc(model.fit(task.X, task.y).decision_function(task.test_X)))
    report("KHyperplane / LightGBM, geometric mean", geometric_mean(ratios), most=0.3)
    report("KHyperplane / LightGBM, worst", max(ratios), most=1)
    report("the paper's test AUC less ours, worst", max(shortfalls), most=0.003)


def mnist_defaults(folder: Path) -> None:
    task, fitted = paper_set(folder, "mnist"), []
    contender = Contender("KHyperplane(6)", lambda: fitted.append(KHyperplane(6).fit(task.X, task.y)), slow=True)
    (result,) = race("mnist, 25,000 rows, alpha tuned", [contender], rounds=1)
    report("test AUC × 100", 100 * task.test_auc(fitted[0].decision_function(task.test_X)), least=98.4)
    report("GB beyond the data", result.peak_bytes / 1e9, most=1)


def scoring() -> None:
    task = gaussians(25_000, 22, n_test=1_000_000)
    model, trees = KHyperplane(6, alpha=1e-5).fit(task.X, task.y), lightgbm(task).run().booster_

    def judge(scores: np.ndarray) -> str:
        return f"AUC {task.test_auc(scores):.4f}"

    contenders = [
        Contender("KHyperplane", lambda: model.decision_function(task.test_X), judge),
        Contender("LightGBM", lambda: trees.predict(task.test_X), judge),
    ]
    mine, rival = race("scoring 1,000,000 × 22", contenders, rounds=3)
    report("LightGBM / KHyperplane", rival.seconds / mine.seconds, least=3)


def auc() -> None:
    for share in (0.01, 0.1, 0.5):
        y, scores = _scored_labels(5_000_000, share)
        codings = {"int64": y, "bool": y == 1, "float": y.astype(float), "-1 and 1": 2 * y - 1}
        contenders = [
            Contender(f"{measure.__name__}, {coding}", partial(measure, labels, scores), "{:.15f}".format)
            for coding, labels in codings.items()
            for measure in (metrics.auc, roc_auc_score)
        ]
        results = race(f"5,000,000 scores, {share:.0%} positive", contenders, rounds=3)
        ratios = [rival.seconds / mine.seconds for mine, rival in zip(results[::2], results[1::2], strict=True)]
        report("roc_auc_score / metrics.auc, worst", min(ratios), least=10)


def sparse() -> None:
    task = documents(200_000)
    contenders = [*(ours(*named, task) for named in _ON_TEXT.items()), logistic(task)]
    *mine, rival = race("CSR 200,000 × 1,000,000, 50 non-zeros a row", contenders, rounds=3)
    for name, result in zip(_ON_TEXT, mine, strict=True):
        report(f"{name} / LogisticRegression", result.seconds / rival.seconds, most=1.5)


def wide() -> None:
    task = gaussians(2000, 50_000, n_test=1000)
    mine, rival = race("2,000 × 50,000", [ours("SAMULT", _CLOSED_FORMS["SAMULT"], task), ridge(task)], rounds=3)
    report("SAMULT / RidgeClassifier", mine.seconds / rival.seconds, most=1.2)


def growth() -> None:
    """Each kind of work at its size above, and at ten times the rows."""

    def compare(name: str, contenders: list[Contender]) -> None:
        small, large = race(f"{name}: ten times the rows", contenders, rounds=3)
        report("time", large.seconds / small.seconds, most=12)
        report("memory", large.peak_bytes / small.peak_bytes, most=12)

    def fits(models: dict, tasks: list) -> None:
        for name, model in models.items():
            compare(name, [ours(f"{task.X.shape[0]:,} × {task.X.shape[1]:,}", model, task) for task in tasks])

    fits(_CLOSED_FORMS, [gaussians(n, 100, labeled_share=0.01) for n in (1_000_000, 10_000_000)])
    newton = {"RankSVM": RankSVM(alpha=RANKSVM_ALPHA), "KHyperplane": KHyperplane(6, alpha=1e-5)}
    fits(newton, [gaussians(n, 22) for n in (25_000, 250_000)])
    fits({f"{name} on CSR": model for name, model in _ON_TEXT.items()}, [documents(n) for n in (200_000, 2_000_000)])
    task = gaussians(25_000, 22, n_test=10_000_000)
    score = newton["KHyperplane"].fit(task.X, task.y).decision_function
    compare("scoring", [Contender(f"{n:,} rows", lambda n=n: score(task.test_X[:n])) for n in (10**6, 10**7)])
    y, scores = _scored_labels(50_000_000)
    sizes = (5_000_000, 50_000_000)
    compare("metrics.auc", [Contender(f"{n:,} scores", lambda n=n: metrics.auc(y[:n], scores[:n])) for n in sizes])


def start_up() -> None:
    commands = {
        "aucrank --help": [Path(sys.executable).with_name("aucrank"), "--help"],
        "import sklearn.linear_model": [sys.executable, "-c", "import sklearn.linear_model"],
    }
    contenders = [
        Contender(name, lambda command=command: subprocess.run(command, check=True, capture_output=True))
        for name, command in commands.items()
    ]
    mine, rival = race("a new process", contenders)
    report("aucrank --help / the import", mine.seconds / rival.seconds, most=0.3)


def _scored_labels(n_rows: int, share: float = 0.2) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    y = (random.random(n_rows) < share).astype(np.int64)
    return y, random.standard_normal(n_rows) + y


SYNTHETIC = {
    case.__name__: case
    for case in (
        command,
        command_on_export,
        closed_form,
        scoring,
        auc,
        sparse,
        wide,
        growth,
        many_columns,
        many_files,
        review_page,
        start_up,
    )
}
SYNTHETIC |= {case.__name__: case for case in (default_scoring, score_one, reasons)}
ON_PAPER_SETS = {case.__name__: case for case in (ranksvm, k_hyperplane, mnist_defaults)}

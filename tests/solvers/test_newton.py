import numpy as np
import polars as pl
import pytest
from scipy import optimize, sparse
from sklearn.svm import LinearSVC

from aucrank import KernelRankSVM, KHyperplane, LocalCoder, RankingWarning, RankSVM, metrics
from tests.oracles import assert_close, column_std, listed_pairs, make_pnu, pair_risk, sides

SOLVERS = ["line_search", "trust_region"]


def optimum(Z, terms, alpha, weights=None):
    differences, shares = listed_pairs(Z, terms, weights)

    def objective(w):
        gaps = np.maximum(0, 1 - differences @ w)
        return shares @ gaps**2 + alpha * w @ w, 2 * alpha * w - 2 * (shares * gaps) @ differences

    options = {"ftol": 1e-15, "gtol": 1e-12}
    return optimize.minimize(objective, np.zeros(Z.shape[1]), jac=True, method="L-BFGS-B", options=options).fun


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("name", "alpha", "objective", "auc"),
    [
        ("heart", 1e-2, 0.2192504431, 0.929111),
        ("wdbc", 1e-3, 0.0077027233, 0.998652),
        ("german", 1e-1, 0.4950616950, 0.834105),
        ("magic04", 1e-4, 0.4652617596, 0.842476),
    ],
)
def test_optima_of_lee_and_lins_program(shared_data, solver, name, alpha, objective, auc):
    table = pl.read_parquet(shared_data / "papers" / f"{name}.parquet")
    X, y = table.drop("y").to_numpy().astype(float), table["y"].to_numpy()
    model = RankSVM(alpha=alpha, solver=solver).fit(X, y)
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    scores, w = X @ model.coef_, model.coef_ * X.std(axis=0)
    losses = [(np.maximum(0, 1 - score + scores[y == 0]) ** 2).mean() for score in scores[y == 1]]
    assert np.mean(losses) + alpha * w @ w == pytest.approx(objective, rel=1e-6)
    assert metrics.auc(y, scores) == pytest.approx(auc, abs=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("d", "form"), [(5, np.asarray), (5, sparse.csr_array), (90, np.asarray), (600, sparse.csr_array)]
)
def test_weighted_pnu_optimum_equals_lbfgs_on_listed_pairs(solver, d, form):
    X, y = make_pnu(10, 12, 25, d=d)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    model = RankSVM(alpha=0.02, gamma=0.3, solver=solver).fit(form(X), y, weights)
    scale, terms = column_std(X, weights), sides(y, (0.3, 0.7, 0.7))
    reached = pair_risk(X @ model.coef_, terms, "squared_hinge", weights) + 0.02 * ((model.coef_ * scale) ** 2).sum()
    assert reached == pytest.approx(optimum(X / scale, terms, 0.02, weights), rel=1e-6)
    assert model.objective_ == pytest.approx(reached, rel=1e-9)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("d", [3, 140])
def test_k_hyperplane_optimum_equals_lbfgs_on_the_expanded_rows(solver, d):
    X, y = make_pnu(10, 12, 25, d=d)
    bordered = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(X))])
    Z = (LocalCoder(4).fit_transform(X)[:, :, None] * bordered[:, None]).reshape(len(X), -1)
    model = KHyperplane(4, alpha=0.01, solver=solver).fit(X, y)
    assert model.objective_ == pytest.approx(optimum(Z, sides(y), 0.01), rel=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_shortcuts_for_many_rows_reach_the_optimum_of_listed_pairs(solver):
    """Copies of a row count as its weight, so 18,000 listed pairs answer for all 120 million."""
    X, y = make_pnu(90, 200, 0, d=40, gap=0.6)
    random = np.random.default_rng(0)
    copies = np.where(y == 1, random.integers(20, 70, len(y)), random.integers(100, 200, len(y)))
    rows = random.permutation(np.arange(len(y)).repeat(copies))
    model = RankSVM(alpha=1e-5, solver=solver).fit(X[rows], y[rows])
    assert model.objective_ == pytest.approx(optimum(X / X[rows].std(axis=0), sides(y), 1e-5, copies), rel=1e-6)


@pytest.mark.parametrize(
    ("seed", "gap", "alpha", "tol"), [(0, 3, 1e-4, 0.1), (1, 2, 1e-4, 0.1), (1, 3, 1e-4, 0.1), (3, 1, 1e-6, 0.01)]
)
def test_a_trust_region_that_has_shrunk_is_not_taken_for_convergence(seed, gap, alpha, tol):
    """With few violating pairs, steps overshoot, and the region shrinks until a step promises less than `tol`."""
    X, y = make_pnu(30, 40, 0, d=10, gap=gap, seed=seed)
    model = RankSVM(alpha=alpha, tol=tol, solver="trust_region").fit(X, y)
    assert model.objective_ == pytest.approx(optimum(X / X.std(axis=0), sides(y), alpha), rel=tol)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("tol", [1e-7, 0.01])
@pytest.mark.parametrize(("seed", "gap", "alpha"), [(1, 3, 1e-6), (2, 3, 1e-8), (0, 2, 1e-6), (3, 3, 1e-4)])
def test_separable_rows_under_a_tiny_penalty_reach_the_optimum(seed, gap, alpha, tol, solver):
    X, y = make_pnu(30, 40, 0, d=10, gap=gap, seed=seed)
    differences, shares = listed_pairs(X / X.std(axis=0), sides(y))
    # Exact where L-BFGS stalls too: the dual is least squares with no negative coefficient.
    stacked = np.vstack([differences.T / alpha**0.5, np.diag(shares**-0.5)])
    w = optimize.nnls(stacked, np.r_[np.zeros(10), shares**0.5])[0] @ differences / alpha
    best = shares @ np.maximum(0, 1 - differences @ w) ** 2 + alpha * w @ w
    model = RankSVM(alpha=alpha, tol=tol, solver=solver).fit(X, y)
    assert model.objective_ == pytest.approx(best, rel=tol, abs=0)
    assert model.n_iter_ <= 60


def test_pu_rsvm_is_ranksvm_with_u_as_the_negatives():
    X, y = make_pnu(n_n=0)
    assert_close(RankSVM(alpha=0.01).fit(X, y).coef_, RankSVM(alpha=0.01).fit(X, np.nan_to_num(y)).coef_)


@pytest.mark.parametrize("loss", ["squared", "squared_hinge"])
def test_exact_linear_kernel_equals_ranksvm(loss):
    X, y = make_pnu()
    kernel = KernelRankSVM(None, kernel="linear", alpha=0.01, loss=loss, tol=1e-14).fit(X, y)
    linear = RankSVM(alpha=0.01, loss=loss, tol=1e-14).fit(X, y)
    assert_close(kernel.decision_function(X), linear.decision_function(X))


def test_exact_rbf_minimizes_the_kernel_objective():
    from sklearn.metrics.pairwise import rbf_kernel

    X, y = make_pnu(10, 12, 25)
    K = rbf_kernel(X / X.std(axis=0), gamma=1 / (2 * 0.6**2 * 4))
    model = KernelRankSVM(None, bandwidth=0.6, alpha=1e-3).fit(X, y)
    assert model.objective_ == pytest.approx(optimum(np.linalg.cholesky(K), sides(y), 1e-3), rel=1e-6)


@pytest.mark.parametrize("alpha", [1, 1e-2, 1e-4])
@pytest.mark.parametrize("sizes", [(30, 40, 0), (15, 20, 40)])
def test_pegasos_comes_within_one_percent_of_liblinear(sizes, alpha):
    X, y = make_pnu(*sizes, d=6)
    X = X / X.std(axis=0)
    differences, shares = listed_pairs(X, sides(y))
    signs = np.resize([1, -1], len(shares))
    exact = LinearSVC(loss="hinge", C=1 / (2 * alpha), fit_intercept=False, tol=1e-8, max_iter=10**6, random_state=0)
    w = exact.fit(differences * signs[:, None], signs, sample_weight=shares).coef_[0]
    best = pair_risk(X @ w, sides(y), "hinge") + alpha * w @ w
    model = RankSVM(alpha=alpha, loss="hinge").fit(X, y)
    reached = pair_risk(X @ model.coef_, sides(y), "hinge") + alpha * model.coef_ @ model.coef_
    assert best * (1 - 1e-6) <= reached <= 1.01 * best
    assert model.objective_ == pytest.approx(reached, rel=1e-9)


def test_stopping_short_is_said():
    with pytest.warns(RankingWarning, match="short of the optimum"):
        RankSVM(alpha=1e-6, max_iter=1).fit(*make_pnu(n_u=0, gap=3))

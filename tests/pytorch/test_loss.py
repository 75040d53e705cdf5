"""AUCLoss against listed pairs, finite differences and the NumPy solvers."""

import numpy as np
import pytest

import aucrank
from aucrank import InputError
from tests.oracles import make_pnu

torch = pytest.importorskip("torch", reason="needs PyTorch: run `make torch`")
AUCLoss = aucrank.torch.AUCLoss
NAN = float("nan")
VARIANTS = pytest.mark.parametrize(
    ("loss", "max_fpr"), [(loss, share) for loss in ("squared", "squared_hinge") for share in (None, 0.27)]
)


def listed(scores, y, loss, weights=(0.3, 0.7, 0.7), max_fpr=None):
    """The risk from a matrix of every pair."""
    p, n, u, total = scores[y == 1], scores[y == 0], scores[y.isnan()], 0 * scores.sum()
    for weight, upper, lower in zip(weights, (p, p, u), (n, u, n), strict=True):
        if len(upper) and len(lower):
            room = (max_fpr or 1) * len(lower)
            parts = (room - lower.argsort(descending=True).argsort().double()).clamp(0, 1)
            ties = (lower[:, None] == lower).double()
            gaps = 1 - upper[:, None] + lower
            losses = (gaps if loss == "squared" else gaps.relu()).square()
            total = total + weight * losses.mean(0) @ (ties @ parts / ties.sum(1)) / room
    return total


def batch(rows=60, seed=0, labels=(1, 0, NAN), step=None):
    random = np.random.default_rng(seed)
    y = torch.tensor(random.choice(labels, rows), dtype=torch.float64)
    scores = torch.tensor(random.normal(size=rows)) + y.nan_to_num(0.3)
    return scores if step is None else (scores / step).round() * step, y


def with_gradient(function, scores):
    value = function(scores := scores.clone().requires_grad_())
    return value.detach(), torch.autograd.grad(value, scores)[0]


@VARIANTS
@pytest.mark.parametrize("step", [None, 0.5, 100], ids=["distinct", "ties, and pairs on the margin", "all tied"])
def test_value_and_gradient_are_those_of_the_listed_pairs(loss, max_fpr, step):
    ours = AUCLoss(loss, gamma=0.3, max_fpr=max_fpr)
    for labels in [(1, 0, NAN), (1, NAN), (1, 0), (0, NAN), (1,), (0,), (NAN,)]:
        for rows in (1, 2, 7, 60):
            scores, y = batch(rows, rows, labels, step)
            found = with_gradient(lambda s: ours(s, y), scores)  # noqa: B023
            expected = with_gradient(lambda s: listed(s, y, loss, max_fpr=max_fpr), scores)  # noqa: B023
            np.testing.assert_allclose(np.append(*found), np.append(*expected), 1e-12, 1e-13, equal_nan=False)


def test_a_worked_example_of_the_top_share():
    # Of four negatives, 37.5% are the highest and half of the next: (1·3² + ½·2²) / 1.5.
    scores, y = torch.tensor([0.0, 2, 1, 0, -5]), torch.tensor([1, 0, 0, 0, 0])
    assert AUCLoss(gamma=1, max_fpr=0.375)(scores, y).item() == pytest.approx(11 / 1.5)
    assert AUCLoss(gamma=1, max_fpr=1)(scores, y).item() == pytest.approx(14 / 4)


@VARIANTS
def test_first_and_second_derivatives_match_finite_differences(loss, max_fpr):
    scores, y = batch(14)
    ours = AUCLoss(loss, gamma=(1, 2, 3), max_fpr=max_fpr)
    assert torch.autograd.gradcheck(lambda s: ours(s, y), scores.requires_grad_())
    assert torch.autograd.gradgradcheck(lambda s: ours(s, y), scores)


@VARIANTS
@pytest.mark.filterwarnings("ignore:torch.searchsorted")
def test_torch_func_gives_each_member_of_an_ensemble_its_gradient(loss, max_fpr):
    (scores, y), ours = batch(14), AUCLoss(loss, max_fpr=max_fpr)
    members = torch.stack([scores, -2 * scores])
    found = torch.func.vmap(torch.func.grad(lambda s: ours(s, y)))(members)
    np.testing.assert_allclose(found, [with_gradient(lambda s: ours(s, y), own)[1] for own in members], atol=1e-13)


@VARIANTS
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (300, 0), (1, 1000)])
def test_low_precision_scores_lose_only_their_own_rounding(loss, max_fpr, dtype, scale, offset):
    scores, y = batch(600)
    scores = (scale * scores + offset).to(dtype)
    value, gradient = with_gradient(lambda s: AUCLoss(loss, gamma=0.3, max_fpr=max_fpr)(s, y.to(dtype)), scores)
    exact, slopes = with_gradient(lambda s: listed(s, y, loss, max_fpr=max_fpr), scores.double())
    assert (value.dtype, gradient.dtype) == (torch.float32, dtype)
    assert value.item() == pytest.approx(exact.item(), rel=1e-5)
    assert (gradient - slopes).abs().max() <= max(torch.finfo(dtype).eps, 1e-5) * slopes.abs().max()


def test_one_small_violation_among_far_scores_keeps_its_digits():
    y = torch.arange(4000) < 2000
    scores = torch.where(y, 1.0, -1.0) * torch.linspace(50, 500, 2000).repeat(2)
    scores[0], scores[-1] = 0.25, -0.5
    value, gradient = with_gradient(lambda s: AUCLoss(gamma=1)(s, y), scores)
    assert value.item() == pytest.approx(0.25**2 / 2000**2, rel=1e-3)
    assert gradient.nonzero().flatten().tolist() == [0, 3999]


@VARIANTS
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_does_not_round_the_sums(loss, max_fpr, dtype):
    torch.manual_seed(0)
    network, X, (_, y) = torch.nn.Linear(3, 1), torch.randn(600, 3), batch(600)
    with torch.autocast("cpu", dtype):
        scores = network(X)
        value = AUCLoss(loss, gamma=0.3, max_fpr=max_fpr)(scores, y)
    value.backward()
    assert scores.dtype == dtype and network.weight.grad.isfinite().all()
    assert value.item() == pytest.approx(listed(scores[:, 0].double(), y, loss, max_fpr=max_fpr).item(), rel=1e-5)


@VARIANTS
def test_no_value_is_needed_on_the_host_and_memory_is_linear(loss, max_fpr):
    """A meta tensor has no values, so reading one, or a shape that depends on one, raises."""
    from torch.utils._python_dispatch import TorchDispatchMode

    made = []

    class Recording(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            result = operation(*args, **(kwargs or {}))
            made.extend(each for each in (result if isinstance(result, tuple) else [result]) if torch.is_tensor(each))
            return result

    scores, y = torch.empty(10**6, device="meta", requires_grad=True), torch.empty(10**6, device="meta")
    for reading in (lambda: scores.sum().item(), lambda: scores[y == 1], scores.cpu):
        with pytest.raises((RuntimeError, NotImplementedError)):
            reading()
    with Recording():
        AUCLoss(loss, max_fpr=max_fpr)(scores, y).backward()
    assert scores.grad.shape == scores.shape
    assert max(each.numel() for each in made) <= 5 * len(scores)
    # Numbers from Python, such as the 1 of the margin, may be wrapped on the host.
    assert all(each.is_meta or not each.ndim for each in made)


@pytest.mark.parametrize(
    ("model", "loss", "labeled_only"),
    [
        (aucrank.SAMULT(alpha=0.01, gamma=0.3, standardize=False), AUCLoss("squared", gamma=0.3), False),
        (aucrank.RankSVM(alpha=0.01, gamma=0.3, standardize=False), AUCLoss(gamma=0.3), False),
        (aucrank.RankSVM(alpha=0.01, standardize=False), AUCLoss(gamma=1), True),
        (aucrank.RankSVM(alpha=0.01, max_fpr=0.3, standardize=False), AUCLoss(gamma=1, max_fpr=0.3), True),
    ],
    ids=["SAMULT", "RankSVM", "RankSVM without U", "RankSVM at the top"],
)
def test_a_linear_model_reaches_the_estimators_objective(model, loss, labeled_only):
    X, y = make_pnu(60, 80, 0 if labeled_only else 300, gap=2)
    objective, (X, y) = model.fit(X, y).objective_, map(torch.tensor, (X, y))
    weights = torch.zeros(X.shape[1], dtype=X.dtype, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        (value := loss(X @ weights, y) + model.alpha * weights.square().sum()).backward()
        return value

    optimizer.step(closure)
    assert closure().item() == pytest.approx(objective, abs=1e-4)
    assert objective < 0.9 * loss(0 * X[:, 0], y)


@VARIANTS
@pytest.mark.parametrize("overflow", [NAN, float("inf"), -float("inf")])
def test_a_score_that_overflowed_spoils_the_gradient_so_that_a_scaler_skips_the_step(loss, max_fpr, overflow):
    scores, y = batch()
    scores[5] = overflow
    value, gradient = with_gradient(lambda s: AUCLoss(loss, max_fpr=max_fpr)(s, y), scores)
    assert value.isnan() and gradient.isnan().any()


def test_other_spellings_of_a_batch_give_the_same_loss():
    scores, y = batch(labels=(1, 0))
    for labels in (y.bool(), y.to(torch.uint8), 2 * y.long() - 1, y[:, None]):
        assert AUCLoss()(scores[:, None], labels) == AUCLoss()(scores, y) > 0
    assert with_gradient(lambda s: AUCLoss()(s, y[:0]), scores[:0])[0] == 0


def test_a_label_without_a_meaning_gives_nan_where_it_cannot_be_refused():
    compiled = torch.compile(AUCLoss(), backend="eager", fullgraph=True)
    scores, y = batch(10)
    assert compiled(scores, y) == AUCLoss()(scores, y)
    assert compiled(scores, y.nan_to_num(2)).isnan()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: AUCLoss("hinge"), "Give one of 'squared_hinge', 'squared'"),
        (lambda: AUCLoss(gamma="cv"), "from 0 to 1, or three weights"),
        (lambda: AUCLoss(max_fpr=0), "above 0 and at most 1"),
        (lambda: AUCLoss()(torch.zeros(3, 2), torch.zeros(3)), r"shape \(3, 2\)"),
        (lambda: AUCLoss()(torch.zeros(3), torch.zeros(4)), "3 scores but 4 labels"),
        (lambda: AUCLoss()(torch.zeros(3), np.zeros(3)), "y is a ndarray"),
        (lambda: AUCLoss()(torch.zeros(3), torch.tensor([1, 0, -1])), "either 0 or -1"),
        (lambda: AUCLoss()(torch.zeros(3), torch.tensor([1, 2, NAN])), r"holds \[1.0, 2.0\]"),
        (lambda: AUCLoss()(torch.ones(2), torch.tensor([0.3, 0.9])), "y holds"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()

import numpy as np
import pytest

import aucrank

torch = pytest.importorskip("torch", reason="needs PyTorch: run `make torch`")
PNUBatchSampler = aucrank.torch.PNUBatchSampler


def labels(*counts):
    return np.random.default_rng(0).permutation(np.repeat([1, 0, np.nan], counts))


@pytest.mark.parametrize(
    ("counts", "size", "least", "expected"),
    [
        ((20, 0, 1000), 64, None, [8, 0, 56]),
        ((3, 50, 1000), 64, 16, [3, 16, 45]),
        ((250, 750, 0), 100, None, [25, 75, 0]),
        ((5, 5, 5), 3, None, [1, 1, 1]),
        ((2, 3, 4), 64, None, [2, 3, 4]),
    ],
)
def test_every_batch_has_each_group_and_an_epoch_has_every_row(counts, size, least, expected):
    y = labels(*counts)
    sampler = PNUBatchSampler(y, size, min_per_group=least)
    batches = list(sampler)
    assert len(batches) == len(sampler)
    for rows in batches:
        assert [(y[rows] == 1).sum(), (y[rows] == 0).sum(), np.isnan(y[rows]).sum()] == expected
        assert len(set(rows)) == len(rows)
    assert set(np.concatenate(batches)) == set(range(len(y)))


def test_the_seed_sets_the_epochs_and_each_differs():
    y = labels(20, 0, 100)
    first, same, other = (PNUBatchSampler(y, 16, random_state=seed) for seed in (0, 0, 1))
    epochs = [list(first), list(first)]
    assert epochs == [list(same), list(same)] and epochs[0] not in (epochs[1], list(other))


def test_the_mean_loss_of_a_loaders_batches_is_that_of_all_rows():
    y = torch.tensor(labels(10, 30, 200), dtype=torch.bfloat16)
    scores = torch.tensor(np.random.default_rng(1).normal(size=len(y))) + y.nan_to_num(0.2)
    rows, loss = torch.utils.data.TensorDataset(scores, y), aucrank.torch.AUCLoss()
    loader = torch.utils.data.DataLoader(rows, batch_sampler=PNUBatchSampler(y, 48))
    assert np.mean([loss(*batch) for _ in range(30) for batch in loader]) == pytest.approx(
        loss(scores, y).item(), rel=0.03
    )


@pytest.mark.parametrize(
    ("y", "size", "message"),
    [(labels(5, 5, 5), 2, "take 3 rows"), (labels(5, 0, 0), 4, "only one class"), ([1, 0, -1], 3, "3 distinct values")],
)
def test_bad_input_is_refused(y, size, message):
    with pytest.raises(aucrank.InputError, match=message):
        PNUBatchSampler(y, size)

"""Train a small network from positives and unlabeled rows. It needs the extra aucrank[torch]."""

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch.utils.data import DataLoader, TensorDataset

import aucrank
from aucrank.torch import AUCLoss, PNUBatchSampler

pixels, digits = load_digits(return_X_y=True)
truth = digits >= 7
known = truth & (np.random.default_rng(0).random(len(truth)) < 0.2)
X, y = torch.tensor(pixels / 16, dtype=torch.float32), torch.tensor(np.where(known, 1, np.nan))

torch.manual_seed(0)
network = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
loss, optimizer = AUCLoss(), torch.optim.AdamW(network.parameters(), lr=0.003, weight_decay=0.1)
batches = DataLoader(TensorDataset(X, y), batch_sampler=PNUBatchSampler(y, batch_size=128))
for _ in range(15):
    for rows, labels in batches:
        optimizer.zero_grad()
        loss(network(rows), labels).backward()
        optimizer.step()

with torch.no_grad():
    scores = network(X).squeeze(1).numpy()
print(f"True AUC: {aucrank.metrics.auc(truth[~known], scores[~known]):.3f}")

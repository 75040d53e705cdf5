"""The pair risk of positive, negative and unlabeled rows, for PyTorch. No other part of aucrank imports it."""

try:
    import torch as _torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"aucrank.torch needs PyTorch ({error}). Install the extra: pip install 'aucrank[torch]'", name=error.name
    ) from error

from aucrank.torch._loss import AUCLoss
from aucrank.torch._sampler import PNUBatchSampler

__all__ = ["AUCLoss", "PNUBatchSampler"]

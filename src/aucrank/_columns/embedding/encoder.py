"""From one text to its vector: tokenize, run the network, and pool."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aucrank._columns.embedding.files import LENGTH_CONFIG, POOLING_CONFIG, TOKENIZER, ModelFiles, brief
from aucrank._core.errors import InputError
from aucrank._core.types import Floats

# Where a model states no length. That of tokenizer.json is often only the one that it was trained with.
_MOST_TOKENS = 256
# In the order of preference. The first is pooled already.
_OUTPUTS = ("sentence_embedding", "last_hidden_state", "token_embeddings")
_INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}
# By the name in a sentence-transformers model, and in the order in which it joins them.
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len": lambda tokens: tokens.sum(axis=0) / np.sqrt(len(tokens)),
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}


class Encoder:
    """Each text runs alone, unpadded and on one thread, so that no bit of its vector depends on another text."""

    def __init__(self, files: ModelFiles) -> None:
        import onnxruntime
        import tokenizers

        self._files, folder = files, files.folder
        # Another release of either library may give other last bits.
        self.identity = f"{files.fingerprint[:32]}-{onnxruntime.__version__}-{tokenizers.__version__}"
        with self._using(folder / LENGTH_CONFIG):
            config = _config(folder / LENGTH_CONFIG)
            truncation = tokenizers.Truncation(config.get("max_seq_length") or _MOST_TOKENS)
            self._lowers_case = bool(config.get("do_lower_case"))
        with self._using(folder / POOLING_CONFIG):
            self._poolings = _poolings(_config(folder / POOLING_CONFIG))
        with self._using(folder / TOKENIZER):
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
            tokenizer.truncation, tokenizer.padding = truncation, None
            self._tokenizer = tokenizer.compile()
        with self._using(files.network):
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 4  # Its errors are raised, and not printed.
            self._session = onnxruntime.InferenceSession(files.network, options, providers=["CPUExecutionProvider"])
            self._inputs = {node.name: _INTEGERS.get(node.type) for node in self._session.get_inputs()}
            outputs = [node.name for node in self._session.get_outputs()]
            if not (known := [name for name in _OUTPUTS if name in outputs]):
                raise ValueError(f"it gives {', '.join(outputs[:3])}, and none of {', '.join(_OUTPUTS)}")
            self._output = known[0]
        self.width = len(self.vector("text"))

    def vector(self, text: str) -> NDArray[np.float32]:
        """Of unit length, or zero for a text without tokens."""
        with self._using(self._files.folder / TOKENIZER):
            tokens = self._tokenizer.encode(text.lower() if self._lowers_case else text)
        if not len(tokens):
            return np.zeros(self.width, np.float32)
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
            "position_ids": list(range(len(tokens))),
        }
        with self._using(self._files.network):
            inputs = {name: np.array([given[name]], dtype) for name, dtype in self._inputs.items() if name in given}
            output = self._session.run([self._output], inputs)[0][0].astype(np.float64)
            pooled = output if output.ndim == 1 else np.concatenate([pool(output) for pool in self._poolings])
            if not np.isfinite(pooled).all():
                raise ValueError("it gives values that are not numbers")
        return np.asarray(pooled / (np.sqrt(np.square(pooled).sum()) or 1), np.float32)

    @contextmanager
    def _using(self, path: Path) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The errors of ONNX Runtime and tokenizers have no narrower base.
            raise InputError(
                f"The embedding model {self._files.name} cannot be used, because of its {path.name} ({brief(error)}). "
                f"If {path} is damaged, get it again. Otherwise choose another model of sentence embeddings."
            ) from error


def _config(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _poolings(config: dict[str, Any]) -> list[Callable[[Floats], Floats]]:
    """A configuration names its poolings, or has a switch for each, such as pooling_mode_cls_token."""
    switches = [key.removeprefix("pooling_mode_") for key, on in config.items() if on and "pooling_mode_" in key]
    stated = config.get("pooling_mode") or switches or "mean"
    names = {
        n.removesuffix("_tokens").removesuffix("_token") for n in ([stated] if isinstance(stated, str) else stated)
    }
    if unknown := names - _POOLINGS.keys():
        raise ValueError(f"it asks for the unknown pooling {min(unknown)!r}")
    return [pool for name, pool in _POOLINGS.items() if name in names]

"""The libraries of the extra aucrank[embed]."""

import os
from importlib import import_module

from aucrank._core.errors import InstallationError


def require_libraries() -> None:
    # ONNX Runtime reports its use to Microsoft, unless it finds this as it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        for name in ("huggingface_hub", "onnxruntime", "platformdirs", "tokenizers"):
            import_module(name)
    except ImportError as error:
        raise InstallationError(
            f"Embedding texts needs libraries that cannot be loaded ({error}). Run: pip install 'aucrank[embed]'"
        ) from error

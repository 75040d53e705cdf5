"""`save` and `load`."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from aucrank._core.discovery import modules_of
from aucrank._core.errors import InputError
from aucrank._core.records import KIND_OF_CLASS, record
from aucrank._jobs.model import TableModel
from aucrank._jobs.options import column_names
from aucrank._jobs.soundness import require_sound
from aucrank._storage.archive import damaged, read_archive, write_archive

# A file names an estimator by its key here, which never changes.
_ESTIMATORS = {
    "auto": ("aucrank", "AutoRanker"),
    "boosted": ("aucrank", "BoostedRanker"),
    "calibrated": ("aucrank", "CalibratedRanker"),
    "k-hyperplane": ("aucrank", "KHyperplane"),
    "kernel-ranksvm": ("aucrank", "KernelRankSVM"),
    "local-coder": ("aucrank", "LocalCoder"),
    "one-vs-rest": ("aucrank", "OneVsRestRanker"),
    "pnu-auc": ("aucrank.baselines", "PNUAUC"),
    "pu-auc": ("aucrank.baselines", "PUAUC"),
    "ranksvm": ("aucrank", "RankSVM"),
    "sampura": ("aucrank", "SAMPURA"),
    "samult": ("aucrank", "SAMULT"),
    "ssrankboost": ("aucrank.baselines", "SSRankBoost"),
    "table-encoder": ("aucrank", "TableEncoder"),
    "pipeline": ("sklearn.pipeline", "Pipeline"),
    "frozen": ("sklearn.frozen", "FrozenEstimator"),
}
# Of scikit-learn's classes, a file holds only the estimators inside. A pipeline's `memory` names a folder of pickles.
_WRAPPED = {"pipeline": "steps", "frozen": "estimator"}


@record("estimator")
class SavedEstimator:
    name: str
    arguments: dict[str, Any]
    fitted: dict[str, Any]
    # What a transformer's `set_output` chose.
    output: str | None = None


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted aucrank estimator, a pipeline of them, or the model of `aucrank.rank`, without pickle."""
    if type(model) not in KIND_OF_CLASS:
        model = _freeze(model)
        if not _is_fitted(model):
            raise InputError("The estimator is not fitted yet. Call fit before save.")
    write_archive(model, path)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model file. It returns the kind of object that was saved."""
    # Importing a module makes its records known. None of these imports scikit-learn.
    modules_of("aucrank._features")
    import_module("aucrank._training.stream")
    model, has_checksum = read_archive(path)
    if type(model) not in KIND_OF_CLASS:
        raise damaged(path, "it holds no model")
    model = _thaw(model, path)
    if not has_checksum:
        require_sound(model, path)
    return model


def load_table_model(path: str) -> TableModel:
    model = load(path)
    if not isinstance(model, TableModel):
        raise InputError(
            f"{path} holds a {type(model).__name__}, which knows no columns. Use it from Python with aucrank.load, "
            "or make a model of a table with `aucrank fit`."
        )
    return model


def _is_fitted(saved: SavedEstimator) -> bool:
    if saved.name == "pipeline":
        return all(_is_fitted(step) for _, step in saved.arguments["steps"] if isinstance(step, SavedEstimator))
    return any(name.endswith("_") and not name.endswith("_in_") for name in saved.fitted)


def _freeze(estimator: Any) -> SavedEstimator:
    for name, (module, attribute) in _ESTIMATORS.items():
        if type(estimator).__name__ == attribute and type(estimator) is getattr(import_module(module), attribute):
            arguments = _kept_arguments(name, estimator.get_params(deep=False))
            fitted = {key: value for key, value in vars(estimator).items() if key.endswith("_")}
            if name == "table-encoder":
                arguments |= _columns_as_text(arguments)
            output = vars(estimator).get("_sklearn_output_config", {}).get("transform")
            return SavedEstimator(name, _frozen_values(arguments), _frozen_values(fitted), output)
    raise InputError(
        f"aucrank.save cannot write a {type(estimator).__name__}. It takes aucrank's own fitted estimators, "
        "pipelines of those alone, and the model of aucrank.rank. For anything else, use pickle."
    )


def _kept_arguments(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in arguments.items() if key == _WRAPPED.get(name, key)}


def _columns_as_text(arguments: dict[str, Any]) -> dict[str, Any]:
    """An encoder takes its columns as a set or a pandas Index too, and by number."""
    lists = {key: column_names(arguments[key]) for key in ("ignore", "allow_drift")}
    return lists | {"types": arguments["types"] and {str(name): kind for name, kind in arguments["types"].items()}}


def _frozen_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(_frozen_values, value))
    if isinstance(value, os.PathLike):
        return str(Path(value).expanduser().absolute())
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # A live generator gives a new seed at each fit, and so does None.
    return _freeze(value) if hasattr(value, "get_params") else value


def _thaw(value: Any, path: str | os.PathLike[str]) -> Any:
    if isinstance(value, tuple):
        return tuple(_thaw(item, path) for item in value)
    if not isinstance(value, SavedEstimator):
        return value
    if value.name not in _ESTIMATORS:
        raise InputError(f"The model {path} is a {value.name!r}, which only a newer aucrank can read. Upgrade aucrank.")
    module, attribute = _ESTIMATORS[value.name]
    try:
        estimator = getattr(import_module(module), attribute)(
            **{key: _thaw(item, path) for key, item in _kept_arguments(value.name, value.arguments).items()}
        )
    except TypeError as error:
        raise InputError(f"The model {path} is from a newer aucrank ({error}). Upgrade aucrank.") from error
    for key, item in value.fitted.items():
        if not key.endswith("_") or key.endswith("__"):
            raise damaged(path, f"unexpected attribute {key!r}")
        vars(estimator)[key] = _thaw(item, path)
    if value.name == "pipeline":
        estimator.steps = list(estimator.steps)  # In a tuple, `set_params` would silently keep a replaced step.
    if value.output is not None:
        estimator._sklearn_output_config = {"transform": value.output}
    return estimator

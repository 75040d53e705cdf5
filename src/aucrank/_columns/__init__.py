"""From blocks of a table to numeric features: survey the blocks, infer a schema, transform with it."""

from aucrank._columns.column_options import ColumnOptions
from aucrank._columns.drift import Drift, transform_checked
from aucrank._columns.explaining import importances, reasons
from aucrank._columns.inference import Inference, infer_schema
from aucrank._columns.leaks import find_leaks
from aucrank._columns.schema import Schema
from aucrank._columns.surveys import Survey, survey
from aucrank._columns.trait_learning import with_traits

__all__ = [
    "ColumnOptions",
    "Drift",
    "Inference",
    "Schema",
    "Survey",
    "find_leaks",
    "importances",
    "infer_schema",
    "reasons",
    "survey",
    "transform_checked",
    "with_traits",
]

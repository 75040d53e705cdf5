"""A linear or additive model, with its column handling, as one SQL query."""

from aucrank._columns.sql.export import Ramp, export_sql

__all__ = ["Ramp", "export_sql"]

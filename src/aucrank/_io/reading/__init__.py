"""From files, folders and data frames to a `Table`."""

from aucrank._io.read_options import ReadOptions
from aucrank._io.reading.names import find_column
from aucrank._io.reading.opening import open_table

__all__ = ["ReadOptions", "find_column", "open_table"]

"""The column kinds, one a module. A subclass of `Column` in any module of this folder is found by itself."""

from aucrank._columns.column import CLASS_OF_COLUMN_KIND
from aucrank._core.discovery import modules_of

modules_of(__name__)
KINDS = dict(sorted(CLASS_OF_COLUMN_KIND.items(), key=lambda item: item[1].precedence))

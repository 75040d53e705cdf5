"""The files that the page exports. They are written as the commands write theirs."""

from collections.abc import Callable
from typing import Any

import polars as pl

from aucrank._core.arguments import read_option
from aucrank._core.scratch import scratch_folder
from aucrank._io.reading.ris import RECORD
from aucrank._jobs.model import TableModel
from aucrank._jobs.outputs import Listing, write_outputs
from aucrank._review import exports
from aucrank._review.loop import Loop

_MAKERS: dict[str, Callable[[Loop], pl.DataFrame | TableModel | str]] = {
    "labels.csv": exports.labels,
    "labels.xlsx": exports.labels,
    "remaining.csv": exports.remaining_list,
    "remaining.xlsx": exports.remaining_list,
    "remaining.ris": lambda loop: exports.remaining_list(loop, as_ris=True),
    "model.zip": exports.saved_model,
    "report.html": exports.report_html,
}
_ABOUT = {
    "labels": ("Labels", "Every row that has a yes or a no, with the time and your note."),
    "remaining": ("Remaining list", "The unchecked rows, the likeliest first."),
    "model": ("Model", "To score new rows with aucrank score."),
    "report": ("Report", "One page on the review, to pass on. It works offline."),
}


def offered(loop: Loop) -> list[dict[str, Any]]:
    names = [name for name in _MAKERS if not name.endswith(".ris") or RECORD in loop.table.source.not_features]
    return [
        {"title": title, "about": about, "files": [name for name in names if name.startswith(stem)]}
        for stem, (title, about) in _ABOUT.items()
    ]


def content(loop: Loop, name: str) -> bytes:
    made = _MAKERS[read_option("The file", name, _MAKERS)](loop)
    with scratch_folder() as folder:
        path = folder / name
        if isinstance(made, pl.DataFrame):
            write_outputs({}, Listing([made], str(path)))
        else:
            write_outputs({str(path): made})
        return path.read_bytes()

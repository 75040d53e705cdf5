"""`aucrank.Review`."""

import os
from collections.abc import Iterable, Mapping, Sized
from datetime import date
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl

from aucrank._core.errors import InputError, warn
from aucrank._io.reading.names import listed
from aucrank._io.reading.opening import is_frame
from aucrank._io.reading.pandas_columns import named_columns, to_pandas
from aucrank._jobs.model import TableModel
from aucrank._jobs.options import Input, LabelOptions, Learning, column_names, embedding_name
from aucrank._jobs.outputs import check_outputs, write_outputs
from aucrank._reporting.status import Status
from aucrank._review import exports
from aucrank._review.decisions import Decision
from aucrank._review.identity import key_texts
from aucrank._review.loop import Loop
from aucrank._review.offers import Offer
from aucrank._review.project import Answer
from aucrank._review.settings import DEFAULT_BATCH, Settings


class Review:
    """Check the likeliest rows, learn from the answers, and go on until `status` says that you can stop.

    It takes the arguments of `aucrank.rank`, and needs no more than one positive or a description. With a `project`,
    every decision is on the disk before `record` returns, and the same call resumes the review.

    Args:
        data: A frame, a path or a database. A project remembers a path, or a URL without its password.
        project: The project's file. None keeps everything in memory.
        describe: A sentence that says what is sought, for a table with free text.
        recall: The share of the positives to find. It starts at 0.95.
        top: The length of `remaining()`.
        method: The method of `model`. The order of checking does not depend on it.
        compact: It changes nothing: `model` is never compacted, so that it gives the scores that order the rows.
        verbose: Print how the table was read.
        fdr, positive_share, time_budget, scheduler, probability, random_labels, audit: A review has no use for these,
            and warns if one is given.
    """

    def __init__(
        self,
        data: Any = None,
        *,
        project: str | os.PathLike[str] | None = None,
        describe: str | None = None,
        id: str | None = None,
        positives: Any = None,
        negatives: Any = None,
        label: str | None = None,
        positive: Any = None,
        negative: Any = None,
        unlabeled: Any = None,
        reviewed: Any = None,
        ignore: str | Iterable[str] = (),
        types: Mapping[str, str] | None = None,
        method: str = "auto",
        top: int | None = None,
        recall: float | None = None,
        fdr: float | None = None,
        positive_share: float | None = None,
        reasons: int = 0,
        seed: int = 0,
        time_budget: float | None = None,
        strict: bool = False,
        scheduler: str | None = None,
        group: str | None = None,
        time: str | None = None,
        one_per_id: bool = False,
        keep: str | Iterable[str] = (),
        verbose: bool = False,
        embed: str | os.PathLike[str] | None = None,
        related: Any = None,
        as_of: str | date | None = None,
        related_id: str | Iterable[str] = (),
        related_time: str | Iterable[str] = (),
        probability: bool = False,
        random_labels: bool = False,
        audit: Any = None,
        compact: bool = True,
        **reading: Any,
    ) -> None:
        given = Input.of(data, id, **reading).keeping(keep).with_events(related, as_of, related_id, related_time)
        lists = (None if _is_empty(ids) else ids for ids in (positives, negatives, reviewed))
        labels = LabelOptions(None if label is None else str(label), positive, negative, unlabeled, *lists)
        kinds = {str(name): kind for name, kind in (types or {}).items()}
        learning = Learning(
            method, column_names(ignore), kinds, seed, None, group, time, one_per_id, embedding_name(embed), compact
        )
        unused = {"fdr": fdr, "positive_share": positive_share, "time_budget": time_budget, "scheduler": scheduler}
        unused |= {"probability": probability or None, "random_labels": random_labels or None, "audit": audit}
        self._loop = Loop.open(
            Settings(given, labels, learning, describe, reasons, top, recall, unused), project, strict=strict
        )
        try:
            self._pandas = _copied_columns(given.like, self._loop)
            for message in self._loop.warnings:
                warn(message)
        except BaseException:  # A warning may have been made an error.
            self.close()
            raise
        if verbose:
            print(*self._loop.encoded.guesses, sep="\n")

    def next(self, n: int = DEFAULT_BATCH) -> Any:
        """Up to `n` rows to check, as a frame like the list of `rank`. They stay the same until something is recorded.

        It is empty once every row is checked. Late in a review it holds random rows too, which `status` says.
        """
        return self._listed(offer := self._loop.next(n), exports.listing(self._loop, offer))

    def record(self, decisions: Mapping[Any, Any], note: str | None = None) -> None:
        """Record True or False by ID, such as {"C17": True}: all or none. A later decision replaces an earlier one.

        Without a column of IDs, rows go by their number in the batch's column `row`. A pandas Series works too.
        """
        if not hasattr(decisions, "items") or is_frame(decisions):
            raise InputError(f"record takes a dict such as {{'C17': True}}, not a {type(decisions).__name__}.")
        pairs, units = list(decisions.items()), self._loop.table.units
        answers = [_answer(name, value) for name, value in pairs]
        keys = key_texts(units.keys[units.require_ids([name for name, _ in pairs])])
        by_key = dict(zip(keys, answers, strict=True))
        if both := [str(pair[0]) for pair, key, own in zip(pairs, keys, answers, strict=True) if by_key[key] != own]:
            raise InputError(f"{listed(both)} is given as both True and False, so nothing was recorded. Keep one.")
        self._loop.record([Decision(key, answer, note) for key, answer in by_key.items()])

    def undo(self) -> Any:
        """Take back the latest call of `record`, and return the lines that this adds to `history`."""
        if not (entries := self._loop.undo()):
            raise InputError("There is no decision to undo.")
        return self._like_input(exports.entries_frame(self._loop, entries))

    def status(self, recall: float | None = None) -> Status:
        """The checks, the finds, and whether you can stop. A recall becomes the review's target from now on."""
        return self._loop.status(recall)

    def history(self) -> Any:
        """Every decision and undo, in order: the ID, `answer`, `time`, `note` and `step`."""
        return self._like_input(exports.history(self._loop))

    def labels(self) -> Any:
        """Each labeled row: the ID, `positive`, `source` ("start" or "review"), `time` and `note`."""
        return self._like_input(exports.labels(self._loop))

    def remaining(self) -> Any:
        """The unchecked rows, best first."""
        return self._like_input(exports.remaining_list(self._loop))

    @property
    def model(self) -> TableModel:
        """What has been learned so far. It has no `quality`, since a review's labels are no random sample."""
        return exports.saved_model(self._loop)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the HTML report."""
        check_outputs(self._loop.files, others=[os.fspath(path)])
        write_outputs({os.fspath(path): exports.report_html(self._loop)})

    def close(self) -> None:
        """Let go of the project's file. Nothing is lost without it."""
        self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Review({self._loop.table.name!r}, project={self._loop.path and str(self._loop.path)!r})"

    def _listed(self, offer: Offer, frame: pl.DataFrame) -> Any:
        return frame if self._pandas is None else to_pandas(frame, self._pandas.iloc[offer.rows])

    def _like_input(self, frame: pl.DataFrame) -> Any:
        return frame if self._pandas is None else to_pandas(frame, self._pandas)


def _copied_columns(data: Any, loop: Loop) -> Any:
    """Those of a pandas frame's columns that results hold, safe from later changes to it. None for other input."""
    if isinstance(data, pl.DataFrame) or not is_frame(data):
        return None
    import pandas as pd

    roles, columns = loop.table.roles, named_columns(data)
    names = (name for name in (roles.id, roles.group, *roles.keep) if name in columns)
    return pd.DataFrame(
        {name: columns[name].reset_index(drop=True) for name in names},
        pd.RangeIndex(max(len(data), len(loop.table.rows))),
        copy=True,
    )


def _is_empty(ids: Any) -> bool:
    return isinstance(ids, Sized) and not isinstance(ids, str) and not len(ids)


def _answer(name: Any, value: Any) -> Answer:
    if not isinstance(value, Real | np.bool_) or value not in (0, 1):
        raise InputError(f"The decision on {name!r:.60} is {value!r:.60}, so nothing was recorded. Give True or False.")
    return "yes" if value else "no"

"""Replaying the review loop on a table whose labels are all known."""

from dataclasses import replace

import numpy as np

from aucrank._core.arguments import read_count
from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._core.types import Bools, Ints
from aucrank._jobs.options import LabelOptions
from aucrank._jobs.progress import Progress
from aucrank._jobs.running import start
from aucrank._matching.labeling import ALL_OTHERS
from aucrank._related.look_ahead import find_all_leaks
from aucrank._reporting.replay import Replay
from aucrank._review.decisions import Decision
from aucrank._review.encoding import encode_table
from aucrank._review.loop import Loop
from aucrank._review.models import sample_of
from aucrank._review.opening import opened_in_memory
from aucrank._review.settings import Settings
from aucrank._review.table import HeldTable, hold_table

# Unless its size is given, a batch is this share of the table, so that a table of any size takes few rounds.
_BATCH_SHARE, _LEAST_BATCH = 0.01, 10
_LEAK_ROWS = 5000


def simulate(settings: Settings, known: tuple[int | None, int], size: int | None, progress: Progress) -> Replay:
    """`settings` has the true labels. So many positives and negatives are `known` at the start, chosen at random."""
    positives = int(settings.describe is None) if known[0] is None else known[0]
    read_count("--start-positives", positives, least=int(settings.describe is None), also=", or 0 with --describe")
    read_count("--start-negatives", known[1], least=0)
    if size is not None:
        read_count("--size", size)
    labels, method = settings.labels, settings.learning.method
    unused = {"reviewed": labels.reviewed, "method": None if method == "auto" else method}
    settings = replace(settings, unused={**settings.unused, **unused})
    if labels.label is not None and labels.negative is None:
        settings = replace(settings, labels=replace(labels, negative=ALL_OTHERS))
    with start(progress=progress) as runner:
        table = hold_table(runner, settings)
        truth, notes = _truth(table, labels)
        groups = _starting_groups(truth, table.units.first_rows.argsort(), positives, known[1], settings.learning.seed)
        table, settings = table.with_labels(groups[table.units.of_row]), replace(settings, labels=LabelOptions())
        loop = Loop(opened_in_memory(settings, table, encode_table(runner, table, settings)))
    hidden, unknown = int(truth[groups == U].sum()), int(np.count_nonzero(groups == U))
    size = size or max(round(_BATCH_SHARE * unknown), _LEAST_BATCH)
    progress.begin("Reviewing", unknown)
    found, stop = _replayed(loop, truth, hidden, size, progress)
    status, warnings = loop.status(), dict.fromkeys((*loop.warnings, *_leaks(loop, truth), *settings.on_unused()))
    loop.close()
    guesses = (*loop.encoded.guesses, *notes)
    return Replay(
        unknown, np.flatnonzero(found) + 1, (positives, known[1]), size, status.recall, stop, guesses, tuple(warnings)
    )


def _replayed(loop: Loop, truth: Bools, hidden: int, size: int, progress: Progress) -> tuple[Bools, tuple[int, int]]:
    """The answers in their order, until all is found and the rule has stopped; and its checks and draws by then."""
    units, stop = loop.table.units, None
    while True:
        rows = loop.next(size).rows
        answers = zip(units.keys_at(rows), truth[units.of_row[rows]].tolist(), strict=True)
        loop.record([Decision(key, "yes" if answer else "no") for key, answer in answers])
        progress.advance(len(rows))
        status = loop.status()
        if stop is None and status.can_stop:
            stop = status.checked, status.drawn
        if stop is not None and status.found == hidden:
            return loop.checks().found, stop


def _truth(table: HeldTable, labels: LabelOptions) -> tuple[Bools, list[str]]:
    """Whether each unit is positive, and what was assumed."""
    groups = table.rows.groups
    truth, unlabeled = table.units.any_row(groups == P), np.flatnonzero(groups == U)
    if not (groups != U).any():
        raise InputError(
            "A simulation needs every row's true label. Pass --label COLUMN --positive VALUE, or --positives FILE."
        )
    if labels.positives is not None and labels.negatives is None:
        return truth, [
            "Every row that --positives does not list counts as negative. If some are not, the figures mislead."
        ]
    if len(unlabeled):
        raise InputError(
            f"{table.name} is not fully labeled: {len(unlabeled):,} of its rows have no label, such as "
            f"{table.names_at(unlabeled[:1])[0][:60]!r}. A simulation must know every answer, so label or remove them."
        )
    return truth, []


def _starting_groups(truth: Bools, order: Ints, positives: int, negatives: int, seed: int) -> Ints:
    """Chosen from the units in the table's `order`, so that the start does not depend on their IDs."""
    groups, random = np.full(len(truth), U, np.int8), np.random.default_rng(seed)
    sides = (
        (P, "positives", "--start-positives", positives, truth),
        (N, "negatives", "--start-negatives", negatives, ~truth),
    )
    for group, name, flag, count, members in sides:
        if count >= members.sum():
            raise InputError(
                f"The table's {name} number {members.sum():,}, and {flag} {count} would leave none to be "
                "checked. Start with fewer, or check the labels."
            )
        groups[random.choice(order[members[order]], count, replace=False)] = group
    return groups


def _leaks(loop: Loop, truth: Bools) -> list[str]:
    """The few starting labels could not show a column that gives the answers away."""
    groups = loop.groups()
    groups[: len(loop.table.rows)] = np.where(truth[loop.table.units.of_row], P, N)
    sample = sample_of(loop.table, groups, _LEAK_ROWS)
    return find_all_leaks(loop.encoded.schema, sample.block, sample.groups)

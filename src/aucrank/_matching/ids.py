"""Each row's group, P, N or U, from lists of IDs or from tables of labeled rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.labels import N, P
from aucrank._io.reading.names import find_column, listed
from aucrank._io.table import Table, without_pattern
from aucrank._matching.counting import PartMap, count_keys
from aucrank._matching.labeling import LabelLookup, label_text, number_key, text_key
from aucrank._matching.lists import IdList, read_list
from aucrank._matching.overlap import label_by_cells
from aucrank._matching.pasted import best_reading


def label_by_ids(
    table: Table,
    id_column: str | None,
    positives: Any = None,
    negatives: Any = None,
    ignore: Sequence[str] = (),
    map_parts: PartMap = map,
    positives_flag: str = "--positives",
) -> LabelLookup:
    """Labels from lists, in one pass over the table. A list is a path, a data frame or an iterable of IDs.

    A list that has the table's columns, or some of them, also brings its rows that the table lacks.
    """
    column = None if id_column is None else find_column(table, id_column, "--id")
    ignored = {*ignore, *table.not_features} - {column}
    needed = tuple(name for name in table.columns if name not in ignored)
    lists = {
        group: read_list(source, flag, column, needed, table)
        for group, flag, source in ((P, positives_flag, positives), (N, "--negatives", negatives))
        if source is not None
    }
    if column is None or all(given.rows and column not in given.names for given in lists.values()):
        shared = tuple(name for name in needed if all(name in given.names for given in lists.values()))
        if not shared:
            raise InputError("--positives and --negatives share none of the table's columns. Export them alike.")
        lookup = label_by_cells(table, shared, lists, map_parts)
    else:
        lookup, lists = _by_ids(table, column, lists, map_parts)
    return replace(
        lookup,
        guesses=(*(guess for given in lists.values() for guess in given.guesses), *lookup.guesses),
        warnings=(*(_on_lacking(given) for given in lists.values() if given.lacking), *lookup.warnings),
        lacking=tuple(dict.fromkeys(name for given in lists.values() for name in given.lacking)),
    )


def _by_ids(
    table: Table, column: str, lists: dict[int, IdList], map_parts: PartMap
) -> tuple[LabelLookup, dict[int, IdList]]:
    """The labels, and the lists as the table's IDs show that they were meant."""
    values = [value for given in lists.values() for ids in (given.ids, *given.splittings) for value in ids]
    keys = number_key(pl.Series(values, dtype=pl.String)).unique()
    sizes, found = count_keys(table, [column], partial(_count_similar_ids, keys), map_parts)
    warnings, extra, meanings = [], [], dict[str, int]()
    if blank := found.pop("", 0):
        warnings.append(
            f"{table.name} has {blank:,} row{'s' * (blank > 1)} without an ID in column {column!r}. They count as "
            "unlabeled. If they are totals or notes, delete them or pass --skip-footer."
        )
    present = number_key(pl.Series(list(found), dtype=pl.String))
    lists = {group: _as_meant(given, present) for group, given in lists.items()}
    outside: dict[int, set[str]] = {}
    for group, given in lists.items():
        matched = match_ids(given.ids, found, given.flag)
        _refuse_conflicts([value for value in matched.values() if meanings.setdefault(value, group) != group])
        unknown = [value for value in given.ids if value not in matched]
        outside[group] = set(text_key(pl.Series(unknown, dtype=pl.String)))
        warnings += _match_warnings(given.flag, matched)
        if given.rows is not None:
            extra += given.extra_parts(group, partial(_ids_in, column), matched)
        elif not matched:
            raise InputError(
                f"No ID of {given.flag} is in column {column!r} of {table.name}. "
                f"The list holds {listed(unknown, 3) or 'nothing'}. Check --id and the list."
            )
        elif unknown:
            warnings.append(
                f"{len(unknown):,} of the {len(given.ids):,} IDs of {given.flag} are not in {table.name}: "
                f"{listed(unknown)}."
            )
    _refuse_conflicts(sorted(outside.get(P, set()) & outside.get(N, set())))
    return LabelLookup(column, meanings, found, sizes, tuple(extra), tuple(warnings)), lists


def _as_meant(given: IdList, present: pl.Series) -> IdList:
    """`present` holds the `number_key` of each ID that is both in the table and in some reading of a list."""

    def are_present(ids: Sequence[str]) -> list[bool]:
        return number_key(pl.Series(ids, dtype=pl.String)).is_in(present.implode()).to_list()

    # A few rows from outside are not worth the columns that they lack.
    if given.lacking and given.ids and 2 * sum(are_present(given.ids)) >= len(given.ids):
        return replace(given, rows=None, lacking=())
    ids = best_reading(given.flag, given.ids, given.splittings, are_present)
    if ids == given.ids:
        return given
    guess = f"{given.flag}: read the list as {len(ids):,} IDs, such as {listed(ids[:3])}."
    return replace(given, ids=ids, guesses=(*given.guesses, guess))


def _on_lacking(given: IdList) -> str:
    return (
        f"The rows of {given.flag} lack {listed(given.lacking)}, so the model learns only from the columns that they "
        "share with the table. Add the others to the list, or pass --ignore for each to accept that."
    )


def _count_similar_ids(keys: pl.Series, frame: pl.DataFrame) -> Counter[str]:
    """How often the frame holds each ID that resembles a listed one. Blank IDs are counted under the empty text."""
    cells = without_pattern(frame.to_series())
    if cells.dtype.is_integer():
        similar = cells.is_in(keys.cast(cells.dtype, strict=False).drop_nulls().implode())
    else:
        similar = number_key(label_text(cells)).is_in(keys.implode())
    return Counter(label_text(cells.filter(similar)).to_list()) + Counter({"": cells.null_count()})


def match_ids(ids: Sequence[str], found: Counter[str], flag: str) -> dict[str, str]:
    """The table's spelling of each listed ID, by the strictest rule that finds one."""
    matched = {value: value for value in ids if value in found}
    for rule in (text_key, number_key):
        spellings: dict[str, list[str]] = {}
        for key, spelling in zip(rule(pl.Series(list(found), dtype=pl.String)), found, strict=True):
            spellings.setdefault(key, []).append(spelling)
        rest = [value for value in ids if value not in matched]
        for key, value in zip(rule(pl.Series(rest, dtype=pl.String)), rest, strict=True):
            if len(spellings.get(key, ())) > 1:
                raise InputError(
                    f"The ID {value!r} of {flag} could mean {listed(spellings[key])}. Spell it as the table does."
                )
            if key in spellings:
                matched[value] = spellings[key][0]
    return matched


def _match_warnings(flag: str, matched: dict[str, str]) -> Iterator[str]:
    given, spelled = (pl.Series(list(side), dtype=pl.String) for side in (matched, matched.values()))
    if numeric := given.filter(text_key(given) != text_key(spelled)).to_list():
        yield (
            f"{len(numeric):,} IDs of {flag} match only as numbers, such as {numeric[0]!r} for "
            f"{matched[numeric[0]]!r}. A spreadsheet may have changed them."
        )


def _refuse_conflicts(ids: Sequence[str]) -> None:
    if ids:
        raise InputError(f"Both --positives and --negatives hold {listed(ids)}. Keep each ID in one list.")


def _ids_in(column: str, frame: pl.DataFrame) -> pl.Series:
    return label_text(frame[column])

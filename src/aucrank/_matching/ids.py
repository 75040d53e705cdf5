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

    A list that has the table's columns, but for those in `ignore`, also brings its rows that the table lacks.
    """
    column = None if id_column is None else find_column(table, id_column, "--id")
    ignored = set(ignore) - {column}
    needed = tuple(name for name in table.columns if name not in ignored)
    lists = {
        group: read_list(source, flag, column, needed, table.options)
        for group, flag, source in ((P, positives_flag, positives), (N, "--negatives", negatives))
        if source is not None
    }
    if column is None:
        lookup = label_by_cells(table, needed, lists, map_parts)
    else:
        lookup = _by_ids(table, column, lists, map_parts)
    return replace(lookup, guesses=(*(guess for given in lists.values() for guess in given.guesses), *lookup.guesses))


def _by_ids(table: Table, column: str, lists: dict[int, IdList], map_parts: PartMap) -> LabelLookup:
    keys = number_key(pl.Series([value for given in lists.values() for value in given.ids], dtype=pl.String)).unique()
    sizes, found = count_keys(table, [column], partial(_count_similar_ids, keys), map_parts)
    warnings, extra, meanings = [], [], dict[str, int]()
    if blank := found.pop("", 0):
        warnings.append(
            f"{table.name} has {blank:,} row{'s' * (blank > 1)} without an ID in column {column!r}. They count as "
            "unlabeled. If they are totals or notes, delete them or pass --skip-footer."
        )
    outside: dict[int, set[str]] = {}
    for group, given in lists.items():
        matched = _match(given.ids, found, given.flag)
        _refuse_conflicts([value for value in matched.values() if meanings.setdefault(value, group) != group])
        unknown = [value for value in given.ids if value not in matched]
        outside[group] = set(text_key(pl.Series(unknown, dtype=pl.String)))
        warnings += _match_warnings(given.flag, matched, found)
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
    return LabelLookup(column, meanings, found, sizes, tuple(extra), tuple(warnings))


def _count_similar_ids(keys: pl.Series, frame: pl.DataFrame) -> Counter[str]:
    """How often the frame holds each ID that resembles a listed one. Blank IDs are counted under the empty text."""
    cells = without_pattern(frame.to_series())
    if cells.dtype.is_integer():
        similar = cells.is_in(keys.cast(cells.dtype, strict=False).drop_nulls().implode())
    else:
        similar = number_key(label_text(cells)).is_in(keys.implode())
    return Counter(label_text(cells.filter(similar)).to_list()) + Counter({"": cells.null_count()})


def _match(ids: Sequence[str], found: Counter[str], flag: str) -> dict[str, str]:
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


def _match_warnings(flag: str, matched: dict[str, str], found: Counter[str]) -> Iterator[str]:
    given, spelled = (pl.Series(list(side), dtype=pl.String) for side in (matched, matched.values()))
    if numeric := given.filter(text_key(given) != text_key(spelled)).to_list():
        yield (
            f"{len(numeric):,} IDs of {flag} match only as numbers, such as {numeric[0]!r} for "
            f"{matched[numeric[0]]!r}. A spreadsheet may have changed them."
        )
    if repeated := [value for value in dict.fromkeys(matched.values()) if found[value] > 1]:
        yield f"{len(repeated):,} IDs of {flag} are on several rows, which all get the label: {listed(repeated)}."


def _refuse_conflicts(ids: Sequence[str]) -> None:
    if ids:
        raise InputError(f"Both --positives and --negatives hold {listed(ids)}. Keep each ID in one list.")


def _ids_in(column: str, frame: pl.DataFrame) -> pl.Series:
    return label_text(frame[column])

"""Each row's group, P, N or U, from lists of IDs or from tables of labeled rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.labels import N, P
from aucrank._io.reading.names import find_column, listed, own_name, pick
from aucrank._io.table import Block, Part, Table
from aucrank._matching.labeling import LabelLookup, PartMap, label_text, loose, loosest
from aucrank._matching.lists import IdList, read_list
from aucrank._matching.overlap import RowKeys, count_rows, same_rows

_FLAGS = {P: "--positives", N: "--negatives"}


def label_by_ids(
    table: Table,
    id_column: str | None,
    positives: Any = None,
    negatives: Any = None,
    ignore: Sequence[str] = (),
    map_parts: PartMap = map,
) -> LabelLookup:
    """Labels from lists, in one pass over the table. A list is a path, a data frame or an iterable of IDs.

    A list that has the table's columns, but for those in `ignore`, also brings its rows that the table lacks.
    """
    column = None if id_column is None else find_column(table, id_column, "--id")
    needed = tuple(name for name in table.columns if name not in ignore or name == column)
    lists = {
        group: read_list(source, _FLAGS[group], column, needed, table.options)
        for group, source in ((P, positives), (N, negatives))
        if source is not None
    }
    if column is None:
        labeling = _by_cells(table, needed, lists, map_parts)
    else:
        labeling = _by_ids(table, column, needed, lists, map_parts)
    counts = list(labeling.counts)
    for part, group in labeling.extra:
        counts[group] += sum(block.frame.height for block in part.blocks(needed[:1]))
    guesses = tuple(guess for given in lists.values() for guess in given.guesses)
    return replace(labeling, counts=tuple(counts), guesses=guesses + labeling.guesses)


def _by_ids(
    table: Table, column: str, needed: tuple[str, ...], lists: dict[int, IdList], map_parts: PartMap
) -> LabelLookup:
    keys = loosest(pl.Series([value for given in lists.values() for value in given.ids], dtype=pl.String)).unique()
    total, found = _added(map_parts(partial(_survey, column, keys), table.parts))
    warnings, extra, meanings = list[str](), list[tuple[Part, int]](), dict[str, int]()
    if blank := found.pop("", 0):
        warnings.append(
            f"{table.name} has {blank:,} row{'s' * (blank > 1)} without an ID in column {column!r}. They count as "
            "unlabeled. If they are totals or notes, delete them or pass --skip-footer."
        )
    outside: dict[int, set[str]] = {}
    for group, given in lists.items():
        matched = _match(given.ids, found, _FLAGS[group])
        _refuse_conflicts([value for value in matched.values() if meanings.setdefault(value, group) != group])
        unknown = [value for value in given.ids if value not in matched]
        outside[group] = set(loose(pl.Series(unknown, dtype=pl.String)))
        warnings += _doubts(_FLAGS[group], matched, found)
        if given.rows is not None:
            extra += [(part, group) for part in _extra_parts(given, needed, partial(_ids_in, column), matched)]
        elif not matched:
            raise InputError(
                f"No ID of {_FLAGS[group]} is in column {column!r} of {table.name}. "
                f"The list holds {listed(unknown, 3) or 'nothing'}. Check --id and the list."
            )
        elif unknown:
            warnings.append(
                f"{len(unknown):,} of the {len(given.ids):,} IDs of {_FLAGS[group]} are not in {table.name}: "
                f"{listed(unknown)}."
            )
    _refuse_conflicts(sorted(outside.get(P, set()) & outside.get(N, set())))
    return LabelLookup(column, meanings, _counts(total, found, meanings), tuple(extra), tuple(warnings))


def _by_cells(table: Table, needed: tuple[str, ...], lists: dict[int, IdList], map_parts: PartMap) -> LabelLookup:
    """Without IDs, only its cells can show that a listed row is one of the table's."""
    frames = {
        group: [block.frame for part in _extra_parts(given, needed) for block in part.blocks()]
        for group, given in lists.items()
    }
    texts = [pl.DataFrame([label_text(cells) for cells in frame]) for some in frames.values() for frame in some]
    keys = RowKeys.of(pl.concat(texts) if texts else pl.DataFrame(schema=dict.fromkeys(needed, pl.String)))
    given_keys = {group: Counter(key for frame in some for key in keys(frame)) for group, some in frames.items()}
    total, found = _added(map_parts(partial(count_rows, keys, frozenset().union(*given_keys.values())), table.parts))
    warnings, guesses, extra, meanings = list[str](), list[str](), list[tuple[Part, int]](), dict[str, int]()
    for group, own in given_keys.items():
        # The frame of a LIBSVM file holds only its label.
        comparable = found if table.label_column is None else Counter()
        same = same_rows(own, comparable, given_keys.get(N if group == P else P, ()))
        meanings |= dict.fromkeys(same, group)
        extra += [(part, group) for part in _extra_parts(lists[group], needed, keys, same)]
        rows = f"of the {own.total():,} rows of {_FLAGS[group]} equal a row of {table.name} in every cell"
        if same:
            guesses.append(f"{sum(own[key] for key in same):,} {rows}, and are taken to be that row (--id settles it).")
        if doubtful := sum(own[key] for key in own.keys() - same if comparable[key]):
            warnings.append(
                f"{doubtful:,} {rows}, which may be chance, so the table's rows stay unlabeled. "
                "If they are the same cases, pass --id to count each once."
            )
    counts = _counts(total, found, meanings)
    return LabelLookup(None, meanings, counts, tuple(extra), tuple(warnings), tuple(guesses), keys)


def _added(by_part: Iterable[tuple[int, Counter[str]]]) -> tuple[int, Counter[str]]:
    total, found = 0, Counter[str]()
    for rows, counts in by_part:
        total += rows
        found.update(counts)
    return total, found


def _counts(total: int, found: Counter[str], meanings: dict[str, int]) -> tuple[int, ...]:
    labeled = [sum(found[key] for key, meaning in meanings.items() if meaning == group) for group in (P, N)]
    return *labeled, total - sum(labeled)


def _survey(column: str, keys: pl.Series, part: Part) -> tuple[int, Counter[str]]:
    """A part's row count, and how often it holds each ID that resembles a listed one. Blank IDs count as one."""
    rows, near = 0, Counter[str]()
    for block in part.blocks([column]):
        cells = block.frame.to_series()
        rows += len(cells)
        near[""] += cells.null_count()
        if cells.dtype.is_integer():
            hits = cells.is_in(keys.cast(cells.dtype, strict=False).drop_nulls().implode())
        else:
            hits = loosest(label_text(cells)).is_in(keys.implode())
        near.update(label_text(cells.filter(hits)).to_list())
    return rows, near


def _match(ids: Sequence[str], found: Counter[str], flag: str) -> dict[str, str]:
    """The table's spelling of each listed ID, by the strictest rule that finds one."""
    matched = {value: value for value in ids if value in found}
    for rule in (loose, loosest):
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


def _doubts(flag: str, matched: dict[str, str], found: Counter[str]) -> Iterator[str]:
    given, spelled = (pl.Series(list(side), dtype=pl.String) for side in (matched, matched.values()))
    if numeric := given.filter(loose(given) != loose(spelled)).to_list():
        yield (
            f"{len(numeric):,} IDs of {flag} match only as numbers, such as {numeric[0]!r} for "
            f"{matched[numeric[0]]!r}. A spreadsheet may have changed them."
        )
    if repeated := [value for value in dict.fromkeys(matched.values()) if found[value] > 1]:
        yield f"{len(repeated):,} IDs of {flag} stand on several rows, which all get the label: {listed(repeated)}."


def _refuse_conflicts(ids: Sequence[str]) -> None:
    if ids:
        raise InputError(f"Both --positives and --negatives hold {listed(ids)}. Keep each ID in one list.")


def _ids_in(column: str, frame: pl.DataFrame) -> pl.Series:
    return label_text(frame[column])


@dataclass(frozen=True)
class _ExtraPart:
    """A list's rows under the main table's column names, without those that the main table has too."""

    part: Part
    # The list's own name for each column of the main table.
    names: dict[str, str]
    keys: Callable[[pl.DataFrame], pl.Series] | None
    in_main: tuple[str, ...]

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[Block]:
        for block in self.part.blocks():
            frame = pl.DataFrame({name: block.frame[own] for name, own in self.names.items()})
            if self.keys is not None and self.in_main:
                kept = (~self.keys(frame).is_in(self.in_main).fill_null(False)).arg_true()
                frame, block = frame[kept], replace(block, locate=partial(_locate, block, kept))
            if frame.height:
                yield replace(block, frame=pick(frame, columns))


def _extra_parts(
    given: IdList,
    needed: tuple[str, ...],
    keys: Callable[[pl.DataFrame], pl.Series] | None = None,
    in_main: Iterable[str] = (),
) -> list[Part]:
    if given.rows is None:
        return []
    names = {name: own_name(given.rows.columns, name) or name for name in needed}
    return [_ExtraPart(part, names, keys, tuple(in_main)) for part in given.rows.parts]


def _locate(block: Block, kept: pl.Series, row: int) -> str:
    return block.locate(kept[int(row)])

"""From the survey of a whole table to its schema. Labels play no part."""

import shlex
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from aucrank._columns import dates, ngrams
from aucrank._columns.kinds import Category, Column, Quantity, SparseFeatures, Text
from aucrank._columns.options import ColumnOptions
from aucrank._columns.scaling import fit_quantity
from aucrank._columns.schema import Schema
from aucrank._columns.sketches import Histogram, Tally
from aucrank._columns.surveys import ColumnSurvey, Survey, is_named_like_identifier
from aucrank._core.errors import InputError
from aucrank._io.reading.names import listed

MOST_NGRAMS = 1 << 15
HASHED_LEVEL_BITS = 16
# With more levels than this, those that occur once get no feature.
FEW_LEVELS = 50
_MARK_NAMES = {".": "point", ",": "comma"}
# What holds for more columns than this is said once.
_SAID_APART = 3
# A number with a unit or an unknown currency, and a date in an unknown spelling.
_NEAR_VALUES = {
    "number": r"^([<>~≈]|[a-z]{1,3}[ $]) ?-?[0-9][0-9.,' ]*$"
    r"|^-?[0-9]([0-9.,']| [0-9])*( [\p{L}°/²³.]{1,8}|[kmgs]|kg|[ckm]m)$",
    "date": rf"[0-9]:[0-5][0-9]|(^|[^a-z])({'|'.join(dates.MONTHS)})[-/., ]*[0-9]{{2}}"
    "|[0-9]{4}-[0-9]{2}-[0-9]{2}",
}


@dataclass(frozen=True)
class Inference:
    schema: Schema
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass
class _Context:
    table: Survey
    options: ColumnOptions
    kinds: dict[str, str]
    # Each column's name, and what is said of it.
    guesses: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def of_kind(self, kind: str) -> list[ColumnSurvey]:
        return [self.table.columns[name] for name, found in self.kinds.items() if found == kind]


def infer_schema(table: Survey, options: ColumnOptions) -> Inference:
    """Decide what each column is, and how it becomes features."""
    if unknown := [name for name in options.types if name not in table.columns]:
        raise InputError(f"--type names {unknown[0]!r}, but the feature columns are: {listed(table.columns, 30)}.")
    kinds = {name: options.types.get(name) or _guess_kind(found) for name, found in table.columns.items()}
    context = _Context(table, options, kinds)
    fitted = {name: _fit(name, context) for name in table.columns}
    if not table.sparse and all(isinstance(column, str) for column in fitted.values()):
        fitted |= {name: _fit_counter(name, context) for name in fitted if _is_unnamed_counter(name, context)}
    columns = [column for column in fitted.values() if not isinstance(column, str)]
    left_out = {name: why for name, why in fitted.items() if isinstance(why, str)}
    notes = _sentences([(name, f"is left out: {why}") for name, why in left_out.items()])
    sparse = SparseFeatures(*table.sparse) if table.sparse and len(table.sparse[0]) else None
    if not columns and not sparse:
        raise InputError(" ".join(["The table has no column to learn from.", *notes[:10], *context.warnings[:3]]))
    schema = Schema(tuple(columns), table.rows, left_out, sparse)
    return Inference(schema, (*_sentences(context.guesses), *notes), tuple(context.warnings))


def _sentences(remarks: list[tuple[str, str]]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, remark in remarks:
        names.setdefault(remark, []).append(name)
    return [
        f"{subject} {remark}."
        for remark, some in names.items()
        for subject in (
            [f"Each of the columns {listed(some, 20)}"] if len(some) > _SAID_APART else [f"Column {n!r}" for n in some]
        )
    ]


def _type_flag(name: str, kind: str) -> str:
    return f"--type {shlex.quote(f'{name}={kind}')}"


def _guess_kind(found: ColumnSurvey) -> str:
    filled, numbers = found.counts["filled"], found.reading(".")
    binary = numbers.total == filled and numbers.checksum is not None and numbers.low >= 0 and numbers.high <= 1
    if binary or (found.counts["true"] + found.counts["false"] == filled and not _mixes_letters(found)):
        return "boolean"
    if _prevails(numbers, filled, found.counts["no number"], found):
        return "number"
    best = max((found.reading(order) for order in dates.ORDERS), key=lambda reading: reading.total)
    if _prevails(best, filled, found.counts["no date"], found):
        return "date"
    tally = found.tally or Tally()
    varied = tally.frame.height > 200 or tally.share_seen_at_most(2) > 0.5
    return "text" if found.counts["prose"] >= filled / 2 and varied else "category"


def _mixes_letters(found: ColumnSurvey) -> bool:
    """Whether the letters are codes, as in Y, N and F, rather than one of the pairs t/f and y/n."""
    letters = set((found.tally or Tally()).frame["key"]) & set("tfyn01")
    return len(letters & set("ty1")) > 1 or len(letters & set("fn0")) > 1


def _prevails(values: Histogram, filled: int, strays: int, found: ColumnSurvey) -> bool:
    """Whether the other cells are strays: few, or a word or two (such as "unknown") among many distinct values."""
    if strays <= 0.1 * filled:
        return values.total > 0
    words = min(len(found.examples["no number"]), len(found.examples["no date"]))
    return len(values.counts) > 10 and (strays <= filled / 2 or words <= 2)


def _fit(name: str, context: _Context) -> Column | str:
    """A column of the schema, or the reason for leaving it out."""
    found, kind, rows = context.table.columns[name], context.kinds[name], context.table.rows
    if not found.counts["filled"]:
        return "it is empty"
    if name not in context.options.types and kind in ("category", "text"):
        _warn_of_near_values(name, kind, found, context)
    if name not in context.options.types and _is_identifier(name, kind, found):
        return f"it looks like an identifier (to use it, pass {_type_flag(name, kind)})"
    if kind == "category":
        return _fit_category(name, found, context)
    if kind == "text":
        return _fit_text(name, found, context)
    if kind == "boolean":
        true = found.counts["true"] + (found.readings.get("number", Histogram()).checksum or (0,))[0]
        counts = np.array([found.counts["filled"] - true, true])
        values = replace(Histogram.of(np.array([0.0, 1.0])), counts=counts, total=found.counts["filled"])
        return "it is constant" if rows in counts else fit_quantity(name, kind, values, rows, "", True)
    return _fit_number_or_date(name, kind, found, context)


def _warn_of_near_values(name: str, kind: str, found: ColumnSurvey, context: _Context) -> None:
    """Numbers and dates that cannot be read lose their order, which costs little only if they have few values."""
    keys = (found.tally or Tally()).frame["key"].drop_nulls().head(1000)
    for meant, pattern in _NEAR_VALUES.items() if len(keys) > 20 and not is_named_like_identifier(name) else ():
        near = keys.filter(keys.str.contains(pattern) & (keys.str.len_chars() <= 40))
        if len(near) >= 0.9 * len(keys):
            remedy = "Write them as plain numbers" if meant == "number" else "Write them as 2024-12-31 23:59"
            context.warnings.append(
                f"Column {name!r} has values such as {near.min()!r}, which look like {meant}s but cannot be read as "
                f"such, so their order is lost. {remedy}, or pass {_type_flag(name, kind)} to accept that."
            )
            return


def _is_identifier(name: str, kind: str, found: ColumnSurvey) -> bool:
    filled, tally = found.counts["filled"], found.tally or Tally()
    # Twice, because a table may hold every row twice.
    unique = (filled >= 5 and tally.share_seen_at_most(1) == 1) or (filled >= 30 and tally.share_seen_at_most(2) > 0.95)
    if kind != "number":
        return kind == "category" and unique
    values = found.reading(".")
    named = is_named_like_identifier(name) and values.checksum is not None
    return (named and unique) or (filled >= 10 and values.is_consecutive())


def _is_unnamed_counter(name: str, context: _Context) -> bool:
    values = context.table.columns[name].reading(".")
    consecutive = context.kinds[name] == "number" and values.total > 1 and values.is_consecutive()
    return consecutive and not is_named_like_identifier(name)


def _fit_counter(name: str, context: _Context) -> Column | str:
    context.warnings.append(
        f"Column {name!r} holds consecutive whole numbers, and is used because the table has nothing else. "
        "If it only numbers the rows, the ranking means nothing."
    )
    return _fit_number_or_date(name, "number", context.table.columns[name], context)


def _fit_number_or_date(name: str, kind: str, found: ColumnSurvey, context: _Context) -> Quantity | str:
    style, settled = (_decimal_mark if kind == "number" else _date_order)(name, found, context)
    values, filled = found.reading(style), found.counts["filled"]
    strays = listed(found.examples.get(f"no {kind}", ()))
    if not values.total:
        raise InputError(f"Column {name!r} holds no {kind}, but values such as {strays}. Choose another --type for it.")
    if values.total < filled:
        context.warnings.append(
            f"Column {name!r} holds {kind}s, but {filled - values.total:,} of its {filled:,} values cannot be read as "
            f"such{f' (for example {strays})' if strays else f' in the order {style}'} and count as missing. "
            f"Correct them, or pass {_type_flag(name, 'category')}."
        )
    if values.low == values.high and values.total == context.table.rows:
        return "it is constant"
    days = (values.high - values.low) / dates.DAY
    spanned = {"weekday": days >= 14, "season": days >= 548, "hours": found.counts["timed"] > 0}
    cycles = tuple(cycle for cycle, enough in spanned.items() if enough and kind == "date")
    return fit_quantity(name, kind, values, context.table.rows, style, settled, cycles)


def _decimal_mark(name: str, found: ColumnSurvey, context: _Context) -> tuple[str, bool]:
    """The mark that decides cells such as 1,234: the user's, else the column's, the table's or the file's."""
    if context.options.decimal:
        return context.options.decimal, True
    own = {mark for mark in ".," if found.counts[f"only {mark}"]}
    others = {mark for mark in ".," for column in context.of_kind("number") if column.counts[f"only {mark}"]}
    examples = found.examples.get("ambiguous number", ())
    marks = own or others or set(context.table.decimal_hints)
    if len(marks) == 1:
        (mark,) = marks
    elif not examples or not (own or any("," in example for example in examples)):
        mark = "."
    else:
        raise InputError(
            f"Column {name!r} has numbers such as {listed(examples[:1])}, whose mark could stand for decimals or for "
            "thousands. Say which is the decimal mark, with --decimal . or --decimal ,"
        )
    if len(own) == 2:
        context.warnings.append(f"Column {name!r} mixes decimal points and decimal commas. Both are read as such.")
    elif (examples and not own) or own == {","}:
        context.guesses.append((name, f"is read with a decimal {_MARK_NAMES[mark]} (--decimal changes that)"))
    # As text, a typed column with fractions would show its mark.
    fractions = "number" in found.readings and found.readings["number"].checksum is None
    return mark, len(own or others) == 1 or bool(examples) or fractions


def _date_order(name: str, found: ColumnSurvey, context: _Context) -> tuple[str, bool]:
    """The order that reads the most cells: of this column, else of all columns of dates."""
    if context.options.date_order:
        return context.options.date_order, True
    totals = {order: found.reading(order).total for order in dates.ORDERS}
    if totals["ymd"] > max(totals["dmy"], totals["mdy"]):
        order = "ymd"
    else:
        leads = [column.reading("dmy").total - column.reading("mdy").total for column in context.of_kind("date")]
        lead = totals["dmy"] - totals["mdy"] or (sum(leads) if min(leads) * max(leads) >= 0 else 0)
        if not lead and (examples := found.examples.get("ambiguous date")):
            raise InputError(
                f"Column {name!r} has dates such as {listed(examples[:1])}, which could have the day or the month "
                f"first. Say which, with --date-order dmy, mdy or ymd. If they are no dates, pass "
                f"{_type_flag(name, 'category')}."
            )
        if not lead:
            return "mdy", False
        order = "dmy" if lead > 0 else "mdy"
    if found.counts["ambiguous date"] or len(set(totals.values())) > 1:
        context.guesses.append((name, f"is read as dates in the order {order} (--date-order changes that)"))
    return order, True


def _fit_category(name: str, found: ColumnSurvey, context: _Context) -> Category | str:
    tally, missing = found.tally or Tally(), context.table.rows - found.counts["filled"]
    if tally.frame.height == 1 and not missing:
        return "it is constant"
    levels = tally.commonest()
    if not tally.complete:
        context.guesses.append((name, "has too many or too long categories to list, so they are hashed"))
        typical = tuple(levels["key"][:1])
        return Category(name, typical, HASHED_LEVEL_BITS, missing, 0, (found.counts["filled"],) * len(typical))
    repeated = levels.filter(pl.col("count") > 1)
    kept = repeated if levels.height > FEW_LEVELS and name not in context.options.types else levels
    return Category(name, tuple(kept["key"]), 0, missing, levels.height - repeated.height, tuple(kept["count"]))


def _fit_text(name: str, found: ColumnSurvey, context: _Context) -> Text | str:
    counts = found.ngrams
    if counts is None or counts.max() < 2:
        return "its texts have nothing in common"
    buckets = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_NGRAMS, int((counts >= 2).sum()))])
    weights = 1 + np.log(found.counts["prose"] / counts[buckets])
    context.guesses.append((name, f"is read as free text ({_type_flag(name, 'category')} changes that)"))
    return Text(name, ngrams.HASH, buckets, weights, context.table.rows - found.counts["filled"])

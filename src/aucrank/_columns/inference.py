"""From the survey of a whole table to its schema. Labels play no part."""

from collections import defaultdict
from dataclasses import dataclass

from aucrank._columns.codes import padded_code
from aucrank._columns.column import Column
from aucrank._columns.column_options import ColumnOptions
from aucrank._columns.evidence import ColumnSurvey, SurveyedColumn, is_named_like_identifier
from aucrank._columns.kinds import KINDS
from aucrank._columns.schema import Schema
from aucrank._columns.surveys import Survey
from aucrank._core.errors import InputError
from aucrank._io.reading.names import listed

# A remark that holds for more columns than this is made once, for all of them.
_MOST_REPEATS = 3


@dataclass(frozen=True)
class Inference:
    schema: Schema
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]


def infer_schema(table: Survey, options: ColumnOptions, *, may_be_empty: bool = False) -> Inference:
    """Decide what each column is, and how it becomes features."""
    if unknown := [name for name in options.types if name not in table.columns]:
        raise InputError(f"--type names {unknown[0]!r}, but the feature columns are: {listed(table.columns, 30)}.")
    surveyed = _with_kinds(table, options)
    fitted = {column.name: _fit(kind, column) for kind, column in surveyed}
    if not (table.sparse or may_be_empty) and all(isinstance(result, str) for result in fitted.values()):
        fitted = {column.name: kind.fit_last_resort(column) or fitted[column.name] for kind, column in surveyed}
    # By name, since the features' order acts as a seed, and the table's order should not.
    columns = tuple(result for _, result in sorted(fitted.items()) if not isinstance(result, str))
    left_out = {name: why for name, why in fitted.items() if isinstance(why, str)}
    guesses = _grouped([(column.name, guess) for _, column in surveyed for guess in column.guesses])
    notes = _grouped([(name, f"is left out: {why}") for name, why in left_out.items()])
    warnings = tuple(warning for _, column in surveyed for warning in column.warnings)
    sparse = table.sparse if table.sparse and len(table.sparse.indices) else None
    if not (columns or sparse or may_be_empty):
        raise InputError(" ".join(["The table has no column to learn from.", *notes[:10], *warnings[:3]]))
    return Inference(Schema(columns, table.rows, left_out, sparse), (*guesses, *notes), warnings)


def _with_kinds(table: Survey, options: ColumnOptions) -> list[tuple[type[Column], SurveyedColumn]]:
    # All columns of a kind share one set, which is complete by the time that they are fitted.
    styles: defaultdict[type[Column], set[str]] = defaultdict(set)
    surveyed = []
    for name, survey in table.columns.items():
        forced = name in options.types
        kind = KINDS[options.types[name]] if forced else _guess_kind(survey)
        styles[kind].update(kind.styles_shown(survey))
        stated, hints = options.style_of(kind), table.decimal_hints
        surveyed.append((kind, SurveyedColumn(name, survey, table.rows, forced, stated, styles[kind], hints)))
    return surveyed


def _guess_kind(survey: ColumnSurvey) -> type[Column]:
    return next(kind for kind in KINDS.values() if kind.accepts(survey))


def _fit(kind: type[Column], column: SurveyedColumn) -> Column | str:
    """A column of the schema, or the reason for leaving it out."""
    if not column.survey.filled:
        return "it is empty"
    if not column.forced and not kind.ordered:
        _warn_of_near_misses(kind, column)
    if not column.forced and (code := padded_code(column.survey)):
        column.guesses.append(
            f"has leading zeros, as in {code!r}, so it is read as codes ({column.type_flag('number')} changes that)"
        )
    if not column.forced and kind.is_identifier(column):
        return f"it looks like an identifier (to use it, pass {column.type_flag(kind.kind)})"
    return kind.fit(column)


def _warn_of_near_misses(kind: type[Column], column: SurveyedColumn) -> None:
    """Values such as 12 kg lose their order, which costs little only if there are few distinct ones."""
    keys = column.survey.tally.compacted.keys.drop_nulls().head(1000)
    if len(keys) <= 20 or is_named_like_identifier(column.name):
        return
    for meant, (pattern, spelling) in ((name, other.near_miss) for name, other in KINDS.items() if other.near_miss):
        near = keys.filter(keys.str.contains(pattern) & (keys.str.len_chars() <= 40))
        if len(near) >= 0.9 * len(keys):
            column.warnings.append(
                f"Column {column.name!r} has values such as {near.min()!r}, which look like {meant}s but cannot be "
                f"read as such, so their order is lost. Write them as {spelling}, or pass "
                f"{column.type_flag(kind.kind)} to accept that."
            )
            return


def _grouped(remarks: list[tuple[str, str]]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, remark in remarks:
        names.setdefault(remark, []).append(name)
    sentences = []
    for remark, some in names.items():
        if len(some) > _MOST_REPEATS:
            sentences.append(f"Each of the columns {listed(some, 20)} {remark}.")
        else:
            sentences += [f"Column {name!r} {remark}." for name in some]
    return sentences

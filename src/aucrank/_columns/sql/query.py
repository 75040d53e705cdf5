"""Building a query from named steps, in each dialect's spelling.

Parsing text uses each value many times. Naming it keeps the query's size linear and its expressions shallow.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from aucrank._core.errors import InputError


@dataclass(frozen=True)
class SqlDialect:
    name: str
    double: str
    least: str
    greatest: str
    find: str
    character: str
    divide: str
    lower: str
    is_number: str
    is_time: str
    # Intervals, lists and the like, which no kind can read from their text.
    is_foreign: str
    # It must be a valid expression for a cell of any type, though only numbers reach it.
    as_double: str
    # Keeps the planner from pasting a step's expressions into each of their uses, which grows exponentially.
    fence: str
    most_columns: int


_PG_NUMBERS = "'smallint', 'integer', 'bigint', 'numeric', 'real', 'double precision', 'money'"
_PG_TYPE, _PG_TEXT = "CAST(pg_typeof({0}) AS TEXT)", "CAST({0} AS TEXT)"
DIALECTS = {
    "postgres": SqlDialect(
        name="postgres",
        double="DOUBLE PRECISION",
        least="least",
        greatest="greatest",
        find="strpos",
        character="chr",
        divide="/",
        lower='lower({} COLLATE "C")',
        is_number=f"{_PG_TYPE} IN ({_PG_NUMBERS})",
        is_time=f"{_PG_TYPE} ~ '^(date$|time)'",
        is_foreign=f"{_PG_TYPE} ~ '^(interval|jsonb?|bytea)$|]$'",
        as_double=(
            f"CASE {_PG_TYPE} WHEN 'money' THEN CAST(CAST({_PG_TEXT} AS MONEY) AS NUMERIC) "
            f"WHEN 'real' THEN CAST({_PG_TEXT} AS REAL) ELSE CAST({_PG_TEXT} AS DOUBLE PRECISION) END"
        ),
        fence=" OFFSET 0",
        most_columns=1600,
    ),
    "duckdb": SqlDialect(
        name="duckdb",
        double="DOUBLE",
        least="least",
        greatest="greatest",
        find="strpos",
        character="chr",
        divide="//",
        lower="lower({})",
        is_number="regexp_matches(typeof({}), '^(DOUBLE|FLOAT|DECIMAL[(0-9,)]*|[A-Z]*INT|U?INTEGER)$')",
        is_time="regexp_matches(typeof({}), '^(DATE|TIME)')",
        is_foreign="regexp_matches(typeof({}), '^(INTERVAL|BLOB|STRUCT|MAP|UNION)|]$')",
        as_double="CAST({} AS DOUBLE)",
        fence="",
        most_columns=100_000,
    ),
    "sqlite": SqlDialect(
        name="sqlite",
        double="REAL",
        least="min",
        greatest="max",
        find="instr",
        character="char",
        divide="/",
        lower="lower({})",
        is_number="typeof({}) IN ('integer', 'real')",
        is_time="1 = 0",
        is_foreign="typeof({}) = 'blob'",
        as_double="CAST({} AS REAL)",
        fence=" LIMIT -1 OFFSET 0",
        most_columns=2000,
    ),
}

# A reference to a named value. No literal or identifier can hold a NUL, so users' text is never taken for one.
_REFERENCE = re.compile("\0([0-9]+)\0")
# SQLite's parser overflows at about 30 nested calls.
_NESTED_CALLS = 10
_TERMS_IN_A_SUM = 50


def _quoted(name: str) -> str:
    if "\0" in name or not name:
        raise InputError(f"SQL cannot name {name!r}. Rename it.")
    return '"' + name.replace('"', '""') + '"'


def literal(value: float) -> str:
    """A literal with an exponent, which no dialect takes for an integer."""
    text = repr(float(value))
    text += "" if "e" in text else "e0"
    return f"({text})" if text.startswith("-") else text


class Query:
    def __init__(self, dialect: SqlDialect) -> None:
        self.dialect = dialect
        self._expressions: list[str] = []
        self._steps: list[int] = []

    def let(self, expression: str) -> str:
        """Name a value. It may use either named values or the table's columns, not both."""
        self._steps.append(1 + max((self._steps[i] for i in _references(expression)), default=0))
        self._expressions.append(expression)
        return f"\0{len(self._steps) - 1}\0"

    def column(self, name: str) -> str:
        # Unqualified, SQLite would read the name of a column that the table lacks as a string.
        return f"t.{_quoted(name)}"

    def text(self, value: str) -> str:
        if len(value) == 1 and not value.isprintable():
            return f"{self.dialect.character}({ord(value)})"
        quoted = "'" + value.replace("'", "''") + "'"
        # What a backslash means in an ordinary literal depends on a setting of the server.
        return "E" + quoted.replace("\\", "\\\\") if self.dialect.name == "postgres" and "\\" in value else quoted

    def texts(self, values: Iterable[str]) -> str:
        return f"({', '.join(map(self.text, values))})"

    def lookup(self, key: str, values: Mapping[str, float], otherwise: str = "NULL") -> str:
        results = (value if isinstance(value, int) else literal(value) for value in values.values())
        cases = " ".join(f"WHEN {self.text(text)} THEN {result}" for text, result in zip(values, results, strict=True))
        return f"CASE {key} {cases} ELSE {otherwise} END" if cases else otherwise

    def replace(self, value: str, replacements: Mapping[str, str]) -> str:
        """Name the value after each replacement in turn."""
        pairs = list(replacements.items())
        for start in range(0, len(pairs), _NESTED_CALLS):
            for old, new in pairs[start : start + _NESTED_CALLS]:
                value = f"replace({value}, {self.text(old)}, {self.text(new)})"
            value = self.let(value)
        return value

    def clip(self, value: str, low: float, high: float) -> str:
        return f"{self.dialect.least}({self.dialect.greatest}({value}, {literal(low)}), {literal(high)})"

    def total(self, terms: Sequence[str]) -> str:
        """A sum as a shallow tree, since every dialect limits an expression's depth."""
        if len(terms) <= _TERMS_IN_A_SUM:
            return f"({' + '.join(terms)})"
        return self.total([self.total(terms[i : i + _TERMS_IN_A_SUM]) for i in range(0, len(terms), _TERMS_IN_A_SUM)])

    def select(self, outputs: Mapping[str, str], table: str) -> str:
        """The query. Each step passes on only the values that later ones use."""
        last = max(self._steps)
        needed = {i for value in outputs.values() for i in _references(value)}
        steps: list[str] = []
        for step in range(last, 0, -1):
            if len(needed) > (most := self.dialect.most_columns):
                raise InputError(
                    f"The model has too many columns for {self.dialect.name}, which holds {most:,} values at once: "
                    f"about {most // 5 - 1:,} columns of numbers, {most // 19:,} of dates or {most - 2:,} of "
                    "categories. Leave some out with --ignore, or use `aucrank score`."
                )
            made = {i for i in needed if self._steps[i] == step}
            items = [f"{self._expressions[i]} AS v{i}" if i in made else f"v{i}" for i in sorted(needed)] or ["1"]
            source = f"aucrank_{step - 1}" if step > 1 else ".".join(map(_quoted, table.split("."))) + " AS t"
            body = ",\n    ".join(items)
            steps.append(f"aucrank_{step} AS (\n  SELECT\n    {body}\n  FROM {source}{self.dialect.fence}\n)")
            needed = (needed - made) | {j for i in made for j in _references(self._expressions[i])}
        final = ", ".join(f"{value} AS {_quoted(name)}" for name, value in outputs.items())
        return _REFERENCE.sub(r"v\1", f"WITH {', '.join(reversed(steps))}\nSELECT {final}\nFROM aucrank_{last};\n")


def _references(expression: str) -> list[int]:
    return [int(i) for i in _REFERENCE.findall(expression)]

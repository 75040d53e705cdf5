"""The groups of flags that commands share. Their docstrings are the help."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from aucrank._core.errors import InputError
from aucrank._jobs.methods import METHODS

if TYPE_CHECKING:
    from aucrank._evaluation.cuts import CutTarget
    from aucrank._io.destination import Destination
    from aucrank._jobs import options
    from aucrank._jobs.probabilities import ProbabilityOptions

OUTPUT, LABELS, _CUT, _LEARNING, _EVENTS, _READING, _RUNNING = (
    Group(name, sort_key=place)
    for place, name in enumerate(
        ("Output", "Labels", "Where to cut", "Learning", "Events", "Reading the table", "Running"), 1
    )
)


def _require_path(_: object, value: str | None) -> None:
    if value and value.startswith("-") and value != "-":
        raise ValueError(f"It looks like a flag. For a file of that name, write ./{value}.")


# A path, or - for standard input or output.
_DASH = Parameter(allow_leading_hyphen=True, validator=_require_path)
Table = Annotated[str, _DASH]
OptionalTable = Annotated[str | None, _DASH]
# A value such as -1, which is no flag.
_Values = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True, metavar="VALUE")]
_File = Annotated[str | None, _DASH, Parameter(metavar="FILE")]
OutputPath = Annotated[str | None, _DASH, Parameter(alias="-o", group=OUTPUT, metavar="FILE")]
OtherPath = Annotated[str | None, Parameter(group=OUTPUT, metavar="FILE")]
Reasons = Annotated[int, Parameter(group=OUTPUT, show_default=False)]
Json = Annotated[
    bool, Parameter(group=OUTPUT, show_default=False, help="Print the summary as one JSON object on standard output.")
]
AllowDrift = Annotated[
    list[str] | None,
    Parameter(group=_RUNNING, metavar="COL", help="A column whose values may change without a warning. Repeatable."),
]
SavedEmbed = Annotated[
    str | None,
    Parameter(
        group=_RUNNING,
        metavar="MODEL",
        help="For a model fitted with --embed: the same name, to download it, or the folder that holds it now.",
    ),
]
Verbose = Annotated[
    bool, Parameter(group=OUTPUT, show_default=False, help="Also print how the model was made, and every figure.")
]
Keep = Annotated[
    list[str] | None, Parameter(group=OUTPUT, metavar="COL", help="Copy this column into the result. Repeatable.")
]
Id = Annotated[str | None, Parameter(group=LABELS, metavar="COL", help="The column of IDs. Rows may share one.")]
Project = Annotated[str, Parameter(metavar="FILE", help="The file that keeps the review's settings and decisions.")]
Describe = Annotated[
    str | None,
    Parameter(group=LABELS, metavar="TEXT", help="Or a sentence that says what is sought, in a table of texts."),
]
Recall = Annotated[float | None, Parameter(help="The share of the positives to find before stopping. 0.95 at first.")]
Port = Annotated[int | None, Parameter(metavar="N", help="The page's port on 127.0.0.1, or 0 for any free one.")]
NoBrowser = Annotated[bool, Parameter(show_default=False, help="Print the page's address, but do not open it.")]
EscapeFormulas = Annotated[
    bool,
    Parameter(
        group=OUTPUT,
        negative="--no-escape-formulas",
        help="In CSV, put an apostrophe before text that a spreadsheet would run.",
    ),
]


@Parameter(name="*", group=LABELS)
@dataclass(frozen=True, kw_only=True)
class LabelFlags:
    """
    Args:
        positives: The known positives, as IDs (with --id) or whole rows: a file, or a database's table or query.
        negatives: The same for known negatives.
        label: Or a column of labels, in which a blank is unlabeled.
        positive: The label that means positive. Repeatable.
        negative: The label that means negative. Repeatable.
        unlabeled: A label that means unlabeled. Repeatable.
        reviewed: A file of the IDs that got their label in a review of a shortlist, not at random.
    """

    positives: _File = None
    negatives: _File = None
    label: Annotated[str | None, Parameter(metavar="COL")] = None
    positive: _Values = None
    negative: _Values = None
    unlabeled: _Values = None
    reviewed: _File = None

    def options(self) -> "options.LabelOptions":
        from aucrank._jobs.options import LabelOptions

        return LabelOptions(**asdict(self))

    def files(self, tables: list[str | None]) -> list[str | None]:
        """Everything that a command reads for these tables and their labels."""
        files = [*tables, self.positives, self.negatives, self.reviewed]
        if files.count("-") > 1:
            raise InputError("Standard input (-) can be read only once. Give the other input as a file.")
        return files


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class IntoFlags:
    """
    Args:
        into: With a database's URL as -o: the table to write, in one transaction.
        replace: Replace that table if it exists.
    """

    into: Annotated[str | None, Parameter(metavar="NAME")] = None
    replace: Annotated[bool, Parameter(show_default=False)] = False

    def target(
        self, output: str | None, given: "options.Input", others: Iterable[object] = ()
    ) -> "str | Destination | None":
        """Where the rows go. `others` are the job's other inputs."""
        from aucrank._io.databases.urls import is_url, parse_url
        from aucrank._io.destination import checked_destination

        if not is_url(output):
            if self.into is not None or self.replace:
                raise InputError("--into and --replace write to a database. Give its URL with -o, or leave them out.")
            return output
        if self.into is None:
            parse_url(output)
            raise InputError("-o names a database. Say which table to write with --into NAME.")
        events = given.related.sources.values()
        return checked_destination(output, self.into, self.replace, given.data, given.reading, others, events)


@Parameter(name="*", group=_CUT)
@dataclass(frozen=True, kw_only=True)
class CutFlags:
    """
    Args:
        top: The best N rows.
        recall: The shortest list that holds this share of the positives, such as 0.8.
        fdr: The longest list in which at most this share is negative. Needs random negatives.
        positive_share: The share of positives among the unlabeled rows, if you know it.
    """

    top: int | None = None
    recall: float | None = None
    fdr: float | None = None
    positive_share: float | None = None

    def options(self) -> "CutTarget":
        from aucrank._evaluation.cuts import CutTarget

        return CutTarget(**asdict(self))


@Parameter(name="*", group=Group("Probabilities", sort_key=3.5))
@dataclass(frozen=True, kw_only=True)
class ProbabilityFlags:
    """
    Args:
        probability: Add each row's probability. Needs --audit, --positive-share, --random-labels or many negatives.
        random_labels: The labeled rows are one random sample of the table.
        audit: A checked sheet from audit draw, of this table's whole list.
    """

    probability: Annotated[bool, Parameter(show_default=False)] = False
    random_labels: Annotated[bool, Parameter(show_default=False)] = False
    audit: Annotated[str | None, Parameter(metavar="SHEET")] = None

    def options(self) -> "ProbabilityOptions":
        from aucrank._jobs.probabilities import ProbabilityOptions

        return ProbabilityOptions(**asdict(self))


@Parameter(name="*", group=_LEARNING)
@dataclass(frozen=True, kw_only=True)
class LearningFlags:
    """
    Args:
        method: auto blends several models. samult is the fastest. auto, additive and the linear ones export as SQL.
        ignore: A column not to learn from. Repeatable.
        type: A column's kind, such as number, category, date or text, where the guess is wrong. Repeatable.
        group: A column that says which rows belong together, such as a household. Rows that share an ID always do.
        time: A column of dates. Compare the known positives with rows of their own period, and test on later ones.
        one_per_id: List each ID once, or each group if no ID repeats, with the mean score of its rows.
        seed: Seeds the folds and the samples.
        time_budget: Seconds for the search of --method auto.
        no_compact: Keep the blend of --method auto, in place of the small, fast model that is fitted to it.
        embed: Add sentence embeddings of free text, from an ONNX model: a name on Hugging Face, or a folder.
    """

    method: Annotated[str, Parameter(choices=tuple(METHODS))] = "auto"
    ignore: Annotated[list[str] | None, Parameter(metavar="COL")] = None
    type: Annotated[list[str] | None, Parameter(metavar="COL=TYPE")] = None
    group: Annotated[str | None, Parameter(metavar="COL")] = None
    time: Annotated[str | None, Parameter(metavar="COL")] = None
    one_per_id: Annotated[bool, Parameter(show_default=False)] = False
    seed: int = 0
    time_budget: float | None = None
    no_compact: Annotated[bool, Parameter(show_default=False)] = False
    embed: Annotated[str | None, Parameter(metavar="MODEL")] = None

    def options(self) -> "options.Learning":
        from aucrank._jobs.options import Learning

        if bad := [text for text in self.type or () if "=" not in text]:
            raise InputError(f"--type is {bad[0]!r}. Write it as COLUMN=TYPE, such as zip=category.")
        types = {name: kind for name, _, kind in (text.rpartition("=") for text in self.type or ())}
        return Learning(
            self.method,
            self.ignore or (),
            types,
            self.seed,
            self.time_budget,
            self.group,
            self.time,
            self.one_per_id,
            self.embed,
            not self.no_compact,
        )


@Parameter(name="*", group=_READING)
@dataclass(frozen=True, kw_only=True)
class FileFlags:
    """
    Args:
        format: csv, tsv, xlsx, parquet, jsonl, arff, libsvm or ris. This and the rest are guessed if left out.
        separator: One character, or tab.
        encoding: Such as utf-8, cp1252 or utf-16.
        header: Whether the first row names the columns.
        header_rows: The number of rows in the header. The first has the names, and the others are left out.
        skip_rows: The number of lines above the table.
        skip_footer: The number of rows below the table, such as totals.
        quote: One character, or none.
        sheet: A sheet's name, or its number from 1.
        table: With a database's URL: the table or view to read, such as sales.customers.
        query: Or a SELECT statement.
    """

    format: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    header_rows: int | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    quote: str | None = None
    sheet: str | None = None
    table: Annotated[str | None, Parameter(metavar="NAME")] = None
    query: Annotated[str | None, Parameter(metavar="SQL", allow_leading_hyphen=True)] = None

    def input(self, path: str | None, id: str | None = None) -> "options.Input":
        from aucrank._jobs.options import Input

        return Input.of(path, id, **asdict(self))


@Parameter(name="*", group=_READING)
@dataclass(frozen=True, kw_only=True)
class ReadingFlags(FileFlags):
    """
    Args:
        decimal: The decimal mark: a point or a comma.
        date_order: dmy, mdy or ymd.
        related: A file or table of events, such as purchases, to summarize for each ID. Repeatable. Without TABLE,
            the rows are the IDs that have events.
        as_of: Leave out events after this date, and measure recency from it. Else from the latest event.
        related_id: The events' column of IDs, if it is not named like --id. Repeatable.
        related_time: The events' column of dates, if there are several. Repeatable.
    """

    decimal: str | None = None
    date_order: str | None = None
    related: Annotated[list[str] | None, Parameter(group=_EVENTS, metavar="FILE", allow_leading_hyphen=True)] = None
    as_of: Annotated[str | None, Parameter(group=_EVENTS, metavar="DATE")] = None
    related_id: Annotated[list[str] | None, Parameter(group=_EVENTS, metavar="COL")] = None
    related_time: Annotated[list[str] | None, Parameter(group=_EVENTS, metavar="COL")] = None

    def input(self, path: str | None, id: str | None = None) -> "options.Input":
        from aucrank._jobs.options import Input

        reading = asdict(self)
        events = [reading.pop(name) for name in ("related", "as_of", "related_id", "related_time")]
        return Input.of(path, id, **reading).with_events(*events)

    def files(self, table: str | None) -> list[str | None]:
        return [table, *(self.related or ())]


@Parameter(name="*", group=_RUNNING)
@dataclass(frozen=True, kw_only=True)
class RunningFlags:
    """
    Args:
        strict: Stop at a warning, such as drift or a leak, with exit status 2 and no output.
        jobs: The number of threads here. All cores if left out.
        scheduler: Run on the Dask cluster at this address.
    """

    strict: Annotated[bool, Parameter(show_default=False)] = False
    jobs: int | None = None
    scheduler: str | None = None

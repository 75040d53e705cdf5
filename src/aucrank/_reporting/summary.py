"""What a job has to say, as text, JSON or HTML."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from html import escape
from typing import Any

from aucrank._core.errors import InputError, RankingWarning, warn
from aucrank._evaluation.audit import Audit
from aucrank._evaluation.calibration import Calibration
from aucrank._evaluation.cuts import Cut, cut_at_top
from aucrank._evaluation.quality import Quality
from aucrank._evaluation.verdict import ReviewRecord, Verdict, measured_by_labels
from aucrank._reporting import verdict_wording, wording
from aucrank._reporting.selection import Member, blend_sentences


class Sectioned:
    """Sentences under headings, which print as text and show as a table in a notebook."""

    def sections(self) -> list[tuple[str, list[str]]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(
            f"{'' if index else heading:9}{line}"
            for heading, lines in self.sections()
            for index, line in enumerate(lines)
        )

    def _repr_html_(self) -> str:
        cell = 'style="text-align: left; vertical-align: top"'
        rows = (
            f"<tr><th {cell}>{heading}</th><td {cell}>{'<br>'.join(map(escape, lines))}</td></tr>"
            for heading, lines in self.sections()
        )
        # The classes keep Jupyter from reading the text between two dollar signs as a formula.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


@dataclass(frozen=True, repr=False)
class Summary(Sectioned):
    """The verdict, the quality, and all that was guessed or looks wrong. `print` it, or use `as_dict`."""

    positives: int
    negatives: int
    unlabeled: int
    method: str | None = None
    # The families that a blend tried.
    members: tuple[Member, ...] = ()
    quality: Quality | None = None
    positive_share: float | None = None
    cut: Cut | None = None
    audit: Audit | None = None
    # The length of the whole list.
    listed: int = 0
    # The column that names the entities, and how many of them are positive and negative.
    entities: tuple[str, int, int] | None = None
    review: ReviewRecord | None = None
    # None for a job that judges nothing.
    verdict: Verdict | None = None
    # The warnings that undermine the figures.
    doubts: tuple[str, ...] = ()
    # How the model was made, what a reader should know, how the input was read, and what may be wrong.
    details: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # Whether to print the details and every figure.
    verbose: bool = False
    calibration: Calibration | None = None

    def with_calibration(self, calibration: Calibration | None) -> "Summary":
        notes = () if calibration is None else (calibration.assumption,)
        return replace(self, calibration=calibration, notes=(*self.notes, *notes))

    def as_dict(self) -> dict[str, Any]:
        """What --json prints. A part that the job does not have is None or empty."""
        account = ("Verdict", "Expect", "Quality", "Audit")
        return {
            "verdict": self.verdict
            and {"kind": self.verdict.value, "text": self.headline, "doubts": list(self.doubts)},
            "positives": self.positives,
            "negatives": self.negatives,
            "unlabeled": self.unlabeled,
            "entities": self.entities and dict(zip(("column", "positives", "negatives"), self.entities, strict=True)),
            "method": self.method,
            "choices": [{"name": member.family, "weight": member.weight, "auc": member.auc} for member in self.members],
            "quality": self.quality and self.quality.as_dict(self.positive_share),
            "cut": self.cut and self.cut.as_dict(),
            "review": self.review and self.review.as_dict(),
            "audit": self.audit and self.audit.as_dict(),
            "probability": self.calibration and self.calibration.as_dict(),
            "account": [
                line for name, lines in replace(self, verbose=True).sections() if name in account for line in lines
            ],
            "notes": [*blend_sentences(self.members), *self.details, *self.notes],
            "guesses": list(self.guesses),
            "warnings": list(self.warnings),
        }

    @property
    def grounds(self) -> str:
        assert self.verdict is not None
        if self.audit:
            return verdict_wording.audit_grounds(self.verdict, self.audit)
        return verdict_wording.grounds(self.verdict, self.quality, self.review)

    @property
    def headline(self) -> str:
        return f"{verdict_wording.TITLES[self.verdict]}. {self.grounds}" if self.verdict else ""

    @property
    def other_warnings(self) -> list[str]:
        """Those that the verdict does not already give."""
        return [warning for warning in self.warnings if warning not in (*self.doubts, self.headline)]

    @property
    def is_measured(self) -> bool:
        """Whether the held-out labels can say what to expect of the list."""
        return self.verdict in (Verdict.USEFUL, Verdict.DOUBTFUL) and measured_by_labels(self.quality)

    def sections(self) -> list[tuple[str, list[str]]]:
        """Headings and their sentences: the verdict, what to expect, what to know, and what to do next."""
        review = [verdict_wording.review_sentence(self.review)] if self.review else []
        sections = [
            ("Verdict", [self.headline, *self.doubts, *review] if self.verdict else []),
            ("Expect", self._qualified(self._expectation())),
            ("Quality", self._qualified(self._figures())),
            ("Audit", wording.audit_sentences(self.audit) if self.audit else []),
            ("Rows", [self._counts()]),
            (
                "Method",
                [self.method, *blend_sentences(self.members), *self.details] if self.method and self.verbose else [],
            ),
            ("Input", list(self.guesses)),
            ("Note", list(self.notes)),
            ("Warning", self.other_warnings),
            ("Next", [verdict_wording.NEXT_STEPS[self.verdict]] if self.verdict and not self.audit else []),
        ]
        return [(heading, lines) for heading, lines in sections if lines]

    def _qualified(self, lines: list[str]) -> list[str]:
        return [f"(Doubtful) {line}" for line in lines] if self.verdict is Verdict.DOUBTFUL else lines

    def _expectation(self) -> list[str]:
        quality, share = self.quality, self.positive_share
        lines = wording.target_sentences(quality, self.cut) if quality and self.cut else []
        if quality is None or not self.is_measured:
            return lines
        # Without a cut, or with one that keeps every row, the top tenth shows what the order is worth.
        is_cut = self.cut is not None and self.cut.size < self.listed
        cut = (
            self.cut
            if self.cut and is_cut
            else cut_at_top(quality, max(self.listed // 10, 1), max(self.listed, 1), share)
        )
        knows_share = share is not None or not self.unlabeled
        precision = wording.precision_sentences(cut) if self.verbose or knows_share else []
        lines += [*wording.recall_sentences(cut), *precision, *wording.share_caution(quality, share)]
        return [*lines, verdict_wording.BEFORE_REVIEW] if lines and self.review and self.review.found else lines

    def _figures(self) -> list[str]:
        if self.quality is None:
            return []
        lines = wording.auc_sentences(self.quality)
        if self.verbose:
            lines += wording.baseline_sentences(self.quality)
            lines += wording.share_sentences(self.quality, self.positive_share) if self.is_measured else []
        return [*lines, wording.assumption(self.quality)] if self.is_measured else lines

    def _counts(self) -> str:
        if not (self.positives or self.negatives):
            return f"{self.unlabeled:,}"
        counts = f"{self.positives:,} positive, {self.negatives:,} negative, {self.unlabeled:,} unlabeled"
        if self.entities is None:
            return counts
        column, positives, negatives = self.entities
        return f"{counts}. By {column!r}, the labels count as {positives:,} positive and {negatives:,} negative."


def require_no_warnings(messages: Sequence[str]) -> None:
    if messages:
        raise InputError(
            f"{' '.join(messages)} Nothing was written, because --strict stops at a warning. "
            "Mend the input, or leave out --strict."
        )


def raise_warnings(summary: Summary, *, strict: bool) -> None:
    """Tell a Python caller, who may never look at the summary."""
    if strict:
        require_no_warnings(summary.warnings)
    for message in summary.warnings:
        warn(message)


@contextmanager
def gathered_warnings() -> Iterator[list[str]]:
    """A list that holds, after the block, the distinct warnings about the data that were issued in it."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RankingWarning)
        yield messages
    about_data = (str(found.message) for found in caught if issubclass(found.category, UserWarning | RuntimeWarning))
    messages.extend(dict.fromkeys(about_data))

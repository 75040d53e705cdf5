"""What a job has to say, as text, JSON or HTML."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import Any

from aucrank._core.errors import InputError, RankingWarning, warn
from aucrank._evaluation.audit import Audit
from aucrank._evaluation.cuts import Cut
from aucrank._evaluation.quality import Quality
from aucrank._reporting import wording
from aucrank._reporting.selection import Member


@dataclass(frozen=True, repr=False)
class Summary:
    """The counts of rows, the quality, and all that was guessed or looks wrong. `print` it, or use `as_dict`."""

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
    # What was done, how the input was read, and what may be wrong.
    notes: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        """What --json prints. A part that the job does not have is None or empty."""
        return {
            "positives": self.positives,
            "negatives": self.negatives,
            "unlabeled": self.unlabeled,
            "method": self.method,
            "choices": [{"name": member.family, "weight": member.weight, "auc": member.auc} for member in self.members],
            "quality": self.quality and self.quality.as_dict(self.positive_share),
            "cut": self.cut and self.cut.as_dict(),
            "audit": self.audit and self.audit.as_dict(),
            "account": [line for _, lines in self._account() for line in lines],
            "notes": list(self.notes),
            "guesses": list(self.guesses),
            "warnings": list(self.warnings),
        }

    def sections(self) -> list[tuple[str, list[str]]]:
        """Headings and their sentences. Warnings come last, where a terminal leaves them in sight."""
        counts = f"{self.positives:,} positive, {self.negatives:,} negative, {self.unlabeled:,} unlabeled"
        sections = [
            ("Rows", [counts if self.positives or self.negatives else f"{self.unlabeled:,}"]),
            ("Input", list(self.guesses)),
            ("Method", [self.method, *self.notes] if self.method else []),
            *self._account(),
            ("Note", [] if self.method else list(self.notes)),
            ("Warning", list(self.warnings)),
        ]
        return [(heading, lines) for heading, lines in sections if lines]

    def _account(self) -> Iterator[tuple[str, list[str]]]:
        if self.quality:
            yield "Quality", wording.sentences(self.quality, self.positive_share)
        if self.quality and self.cut:
            yield "Cut", wording.cut_sentences(self.quality, self.cut)
        if self.audit:
            yield "Audit", wording.audit_sentences(self.audit)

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


def require_no_warnings(summary: Summary) -> None:
    if summary.warnings:
        raise InputError(
            f"{' '.join(summary.warnings)} Nothing was written, because --strict stops at a warning. "
            "Mend the input, or leave out --strict."
        )


def raise_warnings(summary: Summary, *, strict: bool) -> None:
    """Tell a Python caller, who may never look at the summary."""
    if strict:
        require_no_warnings(summary)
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

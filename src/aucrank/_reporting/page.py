"""The report: one HTML file that needs nothing else."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np

from aucrank._core.labels import P
from aucrank._core.version import VERSION
from aucrank._evaluation.cuts import cut_at_top
from aucrank._reporting import charts, verdict_wording, wording
from aucrank._reporting.summary import Summary

_MOST_COLUMNS = 12
_FLAG = r"(?<![\w-])--([a-z]+)"


@dataclass(frozen=True)
class Page:
    """What a report shows. All text is plain text: the template escapes it."""

    title: str
    summary: Summary
    # Each column's effect on the score, on any common scale that is not negative.
    importances: Mapping[str, float]
    # The ID column and the kept ones.
    headings: Sequence[str]
    # The best rows' cells under those headings, their scores and their reasons.
    top_rows: Sequence[tuple[Sequence[str], float, Sequence[str]]]
    # Sentences in place of a verdict.
    lead: Sequence[str] = ()


def render(page: Page) -> str:
    """The whole report. It loads nothing from elsewhere, and reads the same without JavaScript but for the slider."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("aucrank._reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": wording.percent, "count": "{:,}".format, "without_flags": _without_flags}
    summary, quality, cut = page.summary, page.summary.quality, page.summary.cut
    start = cut.size if cut and 0 < cut.size < summary.listed else max(summary.listed // 10, 1)
    sizes = _slider_sizes(summary.listed, start) if quality and quality.counts[P] and summary.is_measured else []
    return environment.get_template("report.html").render(
        page=page,
        summary=summary,
        quality=quality,
        wording=wording,
        verdict_wording=verdict_wording,
        version=VERSION,
        width=charts.WIDTH,
        height=charts.HEIGHT,
        gain=quality and charts.gain(quality),
        roc=quality and charts.roc(quality),
        histograms=quality and charts.histograms(quality),
        stops=[_stop(summary, size) for size in sizes],
        start=sizes.index(start) if sizes else 0,
        importances=_importances(page),
    )


def _without_flags(text: str) -> str:
    """The report's reader does not run the command, so asides and further sentences that name a flag are left out."""
    first, *others = re.split(r"(?<=\.) +", re.sub(rf" \([^()]*{_FLAG}[^()]*\)", "", text))
    return " ".join([re.sub(_FLAG, r"\1", first), *(other for other in others if not re.search(_FLAG, other))])


def _slider_sizes(rows: int, start: int) -> list[int]:
    """Round list sizes, evenly spread on a log scale."""
    sizes = {int(float(f"{size:.2g}")) for size in np.geomspace(max(rows / 1000, min(rows / 10, 10), 1), rows, 80)}
    return sorted({size for size in sizes if size < rows} | {start, rows})


def _stop(summary: Summary, size: int) -> dict[str, Any]:
    """What the slider shows at one size. The page's script only swaps these texts in."""
    assert summary.quality is not None
    cut = cut_at_top(summary.quality, size, summary.listed, summary.positive_share)
    assert cut.recall is not None
    top, percent = size / summary.listed, wording.percent
    lift = wording.lift(cut.recall, top)
    texts = {
        "size": f"{size:,}",
        "top": percent(top),
        "recall": percent(cut.recall.value),
        "recall-range": f"{percent(cut.recall.low)} to {percent(cut.recall.high)}",
        "lift": f"{lift.value:.1f}×",
        "lift-range": f"{lift.low:.1f} to {lift.high:.1f}",
    }
    for index, figure in enumerate(cut.precision.values()):
        # At a low end of 1, even the lowest recall would put more positives here than there are rows.
        excuse = "share too high" if figure.low >= 1 else "" if wording.says_something(figure) else "too uncertain"
        texts[f"precision-{index}"] = "–" if excuse else percent(figure.value)
        texts[f"precision-range-{index}"] = excuse or f"{percent(figure.low)} to {percent(figure.high)}"
    x, y = round(charts.WIDTH * top, 1), round(charts.HEIGHT * (1 - cut.recall.value), 1)
    return {"texts": texts, "shares": list(cut.precision), "marker": f"translate({x} {y})"}


def _importances(page: Page) -> list[tuple[str, float]]:
    """The strongest columns, each as a share of all columns' effect."""
    effects = sorted(((name, size) for name, size in page.importances.items() if size > 0), key=lambda item: -item[1])
    total = sum(size for _, size in effects)
    return [(name, size / total) for name, size in effects[:_MOST_COLUMNS]]

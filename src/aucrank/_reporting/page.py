"""The report: one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np

from aucrank._core.version import VERSION
from aucrank._evaluation.cuts import cut_at_top
from aucrank._evaluation.quality import Quality
from aucrank._reporting import charts, wording
from aucrank._reporting.summary import Summary

_MOST_COLUMNS = 12


@dataclass(frozen=True)
class Page:
    """What a report shows. All text is plain text: the template escapes it."""

    title: str
    summary: Summary
    quality: Quality
    # Each column's effect on the score, on any common scale that is not negative.
    importances: Mapping[str, float]
    id_column: str
    # The ID, score and reasons of the best rows.
    top_rows: Sequence[tuple[str, float, Sequence[str]]]

    @property
    def listed(self) -> int:
        """The length of the ranked list."""
        return self.summary.unlabeled or self.summary.positives + self.summary.negatives


def render(page: Page) -> str:
    """The whole report. It loads nothing from elsewhere, and reads the same without JavaScript but for the slider."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("aucrank._reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": wording.percent, "count": "{:,}".format}
    quality, cut = page.quality, page.summary.cut
    start = min(cut.size, page.listed) if cut and cut.size else max(page.listed // 10, 1)
    sizes = _slider_sizes(page.listed, start) if page.summary.positives and quality.learned else []
    return environment.get_template("report.html").render(
        page=page,
        summary=page.summary,
        quality=quality,
        wording=wording,
        version=VERSION,
        width=charts.WIDTH,
        height=charts.HEIGHT,
        gain=charts.gain(quality),
        roc=charts.roc(quality),
        histograms=charts.histograms(quality),
        stops=[_stop(page, size) for size in sizes],
        start=sizes.index(start) if sizes else 0,
        importances=_importances(page),
    )


def _slider_sizes(rows: int, start: int) -> list[int]:
    """Round list sizes, evenly spread on a log scale."""
    sizes = {int(float(f"{size:.2g}")) for size in np.geomspace(max(rows / 1000, min(rows / 10, 10), 1), rows, 80)}
    return sorted({size for size in sizes if size < rows} | {start, rows})


def _stop(page: Page, size: int) -> dict[str, Any]:
    """What the slider shows at one size. The page's script only swaps these texts in."""
    cut = cut_at_top(page.quality, size, page.listed, page.summary.positive_share)
    assert cut.recall is not None
    top, percent = size / page.listed, wording.percent
    texts = {
        "size": f"{size:,}",
        "top": percent(top),
        "recall": percent(cut.recall.value),
        "recall-range": f"{percent(cut.recall.low)} to {percent(cut.recall.high)}",
        "lift": f"{cut.recall.value / top:.1f}×",
    }
    for index, figure in enumerate(cut.precision.values()):
        fits = figure.low < 1  # Else even the lowest recall would put more positives here than there are rows.
        texts[f"precision-{index}"] = percent(figure.value) if fits else "–"
        texts[f"precision-range-{index}"] = (
            f"{percent(figure.low)} to {percent(figure.high)}" if fits else "share too high"
        )
    x, y = round(charts.WIDTH * top, 1), round(charts.HEIGHT * (1 - cut.recall.value), 1)
    return {"texts": texts, "shares": list(cut.precision), "marker": f"translate({x} {y})"}


def _importances(page: Page) -> list[tuple[str, float]]:
    """The strongest columns, each as a share of all columns' effect."""
    effects = sorted(((name, size) for name, size in page.importances.items() if size > 0), key=lambda item: -item[1])
    total = sum(size for _, size in effects)
    return [(name, size / total) for name, size in effects[:_MOST_COLUMNS]]

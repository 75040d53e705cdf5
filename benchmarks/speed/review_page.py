"""The time from a key to the next row in `aucrank review`, in a real browser, on a small table and a large one."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.review_server import CHROMIUM, chromium, running
from benchmarks.speed.harness import report
from benchmarks.speed.tasks import gaussians

_SIZES, _KEYS = (2000, 200_000), 100
# Faster than anyone reads, and no multiple of a frame's length.
_PAUSE_MS = 207
# For each key, the times until the next row is in the page and until the frame that shows it is drawn.
_STOPWATCH = """() => {
  window.times = [];
  let pressed = null;
  addEventListener("keydown", (event) => (pressed ??= event.timeStamp), true);
  new MutationObserver(() => {
    if (pressed === null) return;
    const began = pressed, placed = performance.now() - began;
    pressed = null;
    requestAnimationFrame(() => setTimeout(() => times.push([placed, performance.now() - began])));
  }).observe(document.getElementById("row"), { childList: true });
}"""


def review_page() -> None:
    if CHROMIUM is None:
        print("\nSkipped review_page: it needs Chromium on PATH.")
        return
    print(f"\n{_KEYS} keys in the review page, one every {_PAUSE_MS} ms, on 20 columns", flush=True)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        (small, _), (large, slowest) = (_measure(browser, Path(folder), rows) for rows in _SIZES)
    report("key to drawn row, 200,000 rows / 2,000", large / small, most=1.25)
    report("the slowest key on 200,000 rows, in ms", slowest, most=100)


def _measure(browser, folder: Path, rows: int) -> tuple[float, float]:
    task, table = gaussians(rows, 20, n_test=0), folder / f"{rows}.csv"
    known = np.isin(np.arange(rows), np.flatnonzero(task.y == 1)[:20])
    pl.DataFrame(task.X.round(3)).with_columns(label=np.where(known, "yes", "")).write_csv(table)
    labels = "--label", "label", "--positive", "yes"
    with running("review", str(table), *labels, "--project", f"{table}.review", "--port", "0") as server:
        page, states = browser.new_page(), []
        page.on("response", lambda response: response.url.endswith("/sync") and states.append(response))
        page.goto(server.address)
        page.wait_for_selector("#row h2", timeout=300_000)
        page.evaluate(_STOPWATCH)
        states.clear()
        for _ in range(_KEYS):
            row = int(page.inner_text("#row h2 bdi")) - 1
            page.keyboard.press("y" if task.y[row] == 1 else "n")
            page.wait_for_timeout(_PAUSE_MS)
        placed, drawn = np.transpose(page.evaluate("times"))
        versions = [
            state["version"].split() for state in (response.json() for response in states[:]) if "version" in state
        ]
        page.close()
    # A version holds the number of decisions, and how many of them the rows on offer have learned from.
    lag = statistics.median(int(now) - int(learned) for _, now, learned, _ in versions)
    print(
        f"  {rows:>7,} rows: in the page after {np.median(placed):.1f} ms, drawn after {np.median(drawn):.1f} ms "
        f"(slowest {drawn.max():.0f} ms); the model is {lag:g} answers behind",
        flush=True,
    )
    return float(np.median(drawn)), float(drawn.max())

import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from aucrank._evaluation.quality import assess
from aucrank._evaluation.verdict import verdict_on
from aucrank._reporting.page import Page, render
from aucrank._reporting.selection import Member
from aucrank._reporting.summary import Summary
from tests.evaluation.simulations import gaussians

MARKUP = "<script>document.title='ran'</script>"

# Runs in a page that holds the report in a phone-sized frame.
PROBE = """
const page = document.querySelector("iframe").contentDocument, slider = page.getElementById("cut");
const read = () => ["size", "recall"].map(name => page.querySelector(`[data-live=${name}]`).textContent);
const before = read();
slider.value = slider.max;
slider.dispatchEvent(new Event("input"));
document.body.textContent = JSON.stringify({
  before, after: read(), title: page.title, id: page.querySelector("td.id").textContent,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
});
"""


def page_for(sizes, signal=1):
    groups, scores, _ = gaussians(np.random.default_rng(0), 0.9, *sizes, share=0.3)
    quality, texts = assess(groups, signal * scores, baseline_scores=scores), (MARKUP,)
    summary = Summary(*sizes, MARKUP, (Member(MARKUP, 1.0, 0.8),), quality, listed=sizes[2] or sum(sizes))
    verdict = verdict_on(quality, None, has_doubts=False)
    summary = replace(summary, verdict=verdict, details=texts, notes=texts, guesses=texts, warnings=texts)
    return Page(MARKUP, summary, {MARKUP: 2.0, "unused": 0.0}, ["customer", MARKUP], [([MARKUP, MARKUP], 1.5, texts)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("signal", [0, 1])
@pytest.mark.parametrize("sizes", [(50, 0, 1000), (50, 50, 1000), (50, 50, 0), (0, 200, 1000)])
def test_every_case_renders_offline_and_escaped(sizes, signal):
    text = render(page_for(sizes, signal))
    assert MARKUP not in text
    assert not re.search(r"https?:|src=|href=|url\(|\bnan\b|\bNone\b", text)
    assert ("No better than chance" in text) == (not signal)
    assert ('id="cut"' in text) == bool(signal and sizes[0])


def test_the_slider_starts_at_the_requested_cut():
    page = page_for((50, 0, 1000))
    cut = page.summary.quality.cut(recall=0.8, positive_share=0.3)
    text = render(replace(page, summary=replace(page.summary, cut=cut, positive_share=0.3)))
    assert f'data-live="size">{cut.size}<' in text
    assert "Finding 80%" in text


def test_in_a_browser(tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("needs Chromium on PATH")
    frame = f'<iframe width="360" srcdoc="{html.escape(render(page_for((50, 0, 1000))))}"></iframe>'
    path = tmp_path / "frame.html"
    path.write_text(f'<meta charset="utf-8">{frame}<script>onload = () => {{{PROBE}}}</script>', encoding="utf-8")
    flags = ["--headless", "--no-first-run", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    flags += [f"--disable-{part}" for part in ("gpu", "quic", "background-networking", "component-update", "sync")]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    output = subprocess.run([browser, *flags, path.as_uri()], capture_output=True, text=True, check=True, timeout=300)
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", output.stdout, re.S)[1]))
    assert seen["before"][0] == "100"
    assert seen["after"] == ["1,000", "100%"]
    assert seen["title"] == seen["id"] == MARKUP
    assert seen["overflow"] == 0

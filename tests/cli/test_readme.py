import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.cli.helpers import run
from tests.review.web.helpers import visit_instead_of_browser

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.skipif(sys.platform == "win32", reason="the Makefile needs a Unix shell")
def test_the_readme_runs_as_written(capsys, monkeypatch):
    pages = visit_instead_of_browser(monkeypatch)
    exec(blocks("docs/tutorial.md", "python")[0], {})
    Path("build").mkdir()
    lines = [line.partition("#")[0].strip() for block in blocks("README.md", "sh") for line in block.splitlines()]
    for line in lines:
        if line.startswith("make "):  # Its set-up and `make test` are what runs this test.
            line = subprocess.check_output([*line.split(), "--dry-run", "-s", "-C", ROOT], text=True).splitlines()[-1]
            assert "/bin/aucrank " in line or "/bin/pytest " in line
        if "aucrank " in line:
            run(line.partition("aucrank ")[2])
        else:
            assert "/bin/pytest " in line or line == "pip install ."
    assert pl.read_csv("ranked.csv").height == 4900
    assert Path("report.html").exists() and Path("build/demo.html").exists()
    assert [page["title"] for page in pages] == ["Demo: made-up product reviews", "Review of customers.csv"]

    (code,) = blocks("README.md", "python")
    exec(code, {})
    assert "(200, 3)" in capsys.readouterr().out


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if heading:
                titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
                assert heading in anchors, f"{page.name} links to {target}#{heading}"

"""`aucrank review` as a process of its own, and a browser to drive it, for the benchmark and the tests."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Browser, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen
    address: str


@contextmanager
def running(*arguments: str) -> Iterator[Running]:
    """The command with these arguments, from the moment that it has printed its address."""
    command = [sys.executable, "-m", "aucrank", *arguments, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            if not (found := re.search(r"http://\S+", process.stdout.readline())):
                raise RuntimeError(f"The review did not start: {process.stderr.read()}")
            yield Running(process, found[0])
        finally:
            process.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        yield browser

"""python -m benchmarks.quality --data DIR [SECTION ...]"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.quality.bench import Bench
from benchmarks.quality.compact_sections import COMPACT_SECTIONS
from benchmarks.quality.events import EVENT_SECTIONS
from benchmarks.quality.peer_sections import PEER_SECTIONS
from benchmarks.quality.review_sections import REVIEW_SECTIONS
from benchmarks.quality.sections import RANKING_SECTIONS, NotMeasuredError
from benchmarks.quality.top_section import top

SECTIONS = PEER_SECTIONS | COMPACT_SECTIONS | RANKING_SECTIONS | REVIEW_SECTIONS | EVENT_SECTIONS | {"top": top}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description="Measure how well aucrank ranks.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--data", type=Path, help="the folder of data sets; without it, show cached results")
    parser.add_argument("--cache", type=Path, default=Path("build/quality"), help="delete it to measure again")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--asreview", type=Path, default=Path(".venv-asreview/bin/python"), help="a Python that has it")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)!r}")
    if arguments.data and not (arguments.data / "papers").is_dir():
        parser.error(f"{arguments.data} has no folder papers/")

    bench = Bench(arguments.data, arguments.cache, arguments.asreview)
    with threadpool_limits(1):
        for name in arguments.sections or SECTIONS:
            try:
                text = SECTIONS[name](bench, arguments.draws)
            except NotMeasuredError:
                text = "Not measured yet: give --data."
            print(f"## {name}\n\n{text}\n", flush=True)


if __name__ == "__main__":
    main()

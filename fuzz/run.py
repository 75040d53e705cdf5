"""Fuzz one parser with atheris: python -m fuzz.run TARGET FOLDER SECONDS [LIBFUZZER FLAGS].

FOLDER gets the corpus, and the first input of each kind of failure. The run goes on after a failure, until it has had
SECONDS of processor time.
"""

import os
import random
import signal
import sys
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=["aucrank._io", "aucrank._matching", "aucrank._storage", "aucrank._jobs.persistence"]
):
    import aucrank._jobs.persistence  # noqa: F401 (`aucrank.load` would import it too late.)
    from fuzz.targets import TARGETS, near_miss

# Processor time, so that a busy machine does not pass for a hang.
HANG_SECONDS = 5


def main():
    (check, seeds), folder = TARGETS[sys.argv[1]], Path(sys.argv[2])
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
        check(seed, folder)
    seen, runs, end = set(), 0, time.process_time() + float(sys.argv[3])

    def hang(*_):
        raise RuntimeError("hang")

    def run(data):
        nonlocal runs
        if time.process_time() > end:  # libFuzzer's own limit is on the wall clock.
            print(f"DONE {runs:,} runs, {len(seen)} kinds of failure", flush=True)
            os._exit(bool(seen))
        runs += 1
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            check(data, folder)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in polars is no Exception.
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-" not in frame.filename]
            kind = f"failure-{type(error).__name__}-{Path(frames[-1].filename).stem}-{frames[-1].lineno}"
            if kind not in seen:
                seen.add(kind)
                (folder / kind).write_bytes(data)
                print(f"FAILURE {kind}: {data!r:.400} {error!s:.400}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def mutate(data, most, seed):
        # Coverage cannot see into polars or regular expressions, so half the inputs stay close to a valid one.
        return near_miss(seeds, random.Random(seed))[:most] if seed % 2 else atheris.Mutate(data, most)

    signal.signal(signal.SIGVTALRM, hang)
    flags = ["-max_len=600", "-reduce_inputs=0", "-timeout=3600", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], str(corpus), *flags, *sys.argv[4:]], run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

"""The benchmark's questions about the review loop. Each section measures what it needs and returns Markdown."""

from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.quality import crashes, hypergeometric, rounds, screening
from benchmarks.quality.bench import Bench
from benchmarks.quality.sections import complete, table

_REVIEWS = (*screening.DESIGN, *screening.CONFIRMATION)


def loop_tables(bench: Bench, draws: int) -> str:
    methods, lines = ["aucrank", *rounds.PEERS], []
    groups = {
        "six sets": rounds.SIX,
        "rare, design": rounds.RARE_DESIGN,
        "rare, confirmation": rounds.RARE_CONFIRMATION,
    }
    groups["all rare"] = (*rounds.RARE_DESIGN, *rounds.RARE_CONFIRMATION)

    def line(title: str, names: tuple[str, ...]) -> list[str]:
        def results(seed):
            return [
                bench.on_set("rounds", (name, seed), lambda data: rounds.measure_tables(data, seed)) for name in names
            ]

        runs = complete(draws, results)
        found, seconds = (
            np.mean([[[run[method][figure] for method in methods] for run in draw] for draw in runs], axis=0)
            for figure in ("found", "seconds")
        )
        best = found[:, 1:].max(axis=1).mean()
        slowest = (seconds[:, 0] / seconds[:, -1]).max()
        return [title, *(f"{x:.3f}" for x in (*found.mean(axis=0), best)), f"{slowest:.2f}"]

    lines += [line(name, (name,)) for name in (*rounds.SIX, *groups["all rare"])]
    lines += [line(f"**{title}**", names) for title, names in groups.items()]
    return table(["Share found", *methods, "best peer on each set", "round / the forest's, at worst"], lines)


def _ours(bench: Bench, name: str, seed: int, embed: str | None = None):
    kind = "screening-embedded" if embed else "screening"
    return bench.stored(kind, (name, seed), lambda: screening.ours(bench.data, name, seed, embed))


def _asreview(bench: Bench, name: str, seed: int):
    """Five starts share a process, since its imports and its features take longer than they do."""
    seeds = range(seed - seed % 5, seed - seed % 5 + 5)
    runs = bench.stored(
        "asreview", (name, seeds[0]), lambda: screening.asreview(bench.asreview, bench.data, name, seeds)
    )
    return runs and runs[seed % 5]


def loop_texts(bench: Bench, draws: int) -> str:
    def figures(name: str) -> np.ndarray:
        """The three losses, and then our round's time over ASReview's without and with the embedding."""
        runs = complete(
            draws,
            lambda s: [_asreview(bench, name, s), _ours(bench, name, s), _ours(bench, name, s, screening.EMBEDDING)],
        )
        losses = np.mean([[screening.loss(run["found"]) for run in draw] for draw in runs], axis=0)
        # Rounds grow dearer as labels come in, so all are timed over the same ones.
        lengths = [min(len(run["seconds"]) for run in draw) for draw in runs]
        seconds = np.sum(
            [[sum(run["seconds"][:n]) for run in draw] for draw, n in zip(runs, lengths, strict=True)], axis=0
        )
        return np.append(losses, seconds[1:] / seconds[0])

    found = {name: figures(name) for name in _REVIEWS}
    groups = {"**design**": screening.DESIGN, "**confirmation**": screening.CONFIRMATION, "**all ten**": _REVIEWS}
    found |= {title: np.mean([found[name] for name in names], axis=0) for title, names in groups.items()}
    lines = [
        [
            name,
            f"{rival:.4f}",
            *(f"{x:.4f} ({x / rival - 1:+.1%})" for x in (plain, embedded)),
            *(f"{t:.1f}" for t in times),
        ]
        for name, (rival, plain, embedded, *times) in found.items()
    ]
    return table(["Loss", "ASReview", "aucrank", "with --embed", "round / ASReview's", "with --embed"], lines)


def loop_stopping(bench: Bench, draws: int) -> str:
    """Four times as many draws as elsewhere, since an error rate needs hundreds."""

    def stops(ours: dict, rival: dict) -> list[float]:
        order, rows = np.array(rival["found"], dtype=bool), len(rival["found"])
        size = screening.batch_size(rows + 4)
        ends = (min(end, rows) for end in range(size, rows + size, size))
        end = next(end for end in ends if hypergeometric.can_stop(order[:end], rows - end, screening.RECALL))
        found = ((ours["found"], ours["stop"]), (order, end))
        return [x for run, stop in found for x in (sum(run[:stop]) / sum(run) >= screening.RECALL, stop / rows)]

    found = {
        name: [
            stops(*runs) for runs in complete(4 * draws, lambda s, n=name: [_ours(bench, n, s), _asreview(bench, n, s)])
        ]
        for name in _REVIEWS
    }
    found["**all**"] = [run for runs in found.values() for run in runs]
    lines = [[name, len(runs), *(f"{x:.1%}" for x in np.mean(runs, axis=0))] for name, runs in found.items()]
    return table(
        ["Review", "Runs", "Recall reached", "Read", "Hypergeometric rule on ASReview: reached", "read"], lines
    )


def loop_million(bench: Bench, draws: int) -> str:
    ((r,),) = complete(1, lambda _: [bench.stored("million", ("rounds",), rounds.measure_million)])
    return (
        f"A whole rank takes {r['rank']:.1f} s, opening a review with its first batch {r['opening']:.1f} s, and each "
        f"later round {r['round']:.2f} s, which is {r['round'] / r['rank']:.3f} of the rank. The review found "
        f"{r['found']} positives in as many checks as found {r['listed']} in the list of rank."
    )


def loop_crashes(bench: Bench, draws: int) -> str:
    with TemporaryDirectory() as folder:
        ((result,),) = complete(1, lambda _: [bench.stored("crashes", ("kills",), lambda: crashes.measure(folder))])
    return table([name.replace("_", " ") for name in result], [result.values()])


REVIEW_SECTIONS = {s.__name__: s for s in (loop_tables, loop_texts, loop_stopping, loop_million, loop_crashes)}

"""The measurements as Markdown tables, with the papers' figures in brackets."""

from collections.abc import Iterable, Sequence

import numpy as np

from benchmarks.reproduce.claims import Claim
from benchmarks.reproduce.published import BEST_COUNTS, K_AUC, K_METHODS, K_SECONDS, SEMI_SUPERVISED_AUC
from benchmarks.reproduce.semi_supervised import CLOSED_FORMS
from benchmarks.reproduce.significance import Table, best_counts, best_or_comparable, mean_auc, wins


def claims(found: Iterable[Claim]) -> str:
    rows = [[claim.statement, claim.rule, claim.found, "yes" if claim.holds else "no"] for claim in found]
    return _markdown(["Claim", "Rule", "Measured", "Holds"], rows)


def semi_supervised(table: Table, methods: tuple[str, ...]) -> str:
    rows = []
    for name, scores in table.items():
        best, cells = best_or_comparable(scores, methods), []
        for method in methods:
            ours = f"{_short(np.mean(scores[method]))}±{_short(np.std(scores[method], ddof=1))}"
            cells.append(f"{f'**{ours}**' if method in best else ours} ({_short(SEMI_SUPERVISED_AUC[name][method])})")
        rows.append([name, *cells])
    printed = {method: np.mean([SEMI_SUPERVISED_AUC[name][method] for name in table]) for method in methods}
    rows.append(["Mean", *(f"{_short(mean_auc(table, method))} ({_short(printed[method])})" for method in methods)])
    counts = best_counts(table, methods)
    rows.append(["Best or comparable", *(f"{counts[method]} ({BEST_COUNTS[method]})" for method in methods)])
    return _markdown(["Set", *methods], rows)


def labeled_shares(tables: dict[float, Table]) -> str:
    def cell(table: Table, method: str) -> str:
        record = f" ({wins(table, method, 'Supervised')}-{wins(table, 'Supervised', method)})"
        return _short(mean_auc(table, method)) + ("" if method == "Supervised" else record)

    rows = [[f"{share:.0%}", *(cell(tables[share], method) for method in CLOSED_FORMS)] for share in sorted(tables)]
    return _markdown(["Labeled", *CLOSED_FORMS], rows)


def k_hyperplane_auc(table: dict[str, dict[str, dict]]) -> str:
    rows = [
        [name, *(f"{100 * row[method]['auc']:.2f} ({K_AUC[name][method]:.2f})" for method in K_METHODS)]
        for name, row in table.items()
    ]
    return _markdown(["Set", *K_METHODS], rows)


def k_hyperplane_seconds(table: dict[str, dict[str, dict]]) -> str:
    rows = [
        [
            name,
            *(f"{row[method]['rows']:,.0f}" for method in ("LAUC", "RBF-RankSVM")),
            f"{row['RBF-RankSVM']['tuning_seconds']:.0f}",
            *(f"{row[method]['seconds']:.2f} ({K_SECONDS[name][method]:.2f})" for method in K_METHODS),
        ]
        for name, row in table.items()
    ]
    return _markdown(["Set", "Rows", "Kernel rows", "Kernel tuning", *K_METHODS], rows)


def _short(value: float) -> str:
    return f"{value:.3f}".removeprefix("0")


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])

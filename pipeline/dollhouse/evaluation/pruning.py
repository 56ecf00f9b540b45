"""How much of the best gain each way of pruning keeps (S figures 3.16 and 3.17)."""

import numpy as np

from dollhouse.matching.ordering import Ordering
from dollhouse.matching.search import search
from dollhouse.reporting.plots import line_plot
from dollhouse.scene.arrays import Array

_BUDGETS = (16, 32, 64, 128, 320, 640, 1024)


def pruning_plot(gains: Array, ordering: Ordering) -> bytes:
    """An SVG, from the (views, hypotheses) gains of views that the ordering was not fitted to."""
    gains = gains.astype(np.float32)
    shuffled = np.random.default_rng(0).permutation(gains.shape[1])

    def predicted(row: Array, budget: int) -> float:
        return float(
            search(lambda _, chosen: row[chosen], np.zeros(1), np.zeros(1, int), ordering, budget).scores.max()
        )

    found = {
        "random": [gains[:, shuffled[:budget]].max(axis=1) for budget in _BUDGETS],
        "greedy sequence": [gains[:, ordering.sequence[:budget]].max(axis=1) for budget in _BUDGETS],
        "greedy probes, then SVD": [np.array([predicted(row, budget) for row in gains]) for budget in _BUDGETS],
    }
    attainable = max(gains.max(axis=1).clip(0).sum(), 1e-9)
    curves = {name: (_BUDGETS, [best.clip(0).sum() / attainable for best in bests]) for name, bests in found.items()}
    return line_plot(curves, "hypotheses scored in one viewpoint", "share of the best gain kept", log_x=True)

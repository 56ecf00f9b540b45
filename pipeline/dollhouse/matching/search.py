"""Searching hypothesis-viewpoint pairs: all of them, or the few that the ordering says are worth it (S 3.6)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dollhouse.jit import kernel
from dollhouse.matching.ordering import Ordering
from dollhouse.scene.arrays import Array

Gains = Callable[[Array, Array], Array]
"""From the viewpoint and hypothesis indices of pairs to their gains over the empty room."""

_PROBED = 0.3  # share of the budget spent on the head of the greedy sequence
_PREDICTED, _CARRIED = 0.4, 0.3  # shares spent on predicted pairs, and on carrying the best over
_PER_ROUND, _MOST_ROUNDS = 700, 3  # a prediction costs as much as scoring some hundred pairs
_LEAST_SHARE = 0.3  # of an even split, which even a viewpoint that looks poor is given
_HOPE = 0.02  # a viewpoint whose best is this far behind gets 1/e as much of the rest


class Scored(NamedTuple):
    """Pairs and their scores, priors included, in the order in which they were scored."""

    viewpoints: Array
    hypotheses: Array
    scores: Array

    def best(self, count: int) -> Scored:
        """The highest-scoring pairs, the best first; ties go to the earlier pair."""
        chosen = _top(self.scores, count)
        return Scored(*(column[chosen] for column in self))


def search_exhaustively(gains: Gains, baselines: Array, hypothesis_count: int) -> Scored:
    """Score every pair. `baselines` holds each viewpoint's empty score plus its prior."""
    viewpoints, hypotheses = np.indices((len(baselines), hypothesis_count), np.int32).reshape(2, -1)
    return Scored(viewpoints, hypotheses, baselines[viewpoints] + gains(viewpoints, hypotheses))


def search(gains: Gains, baselines: Array, mirrors: Array, ordering: Ordering, budget: int) -> Scored:
    """Score at most `budget` pairs: probe, then in turns follow the SVD's predictions and share the best finds.

    `mirrors` holds each viewpoint's `handedness`.
    """
    table = _Table(gains, baselines, mirrors, ordering)
    count = len(baselines)
    table.score([ordering.sequence[: max(int(_PROBED * budget / count), 1)]] * count)
    rounds = min(max(budget // _PER_ROUND, 1), _MOST_ROUNDS)
    predicted, carried = _PREDICTED / rounds, _CARRIED / rounds
    for _ in range(rounds):
        hope = np.exp((table.best - table.best.max()) / _HOPE)
        shares = _LEAST_SHARE / count + (1 - _LEAST_SHARE) * hope / hope.sum()
        table.score(
            [_top(row, int(predicted * budget * share)) for row, share in zip(table.predict(), shares, strict=True)]
        )
        table.carry(int(carried * budget / count))
    return table.scored()


class _Table:
    """The pairs scored so far, and what they imply for the rest. Hypotheses are numbered as the ordering has them."""

    def __init__(self, gains: Gains, baselines: Array, mirrors: Array, ordering: Ordering) -> None:
        self._gains, self._baselines, self._mirrors, self._ordering = gains, baselines, mirrors, ordering
        count, rank = len(baselines), len(ordering.basis)
        self._done = np.zeros((count, len(ordering.mean)), bool)
        self._batches: list[Scored] = []
        self._precision = np.tile(np.eye(rank, dtype=np.float32) * np.float32(ordering.noise**2), (count, 1, 1))
        self._moment = np.zeros((count, rank), np.float32)
        self.best = np.full(count, -np.inf)

    def score(self, wanted: Sequence[Array]) -> None:
        """Score, for each viewpoint, those of its wanted hypotheses that are new."""
        fresh = [row[~done[row]] for row, done in zip(wanted, self._done, strict=True)]
        viewpoints = np.repeat(np.arange(len(fresh)), [len(row) for row in fresh])
        hypotheses = np.concatenate(fresh)
        self._done[viewpoints, hypotheses] = True
        gains = self._gains(viewpoints, hypotheses ^ self._mirrors[viewpoints])
        scores = self._baselines[viewpoints] + gains
        self._batches.append(Scored(viewpoints, hypotheses ^ self._mirrors[viewpoints], scores))
        np.maximum.at(self.best, viewpoints, scores)
        for view, row in enumerate(fresh):
            features = self._ordering.loadings[row]
            self._precision[view] += features.T @ features
            self._moment[view] += (gains[viewpoints == view] - self._ordering.mean[row]) @ features

    def predict(self) -> Array:
        """(viewpoints, hypotheses) expected gains, by ridge regression on the basis; -inf where already scored."""
        weights = np.linalg.solve(self._precision, self._moment[..., None])[..., 0]
        predicted = weights @ self._ordering.basis
        predicted += self._ordering.mean
        for viewpoints, hypotheses, _ in self._batches:
            predicted[viewpoints, hypotheses ^ self._mirrors[viewpoints]] = -np.inf
        return predicted

    def carry(self, count: int) -> None:
        """Try the best hypotheses so far in every viewpoint that has not seen them, `count` for each."""
        leaders = self.scored().best(12 * count).hypotheses
        leaders = leaders[np.sort(np.unique(leaders, return_index=True)[1])]
        rows = [leaders ^ mirror for mirror in self._mirrors]
        self.score([row[~done[row]][:count] for row, done in zip(rows, self._done, strict=True)])

    def scored(self) -> Scored:
        return Scored(*map(np.concatenate, zip(*self._batches, strict=True)))


@kernel
def _top(values: Array, count: int) -> Array:
    """Indices of the largest values, in falling order; ties go to the lower index. Most values cost one comparison."""
    count = min(count, len(values))
    best, filled, floor = np.empty(count, np.int64), 0, -np.inf
    if count == 0:
        return best
    for index in range(len(values)):
        if values[index] > floor or filled < count:
            filled = min(filled + 1, count)
            place = filled - 1
            while place and values[best[place - 1]] < values[index]:
                best[place] = best[place - 1]
                place -= 1
            best[place], floor = index, values[best[filled - 1] if place < filled - 1 else index]
    return best

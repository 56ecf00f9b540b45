"""The walls that a camera sees from left to right, by dynamic programming (after Flint et al. 2010).

The picture is cut into upright slices. Every wall that a slice could show is drawn into it, with its floor and
ceiling, and compared with the evidence. The best path through the slices then pays for each corner that a box lacks.
"""

from typing import NamedTuple

import numpy as np

from dollhouse.jit import inner_kernel, kernel
from dollhouse.render import planes
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import Surface
from dollhouse.scene.layout import FARTHEST

LEFT, AHEAD, RIGHT = range(3)
"""Which way a wall lies from the camera: at a lower x, a higher y, or a higher x."""

_SLICES = 56
_DISTANCES = np.geomspace(0.25, FARTHEST, 112)
_RUNG = float(np.log(_DISTANCES[1] / _DISTANCES[0]))
_OUTWARD = np.array([[-1.0, 0, 0], [0, 1, 0], [1, 0, 0]])
_LEAST_STEP = 0.15  # in the logarithm of the distance, behind an edge: the depth cue drifts by less along one wall
_IMPOSSIBLE = -1e6
_WALL, _FLOOR, _CEILING = (planes.CLASSES + int(it) for it in (Surface.WALL, Surface.FLOOR, Surface.CEILING))


class Run(NamedTuple):
    """One wall, as far as it shows. Bearings are radians clockwise from +Y."""

    side: int
    distance: float
    first_bearing: float
    last_bearing: float
    behind_an_edge: bool
    """Whether it and the wall before it hide each other's ends, in place of meeting in a corner."""

    @property
    def axis(self) -> int:
        return int(self.side == AHEAD)

    @property
    def offset(self) -> float:
        """Its coordinate along `axis`, from the camera."""
        return -self.distance if self.side == LEFT else self.distance

    def point_at(self, bearing: float) -> Array:
        """(2,) from the camera."""
        way = np.array([np.sin(bearing), np.cos(bearing)])
        return np.where(np.arange(2) == self.axis, self.offset, way * self.offset / way[self.axis])


class SlicedView:
    """What each wall would earn in each slice, for a camera between a floor and a ceiling."""

    def __init__(self, evidence: Array, camera: Camera, ceiling: float, depth_scale: float) -> None:
        rays = camera.rays(*planes.COARSE_GRID).reshape(3, -1)
        bearings = np.arctan2(rays[0], rays[1])
        self.edges = np.quantile(bearings, np.linspace(0, 1, _SLICES + 1))
        """The bearings between the slices, and of the picture's ends."""
        slices = np.searchsorted(self.edges[1:-1], bearings)
        cells, height = evidence.reshape(len(evidence), -1), camera.position[2]
        normals = camera.rotation.T @ cells[planes.SHELL_NORMALS : planes.SHELL_NORMALS + 3]
        level = np.where(rays[2] > 0, rays[2] / (ceiling - height), -rays[2] / height)
        on_level = np.where(rays[2] > 0, cells[_CEILING] - normals[2], cells[_FLOOR] + normals[2])
        depths = np.array([cells[planes.DEPTH] * depth_scale, cells[planes.TOO_NEAR], cells[planes.TOO_FAR]], float)
        self._earned = _earned(slices, _OUTWARD @ rays, cells[_WALL] - _OUTWARD @ normals, level, on_level, depths)
        self._middles = (self.edges[1:] + self.edges[:-1]) / 2
        least_approach = np.minimum(*(self._approach(edge) for edge in (self.edges[1:], self.edges[:-1])))
        self._earned[least_approach[..., None] * FARTHEST < _DISTANCES] = _IMPOSSIBLE

    @staticmethod
    def _approach(bearings: Array) -> Array:
        return np.c_[np.sin(bearings), np.cos(bearings)] @ _OUTWARD[:, :2].T

    def runs(self, costs: Array) -> list[Run]:
        """The best walls, given what a corner that juts into the room would cost at each of the `edges`."""
        log_ranges = np.log(_DISTANCES / self._approach(self.edges).clip(1e-6)[..., None]).reshape(len(costs), -1)
        sides, rungs, jumps = _best_path(self._earned, self._middles, log_ranges, costs).T
        firsts = np.flatnonzero(np.diff(sides, prepend=-1) | np.diff(rungs, prepend=-1))
        return [
            Run(int(sides[first]), _DISTANCES[rungs[first]], self.edges[first], self.edges[last], bool(jumps[first]))
            for first, last in zip(firsts, [*firsts[1:], _SLICES], strict=True)
        ]


@inner_kernel
def _depth_cost(depths: Array, cell: int, nearness: float) -> float:
    error = nearness * depths[0, cell] - 1
    return min(abs(error), planes.DEPTH_TOLERANCE) * (depths[1, cell] if error > 0 else depths[2, cell])


@kernel
def _earned(slices: Array, approach: Array, on_wall: Array, level: Array, on_level: Array, depths: Array) -> Array:
    """(slices, sides, distances). `level` is the inverse depth of each cell's floor or ceiling."""
    earned, nearnesses = np.zeros((_SLICES, len(_OUTWARD), len(_DISTANCES))), 1 / _DISTANCES
    for cell in range(len(slices)):
        without_wall = on_level[cell] - _depth_cost(depths, cell, level[cell])
        for side in range(len(_OUTWARD)):
            row = earned[slices[cell], side]
            for rung in range(len(row)):  # the gain over the floor or ceiling, which hides all further walls
                nearness = approach[side, cell] * nearnesses[rung]
                if nearness <= level[cell]:
                    break
                row[rung] += on_wall[side, cell] - _depth_cost(depths, cell, nearness) - without_wall
    return earned


@kernel
def _best_path(earned: Array, bearings: Array, log_ranges: Array, costs: Array) -> Array:
    """(slices, 3): each slice's side and rung, and whether its wall begins behind an edge."""
    count, sides, rungs = earned.shape
    best, before = earned[0].ravel().copy(), np.zeros((count, sides * rungs), np.int64)
    jumped = np.zeros(before.shape, np.bool_)
    for i in range(1, count):
        reached, leader = best.copy(), _argmax(best)
        before[i] = np.arange(len(best))
        beside = LEFT if bearings[i - 1] + bearings[i] < 0 else RIGHT
        # Two walls meet between these slices if the ratio of their distances is the tangent of a bearing there.
        one, other = np.log(abs(np.tan(bearings[i - 1])) + 1e-3), np.log(abs(np.tan(bearings[i])) + 1e-3)
        for offset in range(round(min(one, other) / _RUNG), round(max(one, other) / _RUNG) + 1):
            for rung in range(max(0, -offset), min(rungs, rungs - offset)):
                ahead, lateral = AHEAD * rungs + rung, beside * rungs + rung + offset
                first, second = (lateral, ahead) if beside == LEFT else (ahead, lateral)  # as in a box
                if best[first] > reached[second]:
                    reached[second], before[i, second] = best[first], first
                if best[second] - costs[i] > reached[first]:
                    reached[first], before[i, first] = best[second] - costs[i], second
        for state in range(len(best)):
            is_a_step = abs(log_ranges[i, state] - log_ranges[i, leader]) > _LEAST_STEP
            if is_a_step and best[leader] - costs[i] > reached[state]:
                reached[state], before[i, state], jumped[i, state] = best[leader] - costs[i], leader, True
        best = reached + earned[i].ravel()
    path, state = np.zeros((count, 3), np.int64), _argmax(best)
    for i in range(count - 1, -1, -1):
        path[i, 0], path[i, 1], path[i, 2] = state // rungs, state % rungs, jumped[i, state]
        state = before[i, state]
    return path


@kernel
def _argmax(values: Array) -> int:
    """Numba's own makes every process import BLAS, for a tenth of a second."""
    leader = 0
    for index in range(len(values)):
        leader = index if values[index] > values[leader] else leader
    return leader

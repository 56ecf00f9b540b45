"""Fitting a camera to line segments that run along a room's three axes (S 2.1 and appendix C).

The three vanishing points are never found one by one. They follow from six camera parameters, in homogeneous
coordinates, so they are orthogonal by construction and may lie at infinity. Image coordinates are in spans from the
centre of the content.
"""

import numpy as np

from dollhouse.jit import inner_kernel, kernel
from dollhouse.scene.arrays import Array

HEADING, PITCH, ROLL, LOG_FOCAL, CENTRE_X, CENTRE_Y, HORIZON = range(7)
"""The six parameters, and a seventh quantity that priors can hold: the horizon's height in the picture."""

PARAMETERS = HORIZON

LINE = np.dtype(
    [
        ("x", "f8"),  # the midpoint
        ("y", "f8"),
        ("dx", "f8"),  # the unit direction
        ("dy", "f8"),
        ("spread", "f8"),  # radians by which a true line of this length misses its vanishing point
        ("weight", "f8"),
        ("odds", "f8"),  # of running along a given axis, against running along none
    ]
)

_BLURS = (5.0, 4.0, 3.0, 2.2, 1.6, 1.2, 1.0, 1.0, 1.0, 1.0)  # widen every spread at first, to draw in far starts
_NUDGE = 1e-5
_FREEDOM = 4.0  # degrees of freedom of the priors, which follow Student's t
_FOCAL_FREEDOM = 60.0  # a lighter tail: in a head-on view, one slanted rug can vote for any lens


@inner_kernel
def _vanishing_points(camera: Array, points: Array) -> None:
    """Write each axis's homogeneous vanishing point to a row of `points`."""
    sh, ch = np.sin(camera[HEADING]), np.cos(camera[HEADING])
    sp, cp = np.sin(camera[PITCH]), np.cos(camera[PITCH])
    sr, cr = np.sin(camera[ROLL]), np.cos(camera[ROLL])
    right, down, forward = (ch, -sh, 0.0), (sh * sp, ch * sp, -cp), (sh * cp, ch * cp, sp)
    focal = np.exp(camera[LOG_FOCAL])
    for axis in range(3):
        points[axis, 0] = focal * (cr * right[axis] + sr * down[axis]) + camera[CENTRE_X] * forward[axis]
        points[axis, 1] = focal * (cr * down[axis] - sr * right[axis]) + camera[CENTRE_Y] * forward[axis]
        points[axis, 2] = forward[axis]


@inner_kernel
def _priors(camera: Array, priors: Array, slope: Array, normal: Array, gradient: Array) -> float:
    """Add (mean, spread) rows of heavy-tailed priors to the normal equations; return their cost."""
    focal, cost = np.exp(camera[LOG_FOCAL]), 0.0
    for quantity in range(len(priors)):
        slope[:] = 0
        if quantity == HORIZON:
            rise = focal * np.tan(camera[PITCH])
            value = camera[CENTRE_Y] + rise
            slope[PITCH], slope[LOG_FOCAL], slope[CENTRE_Y] = focal / np.cos(camera[PITCH]) ** 2, rise, 1
        else:
            value, slope[quantity] = camera[quantity], 1
        miss, spread = value - priors[quantity, 0], priors[quantity, 1]
        if quantity == HEADING:
            miss = (miss + np.pi / 4) % (np.pi / 2) - np.pi / 4
        freedom = _FOCAL_FREEDOM if quantity == LOG_FOCAL else _FREEDOM
        cost += (freedom + 1) / 2 * np.log1p((miss / spread) ** 2 / freedom)
        _accumulate(slope, miss, (freedom + 1) / (freedom * spread**2 + miss**2), normal, gradient)
    return cost


@inner_kernel
def _accumulate(slope: Array, miss: float, weight: float, normal: Array, gradient: Array) -> None:
    for i in range(PARAMETERS):
        gradient[i] += weight * slope[i] * miss
        for j in range(PARAMETERS):
            normal[i, j] += weight * slope[i] * slope[j]


@kernel
def _linearise(lines: Array, priors: Array, camera: Array, blur: float) -> tuple[float, Array, Array]:
    """The negative log posterior, with its Gauss-Newton matrix and gradient."""
    points, slope = np.empty((PARAMETERS + 1, 3, 3)), np.empty(PARAMETERS)
    for nudged in range(PARAMETERS + 1):
        for i in range(PARAMETERS):
            slope[i] = camera[i] + _NUDGE * (i == nudged)
        _vanishing_points(slope, points[nudged])
    normal, gradient = np.zeros((PARAMETERS, PARAMETERS)), np.zeros(PARAMETERS)
    cost = _priors(camera, priors, slope, normal, gradient)
    for line in lines:
        spread, total, best, best_axis, best_miss = line.spread * blur, 1.0, 0.0, 0, 0.0
        for axis in range(3):
            miss = _miss(line, points, PARAMETERS, axis)
            density = line.odds / spread / (1 + (miss / spread) ** 2 / 3) ** 2
            total += density
            if density > best:
                best, best_axis, best_miss = density, axis, miss
        cost -= line.weight * np.log(total)
        if best > 0.02 * total:
            for i in range(PARAMETERS):
                slope[i] = (_miss(line, points, i, best_axis) - best_miss) / _NUDGE
            weight = line.weight * best / total * 4 / (3 * spread**2 + best_miss**2)
            _accumulate(slope, best_miss, weight, normal, gradient)
    return cost, normal, gradient


@inner_kernel
def _miss(line: np.record, points: Array, camera: int, axis: int) -> float:
    """The sine of the angle between a line and the way from its midpoint to a vanishing point."""
    x = points[camera, axis, 0] - line.x * points[camera, axis, 2]
    y = points[camera, axis, 1] - line.y * points[camera, axis, 2]
    return (line.dx * y - line.dy * x) / np.sqrt(x * x + y * y + 1e-12)


@kernel
def _solve(matrix: Array, vector: Array) -> Array:
    """Gauss-Jordan on a positive definite matrix; `np.linalg` would add seconds of compiling and load LAPACK."""
    for i in range(PARAMETERS):
        for row in range(PARAMETERS):
            factor = matrix[row, i] / matrix[i, i] * (row != i)
            vector[row] -= factor * vector[i]
            for column in range(PARAMETERS):
                matrix[row, column] -= factor * matrix[i, column]
    for i in range(PARAMETERS):
        vector[i] /= matrix[i, i]
    return vector


@kernel
def fit_camera(lines: Array, priors: Array, camera: Array) -> tuple[float, Array]:
    """Move (6,) parameters to the nearest optimum; return its cost and the (6, 6) information matrix there."""
    for blur in _BLURS:
        _, normal, gradient = _linearise(lines, priors, camera, blur)
        step = _solve(normal, gradient)
        for i in range(PARAMETERS):
            camera[i] -= min(max(step[i], -0.15), 0.15)
    return _linearise(lines, priors, camera, 1.0)[:2]

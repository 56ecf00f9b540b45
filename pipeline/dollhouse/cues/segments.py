"""Line segments by growing regions of like gradient: the method of LSD (von Gioi et al.), on unit vectors.

OpenCV's takes an arc tangent per pixel and a sine per step, and over twice as long.
"""

import numpy as np

from dollhouse.jit import called_kernel, kernel
from dollhouse.scene.arrays import Array

_TOLERANCE = np.radians(22.5)
_FAINTEST = 1 / np.sin(_TOLERANCE)  # grey levels per pixel: half of the usual, since wall corners are faint
_DENSITY = 0.7  # of its rectangle that a region must fill
_SMALLEST = 15  # pixels, fewer of which line up by chance
_LEVELS_PER_GREY = 8


def segments_in(grey: Array) -> Array:
    """(N, 4) ends x1, y1, x2, y2 in a float32 picture whose first pixel's middle is at 0.5, 0.5."""
    field = _gradients(grey).reshape(-1, 3)
    (seeds,) = np.nonzero(free := field[:, 2] > 0)
    levels = (field[seeds, 2] * _LEVELS_PER_GREY).astype(np.int16)  # which NumPy sorts by counting
    return _segments(field, free, grey.shape[1] + 1, seeds[np.argsort(-levels, kind="stable")])


@kernel
def _gradients(grey: Array) -> Array:
    """At the pixels' corners: the direction along the edge, and its strength. Zeros where faint, and round the rim."""
    field = np.zeros((grey.shape[0] + 1, grey.shape[1] + 1, 3), np.float32)
    for y in range(1, grey.shape[0]):
        for x in range(1, grey.shape[1]):
            falling, rising = grey[y, x] - grey[y - 1, x - 1], grey[y - 1, x] - grey[y, x - 1]
            across, down = (falling + rising) / 2, (falling - rising) / 2
            strength = np.sqrt(across * across + down * down)
            if strength > _FAINTEST:
                field[y, x, 0], field[y, x, 1], field[y, x, 2] = -down / strength, across / strength, strength
    return field


@kernel
def _segments(field: Array, free: Array, stride: int, seeds: Array) -> Array:
    region, found, count = np.empty(len(seeds), np.int32), np.empty((len(seeds), 4)), 0
    for seed in seeds:
        if free[seed]:
            size = _grow(field, free, stride, seed, _TOLERANCE, region)
            count += size >= _SMALLEST and _straighten(field, free, stride, region, size, found[count])
    return found[:count]


@called_kernel
def _grow(field: Array, free: Array, stride: int, seed: int, tolerance: float, region: Array) -> int:
    """Take the neighbours that run within the tolerance of the region's mean direction; how many pixels it then has."""
    x, y, length, least = field[seed, 0], field[seed, 1], np.float32(1), np.float32(np.cos(tolerance))
    region[0], free[seed], size, done = seed, False, 1, 0
    while done < size:
        for row in range(region[done] - stride, region[done] + stride + 1, stride):
            for at in range(row - 1, row + 2):
                if free[at] and field[at, 0] * x + field[at, 1] * y >= least * length:
                    region[size], free[at], size = at, False, size + 1
                    x, y = x + field[at, 0], y + field[at, 1]
                    length = np.sqrt(x * x + y * y)
        done += 1
    return size


@called_kernel
def _straighten(field: Array, free: Array, stride: int, region: Array, size: int, ends: Array) -> bool:
    """A region that bends is grown again, as strictly as its seed's surroundings allow, and then cut shorter."""
    seed, width = region[0], _fit(field, stride, region[:size], ends)
    if _is_dense(size, width, ends):
        return True
    total, squares, near = 0.0, 0.0, 0
    for at in region[:size]:
        free[at] = True
        if _apart(at, seed, stride) < width:
            turn = np.arcsin(min(max(field[seed, 0] * field[at, 1] - field[seed, 1] * field[at, 0], -1), 1))
            total, squares, near = total + turn, squares + turn**2, near + 1
    size = _grow(field, free, stride, seed, 2 * np.sqrt(max(squares / near - (total / near) ** 2, 0)), region)
    while size > 1:
        if _is_dense(size, _fit(field, stride, region[:size], ends), ends):
            return True
        x, y, kept = seed % stride, seed // stride, 0
        reach = 0.75 * max(np.hypot(ends[0] - x, ends[1] - y), np.hypot(ends[2] - x, ends[3] - y))
        for at in region[:size]:
            free[at], region[kept] = _apart(at, seed, stride) > reach, at
            kept += not free[at]
        size = kept if kept < size else 0
    return False


@called_kernel
def _apart(one: int, other: int, stride: int) -> float:
    return np.sqrt((one % stride - other % stride) ** 2 + (one // stride - other // stride) ** 2)


@called_kernel
def _is_dense(size: int, width: float, ends: Array) -> bool:
    return size >= _DENSITY * width * np.hypot(ends[2] - ends[0], ends[3] - ends[1])


@called_kernel
def _fit(field: Array, stride: int, region: Array, ends: Array) -> float:
    """Write the ends of the region's long axis, and return its width."""
    total = sx = sy = sxx = sxy = syy = 0.0
    for at in region:
        x, y, weight = at % stride, at // stride, np.float64(field[at, 2])
        total, sx, sy = total + weight, sx + weight * x, sy + weight * y
        sxx, sxy, syy = sxx + weight * x * x, sxy + weight * x * y, syy + weight * y * y
    mx, my = sx / total, sy / total
    angle = np.arctan2(2 * (sxy - sx * my), sxx - sx * mx - syy + sy * my) / 2
    cos, sin = np.cos(angle), np.sin(angle)
    first = last = left = right = 0.0
    for at in region:
        dx, dy = at % stride - mx, at // stride - my
        along, aside = dx * cos + dy * sin, dy * cos - dx * sin
        first, last, left, right = min(first, along), max(last, along), min(left, aside), max(right, aside)
    ends[0], ends[1], ends[2], ends[3] = mx + first * cos, my + first * sin, mx + last * cos, my + last * sin
    return max(right - left, 1)

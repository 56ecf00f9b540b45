"""Line segments by growing regions of like gradient: the method of LSD (von Gioi et al.), on unit vectors.

OpenCV's takes an arc tangent per pixel and a sine per step, and three times as long.
"""

import numpy as np

from dollhouse.jit import kernel, shared_kernel
from dollhouse.scene.arrays import Array

_TOLERANCE = np.radians(22.5)
_FAINTEST = 1 / np.sin(_TOLERANCE)  # grey levels per pixel: half of the usual, since wall corners are faint
_DENSITY = 0.7  # of its rectangle that a region must fill
_SMALLEST = 15  # pixels, fewer of which line up by chance
_BINS = 1024


@kernel
def segments_in(grey: Array) -> Array:
    """(N, 4) ends x1, y1, x2, y2 in a float32 picture whose first pixel's middle is at 0.5, 0.5."""
    rows, columns = grey.shape
    stride = columns + 1  # gradients lie on the pixels' corners, and those round the edge are never free
    field, free = np.zeros(((rows + 1) * stride, 3), np.float32), np.zeros((rows + 1) * stride, np.bool_)
    for y in range(1, rows):
        for x in range(1, columns):
            falling, rising = grey[y, x] - grey[y - 1, x - 1], grey[y - 1, x] - grey[y, x - 1]
            across, down = (falling + rising) / 2, (falling - rising) / 2
            strength = np.sqrt(across * across + down * down)
            if strength > _FAINTEST:
                at = y * stride + x
                field[at, 0], field[at, 1], field[at, 2], free[at] = -down / strength, across / strength, strength, True
    region, found, count = np.empty(len(free), np.int32), np.empty((len(free) // 2, 4)), 0
    for seed in _strongest_first(field[:, 2], np.flatnonzero(free)):
        if free[seed]:
            size = _grow(field, free, stride, seed, _TOLERANCE, region)
            count += size >= _SMALLEST and _straighten(field, free, stride, region, size, found[count])
    return found[:count]


@kernel
def _strongest_first(strengths: Array, places: Array) -> Array:
    per_level, starts = (_BINS - 1) / max(strengths.max(), 1), np.zeros(_BINS + 1, np.int64)
    for at in places:
        starts[_BINS - int(strengths[at] * per_level)] += 1
    starts, order = np.cumsum(starts), np.empty_like(places)
    for at in places:
        rank = _BINS - 1 - int(strengths[at] * per_level)
        order[starts[rank]] = at
        starts[rank] += 1
    return order


@shared_kernel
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


@shared_kernel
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


@shared_kernel
def _apart(one: int, other: int, stride: int) -> float:
    return np.sqrt((one % stride - other % stride) ** 2 + (one // stride - other // stride) ** 2)


@shared_kernel
def _is_dense(size: int, width: float, ends: Array) -> bool:
    return size >= _DENSITY * width * np.hypot(ends[2] - ends[0], ends[3] - ends[1])


@shared_kernel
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

"""Random numbers for kernels, from Numba's generator, of which each thread has its own."""

import numpy as np

from dollhouse.jit import inner_kernel, shared_kernel
from dollhouse.scene.arrays import Array


@shared_kernel
def seed_moves(seed: int) -> None:
    np.random.seed(seed)  # noqa: NPY002


@inner_kernel
def chance() -> float:
    """Uniform in 0..1."""
    return np.random.random()  # noqa: NPY002


@inner_kernel
def below(count: int) -> int:
    return int(chance() * count)


@inner_kernel
def any_of(row: Array) -> int:
    return row[below(len(row))]


@inner_kernel
def jitter() -> float:
    """Between -1 and 1, mostly small, so that one distribution serves both long and short steps."""
    value = 2 * chance() - 1
    return value * (0.1 + 0.9 * value * value)

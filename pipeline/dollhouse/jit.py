"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile to serial machine code that releases the GIL, since Dask supplies the parallelism.

    The code is cached on disk. The cache misses edits to a callee in another file: `make clean` empties it.
    """
    return numba.njit(function, cache=True, nogil=True, error_model="numpy")


def inner_kernel(function: _Function) -> _Function:
    """Compile a kernel that allocates nothing, so that calls to it count no array references."""
    return numba.njit(function, cache=True, nogil=True, error_model="numpy", _nrt=False, forceinline=True)


def shared_kernel(function: _Function) -> _Function:
    """Like `inner_kernel`, but too large to be worth copying into each of its callers."""
    return numba.njit(function, cache=True, nogil=True, error_model="numpy", _nrt=False)

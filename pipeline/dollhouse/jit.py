"""The one way in which kernels are compiled.

Kernels are serial and release the GIL, since Dask supplies the parallelism. Their machine code is cached on disk. The
cache misses edits to a callee in another file: `make clean` empties it.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

single: Any = np.float32
"""Keeps a kernel's arithmetic in 32 bits, which a plain constant would widen."""

_callable_from_python: list[Any] = []


def _compiled[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(function, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    # Numba would compile a callee once more for each constant and each width of index that it is called with.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, named: template(tuple(map(_general, types)), named)
    # Before reading a kernel from its cache, it would import all that compiling needs, for a third of a second.
    dispatcher._cache.load_overload = partial(_load, dispatcher._cache)
    dispatcher._cache._impl.reduce = _stored
    if not options.get("no_cpython_wrapper"):
        _callable_from_python.append(dispatcher)
        dispatcher._cache._impl.rebuild = _rebuilt
    return dispatcher


def _general(kind: Any) -> Any:
    return numba.int64 if kind == numba.int32 else numba.types.unliteral(kind)


def _load(store: Any, signature: Any, context: Any) -> Any:
    rtsys.initialize(context)
    return store._load_overload(signature, context)


def _stored(result: Any) -> tuple[Any, ...]:
    """Without its callees' environments: only Python objects need those, and reading them imports half of Numba."""
    return *result._reduce()[:-1], ()


def _rebuilt(context: Any, stored: Any) -> Any:
    """A cached kernel. Its bitcode takes longer to parse than all the rest, and only compiling a caller needs it."""
    (name, kind, (machine_code, bitcode)), description, *rest = stored
    context.codegen()._engine._defined_symbols |= {description.llvm_func_name, description.llvm_cpython_wrapper_name}
    empty = llvm.parse_assembly("").as_bitcode()
    result = CompileResult._rebuild(context, (name, kind, (machine_code, empty)), description, *rest)
    result.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, bitcode))
    return result


def _load_cached() -> None:
    for dispatcher in _callable_from_python.copy():
        store, generator = dispatcher._cache, dispatcher.targetctx.codegen()
        for key in store._cache_file._load_index():
            if key == store._index_key(signature := key[0], generator):  # others are for another processor
                dispatcher.compile(signature)


@contextmanager
def loading_kernels() -> Iterator[None]:
    """Meanwhile a thread reads the cached kernels of all imported modules, which would each wait for a first call."""
    with ThreadPoolExecutor(1) as loader:
        loader.submit(_load_cached)
        yield


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For a kernel that allocates arrays."""
    return _compiled(function)


def checked_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For one that takes its indices from a user's file, and so must raise `IndexError` on a bad one."""
    return _compiled(function, boundscheck=True)


def shared_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For one that does not, so that calls to it need count no references."""
    return _compiled(function, _nrt=False)


def called_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For such a one that Python cannot call, which makes it quicker to compile."""
    return _compiled(function, _nrt=False, no_cpython_wrapper=True)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Likewise, but small, and copied into its callers."""
    return _compiled(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)

"""Eight floats at a time, for Numba kernels.

LLVM does not vectorise rows as short as a piece of furniture is wide, so the kernels say what they mean. A `Lanes`
value compiles to one AVX register, or two on SSE and NEON. Arithmetic takes `Lanes` or plain numbers on either side.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

LANES = 8

type Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _on_vectors(emit: Callable[..., Any], result: Any, *kinds: Any) -> Any:
    """The signature and code generator of an intrinsic whose arguments are all widened to vectors."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(values, kinds, strict=True)))

    return result(*kinds), generate


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    return intrinsic(lambda _, a, b: _on_vectors(emit, _lanes, a, b))


def _across_lanes(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def fold(builder: Any, vector: Any) -> Any:
        for step in (4, 2, 1):
            partners = _INDICES([lane ^ step for lane in range(LANES)])
            vector = emit(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return intrinsic(lambda _, a: _on_vectors(fold, types.float32, a))


def _arithmetic(instruction: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _choose(comparison: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _define(symbol: Any, instruction: str) -> None:
    apply = _lanewise(_arithmetic(instruction))
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: apply(a, b)) if _lanes in (a, b) else None
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

minimum, maximum = _lanewise(_choose("<")), _lanewise(_choose(">"))
least = _across_lanes(_choose("<"))
greatest = _across_lanes(_choose(">"))
total = _across_lanes(_arithmetic("fadd"))


def _where_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Per lane: `then` if a > b, else `otherwise`."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)

    return _on_vectors(emit, _lanes, a, b, then, otherwise)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _is_packed(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _load(_: Any, array: Any, index: Any) -> Any:
    """Eight values of a C-ordered float32 array, from a flat index that is not checked."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4, typ=_VECTOR)

    return (_lanes(array, types.intp), generate) if _is_packed(array) else None


def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """The reverse of `load`. The fence keeps LLVM from making a masked store of a blend, which is slow on AMD."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, *values[:2])
        fence = get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), "llvm.arithmetic.fence.v8f32"
        )
        builder.store(builder.call(fence, [_widen(context, builder, values[2], value)]), address, align=4)

    return (types.none(array, types.intp, value), generate) if _is_packed(array) else None


def _constant(values: list[float]) -> Any:
    return intrinsic(lambda _: (_lanes(), lambda *_: _VECTOR(values)))


where_above, load, store = intrinsic(_where_above), intrinsic(_load), intrinsic(_store)
zeros = _constant([0.0] * LANES)
cell_centres = _constant([lane + 0.5 for lane in range(LANES)])
corner_x, corner_y, corner_z = (_constant([float(lane >> bit & 1) for lane in range(LANES)]) for bit in range(3))

"""Four floats in one vector register.

numba does not vectorize short straight-line code, so these spell out the LLVM vector
instructions. LLVM lowers them to whatever the processor has. Nothing here checks bounds: `at`
counts floats from the start of an array's data.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

LANES = 4
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_LANE = ir.IntType(32)

intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


def split_into_runs(width: int) -> tuple[int, ...]:
    """The widths of the runs that hold this many neighbouring columns."""
    return tuple(min(LANES, width - done) for done in range(0, width, LANES))


class Quad(types.Type):
    def __init__(self) -> None:
        super().__init__(name="quad")


quad = Quad()


@register_model(Quad)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, registry: Any, numba_type: Any) -> None:
        super().__init__(registry, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return quad(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, quad), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start bringing a quad into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _LANE, _LANE, _LANE])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [address, _LANE(0), _LANE(3), _LANE(1)])

    return types.void(array, types.intp), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _LANE(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_LANE, LANES)(None))

    return quad(types.float64), emit


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(*arguments)

    return quad(quad, quad), emit


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = builder.module.declare_intrinsic("llvm.fmuladd.v4f64", fnty=kind)
        return builder.call(fused, arguments)

    return quad(quad, quad, quad), emit


@intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return types.float64(quad, types.intp), emit

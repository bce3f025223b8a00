"""A numba type for `VECTOR_SIZE` floats held in vector registers, with arithmetic on it.

The compiler does not vectorise rows as short as a link's state, nor keep them in registers.
Indices are not checked, and an array's last axis must be a multiple of `VECTOR_SIZE`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from enero.support.compiled import inline_kernel, tight_kernel

# Four rows of three AVX2 registers are the largest tile of a product that needs no spills.
_REGISTERS, _FLOATS = 3, 8
VECTOR_SIZE = _REGISTERS * _FLOATS
_REGISTER = ir.VectorType(ir.FloatType(), _FLOATS)
_INTEGERS = ir.VectorType(ir.IntType(32), _FLOATS)

Vector = Any

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
TILE_ROWS = 4
_LOG2_E = 1 / math.log(2)
# Adding it leaves a float32's nearest integer in its lowest bits.
_ROUNDER = 1.5 * 2**23
# 2^x from -1/2 to 1/2, to float32's precision, lowest power first.
_POWERS = tuple(
    np.polynomial.Chebyshev.interpolate(np.exp2, 5, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef.tolist()
)
# `exp` is exact within these bounds, where the product of two results is an ordinary float32.
EXP_LIMIT = 40.0


class _VectorType(types.Type):
    pass


_vector = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.ArrayType(_REGISTER, _REGISTERS))


def _registers(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    """A number stands for itself in every element."""
    if kind == _vector:
        return cgutils.unpack_tuple(builder, value, _REGISTERS)
    number = context.cast(builder, value, kind, types.float32)
    vector = builder.insert_element(_REGISTER(None), number, ir.IntType(32)(0))
    return [builder.shuffle_vector(vector, vector, _INTEGERS(None))] * _REGISTERS


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        typed = zip(signature.args, values, strict=True)
        operands = zip(*(_registers(context, builder, *each) for each in typed), strict=True)
        return cgutils.pack_array(builder, [emit(builder, *each) for each in operands])

    return generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    typed = zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in typed]
    return cgutils.get_item_pointer(context, builder, signature.args[0], array, index)


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    start = builder.bitcast(_address(context, builder, signature, values), _REGISTER.as_pointer())
    return [cgutils.gep(builder, start, register) for register in range(_REGISTERS)]


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        addresses = _addresses(context, builder, *call)
        return cgutils.pack_array(builder, [builder.load(each, align=4) for each in addresses])

    return _vector(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = _addresses(context, builder, signature, values)
        for register, address in zip(
            _registers(context, builder, value, values[2]), addresses, strict=True
        ):
            builder.store(register, address, align=4)

    return types.none(array, index, value), generate


@intrinsic
def element(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, without the test for a negative index."""
    return types.float32(array, index), lambda context, builder, *call: builder.load(
        _address(context, builder, *call)
    )


@intrinsic
def filled(_: Any, number: Any) -> Any:
    return _vector(number), _elementwise(lambda builder, value: value)


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, left: Any, right: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), *choices)

    return _vector(left, right, then, otherwise), _elementwise(emit)


@intrinsic
def add_to_exponent(_: Any, value: Any, power: Any) -> Any:
    """`value` × 2ⁿ, where n is the integer in the lowest bits of `power`."""

    def emit(builder: Any, value: Any, power: Any) -> Any:
        shifted = builder.shl(builder.bitcast(power, _INTEGERS), _INTEGERS([23] * _FLOATS))
        return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), shifted), _REGISTER)

    return _vector(value, power), _elementwise(emit)


@inline_kernel
def smaller(x: Vector, limit: Vector) -> Vector:
    return if_less(limit, x, limit, x)


@inline_kernel
def larger(x: Vector, limit: Vector) -> Vector:
    return if_less(x, limit, limit, x)


def _define(operation: Any, instruction: str) -> None:
    # Products may fuse with sums, but nothing is reordered: `exp` rounds by adding a large number.
    generate = _elementwise(
        lambda builder, *pair: getattr(builder, instruction)(*pair, flags=["contract"])
    )
    type_callable(operation)(lambda _: lambda a, b: _vector if _vector in (a, b) else None)
    for kinds in ((_vector, _vector), (_vector, types.Number), (types.Number, _vector)):
        lower_builtin(operation, *kinds)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@inline_kernel
def exp(x: Vector) -> Vector:
    x = smaller(larger(x, -EXP_LIMIT), EXP_LIMIT)
    rounded = x * _LOG2_E + _ROUNDER
    rest = x * _LOG2_E - (rounded - _ROUNDER)
    a, b, c, d, e, f = _POWERS
    square = rest * rest
    near_one = (a + b * rest) + square * ((c + d * rest) + square * (e + f * rest))
    return add_to_exponent(near_one, rounded)


@inline_kernel
def sigmoid(x: Vector) -> Vector:
    return 1.0 / (1.0 + exp(0.0 - x))


@inline_kernel
def tanh(x: Vector) -> Vector:
    return 1.0 - 2.0 / (1.0 + exp(x + x))


@tight_kernel
def product(
    out: np.ndarray, start: np.ndarray, left: np.ndarray, right: np.ndarray, rows: int, depth: int
) -> None:
    """out = start + left[:rows, :depth] @ right[:depth], where `start` is `out` or one row.

    `rows` is rounded up to whole tiles, for which the arrays must have room.
    """
    step = int(len(start) > 1)
    for j in range(0, out.shape[1], VECTOR_SIZE):
        for i in range(0, rows, TILE_ROWS):
            a, b = load(start, (i * step, j)), load(start, ((i + 1) * step, j))
            c, d = load(start, ((i + 2) * step, j)), load(start, ((i + 3) * step, j))
            for k in range(depth):
                row = load(right, (k, j))
                a += element(left, (i, k)) * row
                b += element(left, (i + 1, k)) * row
                c += element(left, (i + 2, k)) * row
                d += element(left, (i + 3, k)) * row
            store(out, (i, j), a)
            store(out, (i + 1, j), b)
            store(out, (i + 2, j), c)
            store(out, (i + 3, j), d)


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32 that starts on a cache line, so that no register's load straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size].reshape(shape)

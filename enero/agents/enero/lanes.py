"""A numba type for `LANES` floats held in vector registers, with arithmetic on it.

The compiler does not vectorise rows as short as a link's state, nor keep them in registers.
Indices are not checked, and an array's last axis must be a multiple of `LANES`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from enero.network.compiled import inline_kernel

# Four rows of three AVX2 registers are the largest tile of a product that needs no spills.
_REGISTERS, _FLOATS = 3, 8
LANES = _REGISTERS * _FLOATS
_VECTOR, _INTEGERS = ir.VectorType(ir.FloatType(), _FLOATS), ir.VectorType(ir.IntType(32), _FLOATS)

Lanes = Any


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.ArrayType(_VECTOR, _REGISTERS))


def _registers(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    """A number stands for itself in every lane."""
    if kind == _lanes:
        return cgutils.unpack_tuple(builder, value, _REGISTERS)
    number = context.cast(builder, value, kind, types.float32)
    vector = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return [builder.shuffle_vector(vector, vector, _INTEGERS(None))] * _REGISTERS


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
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
    start = builder.bitcast(_address(context, builder, signature, values), _VECTOR.as_pointer())
    return [cgutils.gep(builder, start, register) for register in range(_REGISTERS)]


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        addresses = _addresses(context, builder, *call)
        return cgutils.pack_array(builder, [builder.load(each, align=4) for each in addresses])

    return _lanes(array, index), generate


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
    return _lanes(number), _lanewise(lambda builder, value: value)


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, left: Any, right: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), *choices)

    return _lanes(left, right, then, otherwise), _lanewise(emit)


@intrinsic
def add_to_exponent(_: Any, value: Any, power: Any) -> Any:
    """`value` × 2ⁿ, where n is the integer in the lowest bits of `power`."""

    def emit(builder: Any, value: Any, power: Any) -> Any:
        shifted = builder.shl(builder.bitcast(power, _INTEGERS), _INTEGERS([23] * _FLOATS))
        return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), shifted), _VECTOR)

    return _lanes(value, power), _lanewise(emit)


@inline_kernel
def smaller(x: Lanes, limit: Lanes) -> Lanes:
    return if_less(limit, x, limit, x)


@inline_kernel
def larger(x: Lanes, limit: Lanes) -> Lanes:
    return if_less(x, limit, limit, x)


def _define(operation: Any, instruction: str) -> None:
    # Products may fuse with sums, but nothing is reordered: `exp` rounds by adding a large number.
    generate = _lanewise(
        lambda builder, *pair: getattr(builder, instruction)(*pair, flags=["contract"])
    )
    type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
    for kinds in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
        lower_builtin(operation, *kinds)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

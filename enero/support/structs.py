"""Lets kernels take many arrays by one pointer.

numba passes a named tuple field by field, which for a search's state is some 200 arguments to
every call. Most of the time of compiling went into those.
"""

from dataclasses import fields
from struct import pack, unpack
from typing import Any
from zlib import crc32

import numpy as np
from llvmlite import ir
from numba import typeof, types
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)


class Struct:
    """The base of a frozen dataclass of contiguous arrays, numbers and named tuples of those.

    A kernel reads its fields, at any depth, as it would a named tuple's, but cannot return it.
    """

    def __post_init__(self) -> None:
        words: list[int] = []
        members = {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]
        kind = _pack(type(self).__name__, members, words)
        packed = np.array(words, np.int64)
        vars(self).update(_numba_type_=kind, _words=packed, _address=packed.ctypes.data)


class _StructType(types.Type):
    def __init__(self, title: str, members: tuple[tuple[str, int, Any], ...]) -> None:
        """Each member is a name, its place in words, and its type."""
        self.members = {name: (place, kind) for name, place, kind in members}
        super().__init__(f"{title}({', '.join(f'{name}: {kind}' for name, _, kind in members)})")

    @property
    def mangling_args(self) -> tuple[str, tuple]:
        return f"{self.name.partition('(')[0]}{crc32(self.name.encode()):x}", ()


_kinds: dict[tuple, Any] = {}  # numba takes long to make a type


def _pack(title: str, members: dict[str, Any], words: list[int]) -> _StructType:
    start, layout = len(words), []
    for name, value in members.items():
        place = len(words) - start
        if isinstance(value, np.ndarray):
            assert value.flags.c_contiguous, name
            words += [value.__array_interface__["data"][0], *value.shape]
            if (kind := _kinds.get(key := (value.dtype, value.ndim))) is None:
                kind = _kinds[key] = typeof(np.empty((0,) * value.ndim, value.dtype))
        elif isinstance(value, tuple):
            kind = _pack(type(value).__name__, value._asdict(), words)  # type: ignore[attr-defined]
        else:
            kind = types.float64 if isinstance(value, float) else types.int64
            words.append(unpack("q", pack("d", value))[0] if kind is types.float64 else int(value))
        layout.append((name, place, kind))
    if (whole := _kinds.get(named := (title, *layout))) is None:
        whole = _kinds[named] = _StructType(title, tuple(layout))
    return whole


@register_model(_StructType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _StructType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(_StructType)
def _unbox(kind: _StructType, struct: Any, call: Any) -> NativeValue:
    address = call.pyapi.object_getattr_string(struct, "_address")
    pointer = call.builder.inttoptr(call.pyapi.long_as_longlong(address), _WORD.as_pointer())
    call.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Members(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.members[name][1] if name in struct.members else None


@lower_getattr_generic(_StructType)
def _member(context: Any, builder: Any, struct: _StructType, pointer: Any, name: str) -> Any:
    place, kind = struct.members[name]

    def word(offset: int) -> Any:
        loaded = builder.load(builder.gep(pointer, [_WORD(place + offset)]))
        # It never changes, so the compiler may take the load out of loops.
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    if isinstance(kind, _StructType):
        return builder.gep(pointer, [_WORD(place)])
    if not isinstance(kind, types.Array):
        return builder.bitcast(word(0), context.get_value_type(kind))
    array, element = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    shape = [word(1 + axis) for axis in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.inttoptr(word(0), element.as_pointer())
    populate_array(array, data, shape, strides, strides[-1], meminfo=None)
    return array._getvalue()

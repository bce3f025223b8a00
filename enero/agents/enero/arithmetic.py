"""Activations and matrix products on `Lanes`."""

import math

import numpy as np

from enero.agents.enero.lanes import (
    LANES,
    Lanes,
    add_to_exponent,
    element,
    larger,
    load,
    smaller,
    store,
)
from enero.network.compiled import inline_kernel, tight_kernel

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


@inline_kernel
def exp(x: Lanes) -> Lanes:
    x = smaller(larger(x, -EXP_LIMIT), EXP_LIMIT)
    rounded = x * _LOG2_E + _ROUNDER
    rest = x * _LOG2_E - (rounded - _ROUNDER)
    a, b, c, d, e, f = _POWERS
    square = rest * rest
    near_one = (a + b * rest) + square * ((c + d * rest) + square * (e + f * rest))
    return add_to_exponent(near_one, rounded)


@inline_kernel
def sigmoid(x: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(0.0 - x))


@inline_kernel
def tanh(x: Lanes) -> Lanes:
    return 1.0 - 2.0 / (1.0 + exp(x + x))


@tight_kernel
def product(
    out: np.ndarray, start: np.ndarray, left: np.ndarray, right: np.ndarray, rows: int, depth: int
) -> None:
    """out = start + left[:rows, :depth] @ right[:depth], where `start` is `out` or one row.

    `rows` is rounded up to whole tiles, for which the arrays must have room.
    """
    step = int(len(start) > 1)
    for j in range(0, out.shape[1], LANES):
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

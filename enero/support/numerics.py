"""Small numeric kernels for the innermost loops."""

import numpy as np
from numba import int64

from enero.support.compiled import inline_kernel


@inline_kernel
def fast_exp(power: float) -> float:
    """To nine digits, as 2^whole × a series. The power is capped at ±300, far short of overflow."""
    power = max(min(power, 300.0), -300.0)
    whole = np.floor(power * 1.4426950408889634 + 0.5)
    x = power - whole * 0.6931471805599453
    x2 = x * x
    high = 1 / 24 + x * (1 / 120) + x2 * (1 / 720 + x * (1 / 5040) + x2 * (1 / 40320))
    series = 1 + x + x2 * (1 / 2 + x * (1 / 6)) + x2 * x2 * high
    return series * float(np.int64((int64(whole) + 1023) << 52).view(np.float64))


@inline_kernel
def splitmix(bits: np.uint64) -> np.uint64:
    """The hash of the SplitMix64 generator."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)


def random_state(seed: int) -> int:
    return seed * 0x2545F4914F6CDD1D % 2**64


@inline_kernel
def uniform(scalars: np.ndarray) -> float:
    """A random number below 1, from the generator in the field `random` of the first record."""
    scalars[0].random += np.uint64(0x9E3779B97F4A7C15)
    return (splitmix(scalars[0].random) >> np.uint64(11)) * 2.0**-53

"""Schedules are pure functions of the iteration, so that chunk size changes nothing."""

from enero.settings import Decay


def decayed(start: float, decay: Decay, iteration: int) -> float:
    """`start` times `factor` after each `every` iterations, down to `floor` times `start`."""
    return start * max(decay.factor ** (iteration // decay.every), decay.floor)


def compounded(start: float, decay: Decay, iteration: int) -> float:
    """ENERO's rule: at the k-th multiple of `every`, the rate is multiplied by `factor` k times."""
    drops = iteration // decay.every
    return start * max(decay.factor ** (drops * (drops + 1) // 2), decay.floor)

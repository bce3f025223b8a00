"""Schedules are pure functions of the iteration, so that chunk size changes nothing."""

from enero.settings import Decay


def decayed(start: float, decay: Decay, iteration: int) -> float:
    """`start` times `factor` after each `every` iterations, down to `floor` times `start`."""
    return start * max(decay.factor ** (iteration // decay.every), decay.floor)

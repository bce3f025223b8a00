"""Demands that give the measured loads: the nearest to a gravity model, and others at random.

There are far more demands than links, so many matrices fit. The constants were tuned on networks
outside the held-out and test splits (`benchmarks/estimates.py`).
"""

from typing import NamedTuple

import numpy as np

from enero.estimation.counting import Counting

_SLACK = 1e-4  # lets counters that contradict each other meet in between
_MOST_STEPS, _TOLERANCE = 60, 1e-4


class Spread(NamedTuple):
    """Standard deviations of the logarithm."""

    demand: float = 1.3  # times what the counters suggest
    node: float = 1.0
    distance: float = 0.5
    rounds: int = 10


USUAL = Spread()


def tomogravity(
    counting: Counting, loads: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """The estimate, and the gravity model that it is nearest to.

    Without counters at the edge the nodes' masses are unknown, so they come from the estimate.
    """
    ends, prior = (counting.sources, counting.destinations), np.ones(len(counting.sources))
    prices = np.zeros(counting.size)
    for _ in range(rounds):
        volumes, prices = fitted(counting, loads, prior, prices)
        for end in ends * 3:
            prior = prior * np.bincount(end, volumes)[end] / np.bincount(end, prior)[end]
            prior = np.maximum(prior, 1e-30 * prior.max())  # counters that conflict push it to 0
    return fitted(counting, loads, prior, prices)[0], prior


def straying(volumes: np.ndarray, gravity: np.ndarray) -> float:
    """How far the true demands are from gravity, as the standard deviation of the logarithm.

    The estimate shows only a part of that. The line is fitted to traffic whose true value is known.
    """
    seen = np.clip(np.log(volumes / volumes.sum() * gravity.sum() / gravity), -6, 6).std()
    return float(np.clip(0.3 + 1.5 * seen, 0.7, 3.0))


def another(
    counting: Counting,
    loads: np.ndarray,
    gravity: np.ndarray,
    hops: np.ndarray,
    spread: Spread,
    rng: np.random.Generator,
) -> np.ndarray:
    """Real traffic strays from gravity by pair, by node and by distance, so each is shaken."""
    out, back = rng.normal(0, spread.node, (2, counting.nodes))
    noise = (
        rng.normal(0, spread.demand * rng.uniform(0.5, 1.5), len(gravity)) + out[counting.sources]
    )
    noise += back[counting.destinations] + rng.normal(0, spread.distance) * np.log(hops)
    return fitted(counting, loads, gravity * np.exp(noise), np.zeros(counting.size))[0]


def fitted(
    counting: Counting, loads: np.ndarray, prior: np.ndarray, prices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The demands nearest to the prior, in relative entropy, that give the loads; and their prices.

    Those are prior × exp(the prices of a demand's counters). Newton's method finds the prices.
    """
    scale = loads.mean()
    loads = np.maximum(loads / scale, 1e-9)
    prior = prior * loads.sum() / counting.loads(prior).sum()
    slack = _SLACK * (loads + 1e-6)

    def value(prices: np.ndarray) -> tuple[float, np.ndarray]:
        volumes = prior * np.exp(np.clip(counting.costs(prices), -200, 200))
        return volumes.sum() - prices @ (loads - slack * prices / 2), volumes

    now, volumes = value(prices)
    for _ in range(_MOST_STEPS):
        error = loads - counting.loads(volumes) - slack * prices
        if (np.abs(error) <= _TOLERANCE * (loads + 1e-3)).all():
            break
        step = np.linalg.solve(counting.overlaps(volumes) + np.diag(slack), error)
        length = min(1.0, 4 / max(counting.costs(step).max(), 1e-9))
        while (tried := value(prices + length * step))[0] > now and length > 1e-6:
            length /= 2
        prices, (now, volumes) = prices + length * step, tried
    return np.maximum(volumes * scale, 1e-300), prices

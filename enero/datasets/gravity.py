"""The gravity model of traffic."""

import numpy as np

from enero.network.paths import PathTable
from enero.network.topology import Topology
from enero.solvers.bound import lower_bound


def gravity_matrix(
    topology: Topology, bound: float, rng: np.random.Generator, by_capacity: bool = False
) -> np.ndarray:
    """Volume is what the source sends times what the destination receives, both exponential.

    The matrix is scaled so that its lower bound is `bound`. `by_capacity` multiplies each draw by
    the capacity of the node's links, or else a real network's thin stubs would be its bottleneck.
    """
    sent, received = rng.exponential(size=(2, topology.node_count))
    if by_capacity:
        sent *= np.bincount(topology.tails, topology.capacities, topology.node_count)
        received *= np.bincount(topology.heads, topology.capacities, topology.node_count)
    volumes = np.outer(sent, received)
    volumes[np.isinf(PathTable.of(topology, "single").distances)] = 0.0
    np.fill_diagonal(volumes, 0.0)
    volumes *= topology.capacities.mean() / volumes.sum()
    return volumes * (bound / lower_bound(topology, volumes).value)

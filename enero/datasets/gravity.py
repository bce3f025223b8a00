"""The gravity model of traffic."""

import numpy as np

from enero.network.paths import PathTable
from enero.network.topology import Topology
from enero.solvers.bound import lower_bound


def gravity_matrix(topology: Topology, bound: float, rng: np.random.Generator) -> np.ndarray:
    """Volume is what the source sends times what the destination receives, both exponential.

    The matrix is scaled so that its lower bound is `bound`.
    """
    sent, received = rng.exponential(size=(2, topology.node_count))
    volumes = np.outer(sent, received)
    volumes[np.isinf(PathTable.of(topology, "single").distances)] = 0.0
    np.fill_diagonal(volumes, 0.0)
    volumes *= topology.capacities.mean() / volumes.sum()
    return volumes * (bound / lower_bound(topology, volumes).value)

"""Invented traffic, for someone who has no matrix."""

import numpy as np

from enero.network.paths import PathTable
from enero.network.topology import Topology
from enero.network.traffic import INVENTED, Series

_NOTE = (
    f"{INVENTED}: a gravity model in which each node weighs the capacity of its links, "
    "scaled so that IGP routing (ecmp) has an MLU of 1."
)


def gravity_series(topology: Topology) -> Series:
    shares = topology.capacities / topology.capacities.max()
    ends = np.concatenate([topology.tails, topology.heads])
    masses = np.bincount(ends, np.tile(shares, 2), topology.node_count)
    table = PathTable.of(topology, "ecmp")
    volumes = np.outer(masses, masses) * np.isfinite(table.distances)
    np.fill_diagonal(volumes, 0.0)
    return Series(volumes[None] / table.mlu(volumes), ("0",), (_NOTE,))

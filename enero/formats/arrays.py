"""Topologies and traffic from square arrays, whose rows are sources."""

import numpy as np
from numpy.typing import ArrayLike

from enero.network.errors import InputError
from enero.network.topology import UNWEIGHTED, Topology
from enero.network.traffic import Traffic


def topology_from_array(capacities: ArrayLike) -> Topology:
    """Zero means no link. Nodes are labelled by their position."""
    matrix = _square(capacities, "capacities")
    links = [(tail, head, matrix[tail, head], 1.0) for tail, head in np.argwhere(matrix != 0)]
    notes = [UNWEIGHTED]
    return Topology.from_links([str(node) for node in range(len(matrix))], links, notes=notes)


def traffic_from_array(volumes: ArrayLike, topology: Topology) -> Traffic:
    """Rows and columns are in the topology's order of nodes."""
    matrix = _square(volumes, "traffic")
    if len(matrix) != topology.node_count:
        raise InputError(
            f"The traffic has {len(matrix)} rows, and the topology {topology.node_count} nodes. "
            "Give a row and a column for each node."
        )
    sources, destinations = np.nonzero(matrix)
    return Traffic.from_demands(topology, sources, destinations, matrix[sources, destinations])


def _square(values: ArrayLike, name: str) -> np.ndarray:
    try:
        matrix = np.asarray(values).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"The array of {name} must hold real numbers, in equal rows.") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"The array of {name} has shape {matrix.shape}. Give a square matrix.")
    return matrix

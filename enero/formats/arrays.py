"""Topologies and traffic from square arrays, whose rows are sources, and from `.npy` files."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from enero.formats import limits
from enero.formats.demands import volumes_of
from enero.formats.reading import Reading
from enero.formats.records import Contents, Edge, Matrix, Network, Node
from enero.network.errors import InputError
from enero.network.topology import Topology


def read_npy(path: Path) -> Contents:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Mapped, so that a header's promise of a huge array costs nothing.
            return Contents(traffic=np.load(path, mmap_mode="r", allow_pickle=False))
    except Exception as error:  # NumPy evaluates the header, and passes on whatever that raises
        raise InputError(
            f"{path}: This is not an intact .npy file of numbers ({error!s:.100}). "
            "Save a numeric array with numpy.save."
        ) from None


def network_of_array(values: Any) -> Network:
    """Zero means no link. Nodes are labelled by their position."""
    matrix = _real(values, "topology")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"The array of capacities has shape {matrix.shape}. Give a square matrix.")
    limits.NODES.check(len(matrix), "topology")
    limits.LINKS.check(int(np.count_nonzero(matrix)), "topology")
    edges = [
        Edge(str(tail), str(head), {"capacity": float(matrix[tail, head])}, True, tail)
        for tail, head in np.argwhere(matrix != 0).tolist()
    ]
    nodes = [Node(str(node)) for node in range(len(matrix))]
    return Network("topology", nodes, edges, "row", from_python=True)


def matrices_of_array(
    values: Any, topology: Topology, reading: Reading, place: str, notes: list[str]
) -> list[Matrix]:
    """One matrix or a stack of them, square or flattened, in the topology's order of nodes."""
    array, size = _real(values, place), topology.node_count
    square = array.ndim in (2, 3) and array.shape[-2:] == (size, size)
    flattened = array.ndim in (1, 2) and array.shape[-1] == size * size
    if not array.size or not (square or flattened):
        rows = array.shape[-2] if array.ndim > 1 else 1
        raise InputError(
            f"{place}: The traffic has shape {array.shape}: {rows} rows, and the topology {size} "
            "nodes. Give a row and a column for each node."
        )
    limits.MATRICES.check(array.size // size**2, place)
    limits.SERIES_CELLS.check(array.size, place)

    def demand(cell: int) -> str:
        matrix, pair = divmod(cell, size * size)
        source, destination = (topology.labels[node] for node in divmod(pair, size))
        return f"{place}, matrix {matrix}: The demand from {source!r} to {destination!r}"

    volumes, unit = volumes_of(np.asarray(array).ravel(), demand, reading, notes)
    pairs = np.arange(size * size)
    stack = enumerate(volumes.reshape(-1, size * size))
    return [Matrix("", pairs, row, unit, f"{place}, matrix {at}") for at, row in stack]


def _real(values: Any, place: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError):
        array = np.array(None)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{place}: The array must hold real numbers, in equal rows.")
    return array

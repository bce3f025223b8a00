"""A traffic matrix: one volume for each ordered pair of nodes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from enero.network.errors import InputError
from enero.network.topology import Topology


@dataclass(frozen=True, eq=False)
class Traffic:
    """`volumes[source, destination]`, in the unit of the capacities, with a zero diagonal."""

    volumes: np.ndarray
    notes: tuple[str, ...] = ()

    @classmethod
    def from_demands(
        cls, topology: Topology, sources: ArrayLike, destinations: ArrayLike, volumes: ArrayLike
    ) -> "Traffic":
        """Add up repeated pairs and drop the diagonal, with a note for each."""
        size = topology.node_count
        pairs = np.asarray(sources, np.int64) * size + np.asarray(destinations, np.int64)
        amounts = np.asarray(volumes, float)
        for row in np.flatnonzero(~(np.isfinite(amounts) & (amounts >= 0)))[:1]:
            source, destination = (topology.labels[node] for node in divmod(pairs[row], size))
            raise InputError(
                f"The demand from {source!r} to {destination!r} has volume {amounts[row]:g}. "
                "Give a finite number, zero or more."
            )
        matrix = np.bincount(pairs, amounts, size * size).astype(float).reshape(size, size)
        notes = []
        if repeats := len(pairs) - np.count_nonzero(np.bincount(pairs)):
            notes.append(f"Rows that repeat a pair were added up: {repeats}.")
        if local := np.count_nonzero(matrix.diagonal()):
            notes.append(f"Demands from a node to itself cross no link and were dropped: {local}.")
            np.fill_diagonal(matrix, 0.0)
        return cls(matrix, tuple(notes))

    @property
    def demand_count(self) -> int:
        return int(np.count_nonzero(self.volumes))


@dataclass(frozen=True, eq=False)
class Series:
    """One matrix or more, earliest first, as `volumes[matrix, source, destination]`."""

    volumes: np.ndarray
    times: tuple[str, ...]  # what the input calls each matrix, or its number from 0
    notes: tuple[str, ...] = ()

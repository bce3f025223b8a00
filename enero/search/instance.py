"""All that a search reads and never changes. Threads may share it."""

from typing import NamedTuple

import numpy as np

from enero.network.constraints import Constraints
from enero.network.paths import PathTable, Tunnels
from enero.search.limits import Limits
from enero.search.segments import EMPTY, MAX_SEGMENTS, Moves, Segments
from enero.search.traffic import Traffic


class Links(NamedTuple):
    """The network's links come first. `scenarios.py` adds copies of them for other scenarios."""

    igp_utilisation: np.ndarray  # with every demand of the search on its IGP route
    inverse_capacities: np.ndarray
    matrices: np.ndarray  # each link's column of `Traffic.profile`; empty for one matrix
    tails: np.ndarray  # of the network's links alone
    heads: np.ndarray


class Instance(NamedTuple):
    segments: Segments
    traffic: Traffic
    links: Links
    limits: Limits

    @classmethod
    def of(
        cls,
        table: PathTable,
        volumes: np.ndarray,
        deployed: Tunnels | None = None,
        constraints: Constraints | None = None,
    ) -> "Instance":
        """A pinned demand is not part of the traffic, but of the load that the links start with."""
        movable = volumes if constraints is None else volumes * ~constraints.pinned
        deployed = deployed or {}
        fixed = constraints.fixed(deployed) if constraints else {}
        segments, capacities = Segments.of(table), table.capacities
        traffic = Traffic.of(movable, segments, len(capacities), deployed.keys() - fixed.keys())
        utilisation = table.loads(volumes, fixed) / capacities
        links = Links(utilisation, 1 / capacities, np.empty(0, np.int32), table.tails, table.heads)
        return cls(segments, traffic, links, Limits.of(table, traffic[:2], constraints))

    def matrix(self) -> np.ndarray:
        """The volumes as [source, destination]."""
        volumes = np.zeros((self.segments.node_count,) * 2)
        volumes[self.traffic.sources, self.traffic.destinations] = self.traffic.volumes
        return volumes

    def moves(self, tunnels: Tunnels) -> Moves:
        if not tunnels:
            return np.empty((0, 1 + MAX_SEGMENTS), np.int64)
        numbers = np.full((self.segments.node_count,) * 2, -1)
        numbers[self.traffic.sources, self.traffic.destinations] = range(len(self.traffic.volumes))
        rows = [
            (numbers[pair], *self.segments.route((pair[0], *via, pair[1])))
            for pair, via in tunnels.items()
        ]
        return np.array(rows, np.int64)

    def tunnels(self, moves: Moves) -> Tunnels:
        sources, destinations = self.traffic.sources, self.traffic.destinations
        return {
            (int(sources[demand]), int(destinations[demand])): self.segments.midpoints(route)
            for demand, *route in moves.tolist()
            if route[1] != EMPTY
        }

"""What an operator forbids a plan to do.

`inputs/constraints.py` reads these from a file, and `search/limits.py` holds routes to them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from enero.model.equipment import lacking_sids
from enero.model.topology import UNUSABLE_METRIC, Topology
from enero.model.tunnels import Pair, Tunnels


@dataclass(frozen=True, eq=False)
class Constraints:
    pinned: np.ndarray  # never_move, as [source, destination]: the demand keeps its route
    barred: np.ndarray  # never_via, as [node]: it may not be a midpoint
    max_stretch: float  # a tunnel's length over the IGP path's
    kept_metrics: np.ndarray  # keep_metric, as [link]
    metric_range: tuple[int, int]  # of a new metric
    max_delay: np.ndarray  # [source, destination], in ms, with max_added_delay folded in
    foreign: frozenset[Pair] = frozenset()  # its tunnel is someone else's, and stays as it is
    blocking: frozenset[Pair] = frozenset()  # such as one whose tunnel left no safe order
    without_sid: tuple[int, ...] = ()  # routers at which no tunnel can start, stop or end
    unresolved: np.ndarray | None = None  # [start, end]: no tunnel may have that segment

    @classmethod
    def none(cls, topology: Topology) -> "Constraints":
        nodes = topology.node_count
        pinned, barred = np.zeros((nodes, nodes), bool), np.zeros(nodes, bool)
        metrics = np.zeros(topology.link_count, bool), (1, UNUSABLE_METRIC)
        return cls(pinned, barred, np.inf, *metrics, np.full((nodes, nodes), np.inf))

    def with_routers(
        self, topology: Topology, unresolved: np.ndarray, splits: bool
    ) -> "Constraints":
        barred = self.barred.copy()
        barred[list(lacking := routers_without_sid(topology))] = True
        # The share of a split demand that follows the IGP needs the destination's SID.
        blocking = frozenset((a, b) for a, b in np.argwhere(unresolved & splits).tolist())
        rules = replace(self, barred=barred, without_sid=lacking, blocking=self.blocking | blocking)
        return replace(rules, unresolved=unresolved if unresolved.any() else None)

    @cached_property
    def held(self) -> np.ndarray:
        """[source, destination]: the plan gives this demand no other tunnel."""
        held = self.pinned.copy()
        for pair in self.foreign | self.blocking:
            held[pair] = True
        held[list(self.without_sid)] = held[:, list(self.without_sid)] = True
        return held

    def fixed(self, deployed: Tunnels) -> Tunnels:
        return {pair: via for pair, via in deployed.items() if self.held[pair]}


def routers_without_sid(topology: Topology) -> tuple[int, ...]:
    return tuple(np.flatnonzero(lacking_sids(topology.routers)).tolist())

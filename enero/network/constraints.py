"""What an operator forbids a plan to do."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from enero.network.paths import PathTable, Tunnels


@dataclass(frozen=True, eq=False)
class Constraints:
    pinned: np.ndarray  # [source, destination]: the demand stays on the route that it has now
    barred: np.ndarray  # [node]: never a midpoint
    max_stretch: float = math.inf  # a tunnel's length over the IGP path's

    @classmethod
    def none(cls, nodes: int) -> "Constraints":
        return cls(np.zeros((nodes, nodes), bool), np.zeros(nodes, bool))

    def longest(self, table: PathTable) -> np.ndarray:
        """[source, destination], and finite. The margin lets a path of exactly the limit pass."""
        lengths = np.where(table.distances > 0, table.distances, 1.0)
        return np.minimum(lengths * self.max_stretch * (1 + 1e-12), 1e300)

    def permitted(self, table: PathTable, tunnels: Tunnels) -> Tunnels:
        longest = self.longest(table)
        return {
            pair: via
            for pair, via in tunnels.items()
            if not self.barred[list(via)].any()
            and sum(table.distances[hop] for hop in pairwise((pair[0], *via, pair[1])))
            <= longest[pair]
            and table.spares_costed_out(pair, via)
        }

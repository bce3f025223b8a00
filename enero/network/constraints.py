"""What an operator forbids a plan to do.

`inputs/constraints.py` reads these from a file, and `search/limits.py` holds routes to them.
"""

from dataclasses import dataclass

import numpy as np

from enero.network.topology import Tunnels


@dataclass(frozen=True, eq=False)
class Constraints:
    pinned: np.ndarray  # [source, destination]: the demand stays on the route that it has now
    barred: np.ndarray  # [node]: never a midpoint
    max_stretch: float  # a tunnel's length over the IGP path's
    kept_metrics: np.ndarray  # [link]: its metric may not change
    metric_range: tuple[int, int]  # of a new metric

    def fixed(self, deployed: Tunnels) -> Tunnels:
        return {pair: via for pair, via in deployed.items() if self.pinned[pair]}

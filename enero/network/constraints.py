"""What an operator forbids a plan to do.

`inputs/constraints.py` reads these from a file, and `search/limits.py` holds routes to them.
"""

from dataclasses import dataclass

import numpy as np

from enero.network.tunnels import Tunnels


@dataclass(frozen=True, eq=False)
class Constraints:
    pinned: np.ndarray  # never_move, as [source, destination]: the demand keeps its route
    barred: np.ndarray  # never_via, as [node]: it may not be a midpoint
    max_stretch: float  # a tunnel's length over the IGP path's
    kept_metrics: np.ndarray  # keep_metric, as [link]
    metric_range: tuple[int, int]  # of a new metric
    max_delay: np.ndarray  # [source, destination], in ms, with max_added_delay folded in

    def fixed(self, deployed: Tunnels) -> Tunnels:
        return {pair: via for pair, via in deployed.items() if self.pinned[pair]}

"""Which routes a demand may take. The search asks `permitted` about each tunnel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enero.network.constraints import Constraints
from enero.network.paths import PathTable, Tunnels, adds_costed_out
from enero.search.segments import EMPTY, MAX_SEGMENTS, Route, Segments, end_of
from enero.support.compiled import inline_kernel


class Limits(NamedTuple):
    """An empty array limits nothing, and costs no time."""

    costed_out: np.ndarray  # [link]
    barred: np.ndarray  # [node]: it may not be a midpoint
    lengths: np.ndarray  # [segment]
    longest: np.ndarray  # [demand]: the greatest length of its route

    @classmethod
    def of(
        cls, table: PathTable, ends: tuple[np.ndarray, ...], constraints: Constraints | None
    ) -> "Limits":
        """`ends` are the demands' sources and destinations."""
        if constraints is None:
            return cls(table.costed_out, np.empty(0, bool), np.empty(0), np.empty(0))
        # The margin lets a route of exactly the limit pass.
        longest = table.distances[ends] * constraints.max_stretch * (1 + 1e-12)
        barred = constraints.barred
        return cls(table.costed_out, barred, table.distances.ravel(), np.minimum(longest, 1e300))

    def allow(self, segments: Segments, demand: int, stops: Sequence[int]) -> bool:
        """`permitted`, for a route given by its source, midpoints and destination."""
        igp, route = segments.route((stops[0], stops[-1]))[0], segments.route(stops)
        return not any(map(len, self)) or permitted(self, segments, demand, igp, route)


def forbidden_tunnels(
    table: PathTable, tunnels: Tunnels, constraints: Constraints | None = None
) -> Tunnels:
    ends = tuple(np.array(list(tunnels), np.int64).reshape(-1, 2).T)
    limits, segments = Limits.of(table, ends, constraints), Segments.of(table)
    return {
        pair: via
        for demand, (pair, via) in enumerate(tunnels.items())
        if not limits.allow(segments, demand, (pair[0], *via, pair[1]))
    }


@inline_kernel
def permitted(limits: Limits, segments: Segments, demand: int, igp: int, route: Route) -> bool:
    """`igp` is the demand's own segment, whose costed-out links it may keep using."""
    if len(limits.costed_out):
        for segment in route:
            if adds_costed_out(segments, limits.costed_out, igp, segment):
                return False
    for position in range(MAX_SEGMENTS - 1 if len(limits.barred) else 0):
        if route[position + 1] != EMPTY and limits.barred[end_of(segments, route[position])]:
            return False
    if not len(limits.longest):
        return True
    length = 0.0
    for segment in route:
        length += limits.lengths[segment]
    return length <= limits.longest[demand]

"""Segments, and routes made of them.

A segment's footprint is the share of its traffic that it puts on each link. The node segment from
node a to node b has the id a × nodes + b, and ids from nodes² on are free for other kinds.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
from numba import int64

from enero.network.paths import PathTable
from enero.support.compiled import inline_kernel

# A route is a sequence of segment ids, padded with `EMPTY`. The IGP's route is one segment.
Route = tuple[int, int, int]
MAX_SEGMENTS = 3
EMPTY = 0  # from node 0 to itself, so it crosses no link
NO_ROUTE = (EMPTY, EMPTY, EMPTY)

# A move gives a demand a route. Each row is the demand, and then the route's segments.
Moves = np.ndarray


class Segments(NamedTuple):
    """Segment s puts `shares[i]` on `links[i]`, for i from `first[s]` up to `last[s]`."""

    first: np.ndarray
    last: np.ndarray
    links: np.ndarray
    shares: np.ndarray
    node_count: int

    @classmethod
    def of(cls, table: PathTable) -> "Segments":
        footprints = table.first.ravel(), table.last.ravel(), table.links, table.shares
        return cls(*footprints, len(table.first))

    def route(self, stops: Sequence[int]) -> Route:
        """`stops` are the source, any midpoints, and the destination."""
        ids = tuple(start * self.node_count + end for start, end in pairwise(stops))
        return cast(Route, ids + NO_ROUTE[len(ids) :])

    def midpoints(self, route: Sequence[int]) -> tuple[int, ...]:
        return tuple(segment // self.node_count for segment in route[1:] if segment != EMPTY)


@inline_kernel
def between(segments: Segments, start: int, end: int) -> int:
    return int64(start * segments.node_count + end)


@inline_kernel
def end_of(segments: Segments, segment: int) -> int:
    return segment % segments.node_count


@inline_kernel
def footprint(segments: Segments, segment: int) -> range:
    """Positions in `links` and `shares`."""
    return range(segments.first[segment], segments.last[segment])


@inline_kernel
def has_path(segments: Segments, segment: int) -> bool:
    """False also for a segment from a node to itself."""
    return segments.first[segment] != segments.last[segment]


@inline_kernel
def is_tunnel(route: Route) -> bool:
    return route[1] != EMPTY


@inline_kernel
def route_in(rows: np.ndarray, row: int) -> Route:
    """The route in the last columns of a row."""
    at = rows.shape[1] - MAX_SEGMENTS
    return rows[row, at], rows[row, at + 1], rows[row, at + 2]


@inline_kernel
def set_move(moves: Moves, row: int, demand: int, route: Route) -> None:
    moves[row, 0] = demand
    moves[row, 1], moves[row, 2], moves[row, 3] = route

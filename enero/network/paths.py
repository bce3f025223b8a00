"""Both routing models as one sparse table: the share of each pair's traffic on each link."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from enero.network.compiled import kernel
from enero.network.errors import InputError
from enero.network.shortest import Adjacency, find_next_hops, shortest_tree
from enero.network.topology import Topology

Routing = Literal["ecmp", "single"]
ROUTINGS: tuple[Routing, ...] = get_args(Routing)

# Midpoints by (source, destination).
Tunnels = dict[tuple[int, int], tuple[int, ...]]

MOST_SHARES = 400_000_000  # 4.8 GB


class PathTable(NamedTuple):
    """Pair (s, d) puts `shares[i]` on `links[i]` for i from `first[s, d]` up to `last[s, d]`."""

    first: np.ndarray
    last: np.ndarray
    links: np.ndarray
    shares: np.ndarray
    distances: np.ndarray  # infinite where there is no path
    tails: np.ndarray
    heads: np.ndarray
    capacities: np.ndarray

    @classmethod
    def of(cls, topology: Topology, routing: str, down: Sequence[int] = ()) -> "PathTable":
        """`down` lists links that have failed."""
        try:
            rows = _build(
                Adjacency.of(topology), *link_lengths(topology, routing, down), MOST_SHARES
            )
        except MemoryError:
            raise InputError(
                f"The network is past the limit of {MOST_SHARES:,} links on all pairs' paths "
                "together. Merge the routers of each site, or plan one area at a time."
            ) from None
        return cls(*rows, topology.tails, topology.heads, topology.capacities)

    def loads(self, volumes: np.ndarray, tunnels: Tunnels | None = None) -> np.ndarray:
        """The traffic on each link, where each tunnel's demand travels segment by segment."""
        return _loads(self, by_segment(volumes, tunnels or {}))

    def peak_loads(self, series: np.ndarray, tunnels: Tunnels | None = None) -> np.ndarray:
        """Each link's highest load under any of the matrices."""
        return np.max([self.loads(volumes, tunnels) for volumes in series], axis=0)

    def mlu(self, volumes: np.ndarray, tunnels: Tunnels | None = None) -> float:
        return float((self.loads(volumes, tunnels) / self.capacities).max())


def link_lengths(topology: Topology, routing: str, down: Sequence[int]) -> tuple[np.ndarray, bool]:
    """What the IGP takes each link's length to be, and whether it splits over equal paths."""
    if routing not in ROUTINGS:
        raise InputError(f"There is no routing {routing!r}. Use {' or '.join(ROUTINGS)}.")
    split = routing == "ecmp"
    lengths = topology.weights.copy() if split else np.ones(topology.link_count)
    lengths[list(down)] = np.inf
    return lengths, split


def by_segment(volumes: np.ndarray, tunnels: Tunnels) -> np.ndarray:
    """`volumes[source, destination, ...]`, with each tunnel's demand moved onto its segments."""
    segments = volumes.copy()
    for pair in tunnels:
        segments[pair] = 0.0
    for (source, destination), via in tunnels.items():
        for segment in pairwise((source, *via, destination)):
            segments[segment] += volumes[source, destination]
    return segments


@kernel
def add_segment(table: PathTable, start: int, end: int, volume: float, loads: np.ndarray) -> None:
    for entry in range(table.first[start, end], table.last[start, end]):
        loads[table.links[entry]] += volume * table.shares[entry]


@kernel
def _loads(table: PathTable, volumes: np.ndarray) -> np.ndarray:
    loads = np.zeros(len(table.capacities))
    for destination in range(len(volumes)):
        for source in range(len(volumes)):
            if volumes[source, destination]:
                add_segment(table, source, destination, volumes[source, destination], loads)
    return loads


@kernel
def _build(
    graph: Adjacency, lengths: np.ndarray, split: bool, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A node's row is the mean of its next hops' rows, so nearer nodes are built first."""
    size, link_count = len(graph.enter_at) - 1, len(lengths)
    if 4 * size * size > most:
        raise MemoryError
    first, last = np.zeros((size, size), np.uint32), np.zeros((size, size), np.uint32)
    all_distances = np.empty((size, size))
    links = np.empty(4 * size * size + link_count, np.uint32)
    shares = np.empty(len(links))
    slot_of = np.full(link_count, -1, np.int64)
    next_hops = np.empty(link_count, np.int64)
    used = 0
    for destination in range(size):
        distances, order, tree = shortest_tree(graph, lengths, destination)
        for node in range(size):
            all_distances[node, destination] = distances[node]
        # The destinations so far foretell the rest, so a hopeless case ends early.
        if used > most or (used > most // 16 and used / destination * size > 1.5 * most):
            raise MemoryError
        for node in order[1:]:
            if used + link_count > len(links):
                # Pages that are never written take no memory, so a generous guess is free.
                room = max(min(2 * used // (destination + 1) * size, most), used) + used // 4
                links, shares = _grown(links, room + link_count), _grown(shares, room + link_count)
            count = find_next_hops(graph, lengths, split, distances, tree, node, next_hops)
            start = used
            for link in next_hops[:count]:
                links[used], shares[used] = link, 1.0 / count
                used += 1
                head = graph.heads[link]
                for entry in range(first[head, destination], last[head, destination]):
                    onward = links[entry]
                    if slot_of[onward] < start:
                        slot_of[onward], links[used], shares[used] = used, onward, 0.0
                        used += 1
                    shares[slot_of[onward]] += shares[entry] / count
            first[node, destination], last[node, destination] = start, used
    return first, last, links[:used], shares[:used], all_distances


@kernel
def _grown(array: np.ndarray, length: int) -> np.ndarray:
    grown = np.empty(length, array.dtype)
    for index in range(len(array)):
        grown[index] = array[index]
    return grown

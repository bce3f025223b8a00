"""Both routing models as one sparse table: the share of each pair's traffic on each link."""

from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from enero.network.shortest_paths import Adjacency, find_next_hops, shortest_tree
from enero.network.topology import Topology, Tunnels
from enero.support.compiled import inline_kernel, kernel
from enero.support.errors import InputError

Routing = Literal["ecmp", "single"]
ROUTINGS: tuple[Routing, ...] = get_args(Routing)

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
    costed_out: np.ndarray  # [link]; empty where none is

    @classmethod
    def of(cls, topology: Topology, routing: str) -> "PathTable":
        try:
            rows = _build(Adjacency.of(topology), *link_lengths(topology, routing), MOST_SHARES)
        except MemoryError:
            raise InputError(
                f"The network is past the limit of {MOST_SHARES:,} links on all pairs' paths "
                "together. Merge the routers of each site, or plan one area at a time."
            ) from None
        costed_out = topology.costed_out[: None if topology.costed_out.any() else 0]
        return cls(*rows, topology.tails, topology.heads, topology.capacities, costed_out)

    def loads(self, volumes: np.ndarray, tunnels: Tunnels | None = None) -> np.ndarray:
        """The traffic on each link, where each tunnel's demand travels segment by segment."""
        return self.series_loads(volumes[None], tunnels)[:, 0]

    def series_loads(self, series: np.ndarray, tunnels: Tunnels | None = None) -> np.ndarray:
        """[link, matrix] from [matrix, source, destination]."""
        return _loads(self, by_segment(np.moveaxis(series, 0, -1), tunnels or {}))

    def peak_loads(self, series: np.ndarray, tunnels: Tunnels | None = None) -> np.ndarray:
        """Each link's highest load under any of the matrices."""
        return self.series_loads(series, tunnels).max(axis=1)

    def mlu(self, volumes: np.ndarray, tunnels: Tunnels | None = None) -> float:
        return float((self.loads(volumes, tunnels) / self.capacities).max())


def link_lengths(topology: Topology, routing: str) -> tuple[np.ndarray, bool]:
    """What the IGP takes each link's length to be, and whether it splits over equal paths."""
    if routing not in ROUTINGS:
        raise InputError(f"There is no routing {routing!r}. Use {' or '.join(ROUTINGS)}.")
    split = routing == "ecmp"
    return topology.weights if split else np.ones(topology.link_count), split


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


@inline_kernel
def adds_costed_out(paths: Any, costed_out: np.ndarray, own: Any, segment: Any) -> bool:
    """Whether a segment crosses a costed-out link that the demand's own IGP path does not.

    `paths` has `first`, `last` and `links`, and the two segments are indices into its `first`.
    """
    if len(costed_out):
        for link in paths.links[paths.first[segment] : paths.last[segment]]:
            if costed_out[link] and link not in paths.links[paths.first[own] : paths.last[own]]:
                return True
    return False


@kernel
def _loads(table: PathTable, volumes: np.ndarray) -> np.ndarray:
    loads = np.zeros((len(table.capacities), volumes.shape[2]))
    for destination in range(len(volumes)):
        for source in range(len(volumes)):
            sent = volumes[source, destination]
            if sent.any():
                for entry in range(
                    table.first[source, destination], table.last[source, destination]
                ):
                    for matrix in range(len(sent)):
                        loads[table.links[entry], matrix] += sent[matrix] * table.shares[entry]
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

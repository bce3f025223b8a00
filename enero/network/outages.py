"""Single failures, and the link loads once the IGP has converged round one."""

from collections import defaultdict
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from enero.network.compiled import kernel
from enero.network.paths import Tunnels, by_segment, link_lengths
from enero.network.shortest import Adjacency, find_next_hops, shortest_tree
from enero.network.topology import Topology


class Outage(NamedTuple):
    nodes: tuple[int, ...]  # a link's two ends, or the node that fails
    links: tuple[int, ...]  # all that go down


INTACT = Outage((), ())


def link_outages(topology: Topology) -> list[Outage]:
    """A link fails in both directions. Parallel links fail apart, each with its nearest like."""
    between = defaultdict(list)
    for link in np.lexsort((topology.weights, topology.capacities)).tolist():
        between[int(topology.tails[link]), int(topology.heads[link])].append(link)
    circuits = {
        tuple(sorted(link for link in both if link is not None))
        for (tail, head), links in between.items()
        for both in zip_longest(links, between.get((head, tail), ()))
    }
    return [
        Outage((int(topology.tails[links[0]]), int(topology.heads[links[0]])), links)
        for links in sorted(circuits)
    ]


def node_outages(topology: Topology) -> list[Outage]:
    ends = np.stack([topology.tails, topology.heads])
    return [
        Outage((node,), tuple(np.flatnonzero((ends == node).any(axis=0)).tolist()))
        for node in range(topology.node_count)
    ]


class Converged(NamedTuple):
    """The IGP's routing during an outage. Unlike a path table, it is quick to make and to drop."""

    graph: Adjacency
    lengths: np.ndarray
    split: bool
    distances: np.ndarray  # [destination, node]
    orders: np.ndarray  # [destination, rank]: nearest first, then -1
    trees: np.ndarray

    @classmethod
    def of(cls, topology: Topology, routing: str, outage: Outage) -> "Converged":
        graph, (lengths, split) = (
            Adjacency.of(topology),
            link_lengths(topology, routing, outage.links),
        )
        return cls(graph, lengths, split, *_trees(graph, lengths))

    @property
    def cut_off(self) -> np.ndarray:
        """[source, destination]"""
        return np.isinf(self.distances.T)

    def loads(self, segments: np.ndarray) -> np.ndarray:
        """[link, matrix] from [source, destination, matrix]. What has no path is lost."""
        return _spread(self, segments)


class Tunnelled:
    """Traffic in tunnels. Where a segment has no path, its demand falls back on the IGP's."""

    def __init__(self, volumes: np.ndarray, tunnels: Tunnels) -> None:
        """`volumes` is [source, destination, matrix]."""
        self._volumes, self._tunnels = volumes, tunnels
        self._intact = by_segment(volumes, tunnels)
        hops = [
            (*hop, *pair)
            for pair, via in tunnels.items()
            for hop in pairwise((pair[0], *via, pair[1]))
        ]
        self._hops = np.array(hops, np.int64).reshape(-1, 4)

    def segments(self, igp: Converged) -> tuple[np.ndarray, int]:
        """The volumes by segment, and how many tunnels are broken."""
        lost = self._hops[np.isinf(igp.distances[self._hops[:, 1], self._hops[:, 0]])]
        broken = dict.fromkeys(map(tuple, lost[:, 2:].tolist()))
        segments = self._intact.copy() if broken else self._intact
        for source, destination in broken:
            volume = self._volumes[source, destination]
            for hop in pairwise((source, *self._tunnels[source, destination], destination)):
                segments[hop] -= volume
            segments[source, destination] += volume
        return segments, len(broken)


@kernel
def _trees(graph: Adjacency, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = len(graph.enter_at) - 1
    all_distances, orders = np.empty((size, size)), np.full((size, size), -1, np.int64)
    trees = np.empty((size, size), np.int64)
    for destination in range(size):
        distances, order, tree = shortest_tree(graph, lengths, destination)
        for node in range(size):
            all_distances[destination, node], trees[destination, node] = distances[node], tree[node]
        for rank in range(len(order)):
            orders[destination, rank] = order[rank]
    return all_distances, orders, trees


@kernel
def _spread(igp: Converged, segments: np.ndarray) -> np.ndarray:
    """Traffic flows from the farthest node inwards, and splits evenly at each."""
    size, matrices = len(segments), segments.shape[2]
    loads, hops = np.zeros((len(igp.lengths), matrices)), np.empty(len(igp.lengths), np.int64)
    for destination in range(size):
        passing = np.zeros((size, matrices))
        distances, tree = igp.distances[destination], igp.trees[destination]
        for rank in range(size - 1, 0, -1):
            node = igp.orders[destination, rank]
            if node < 0:
                continue
            count = find_next_hops(igp.graph, igp.lengths, igp.split, distances, tree, node, hops)
            for hop in range(count):
                link = hops[hop]
                for matrix in range(matrices):
                    flow = (passing[node, matrix] + segments[node, destination, matrix]) / count
                    loads[link, matrix] += flow
                    passing[igp.graph.heads[link], matrix] += flow
    return loads

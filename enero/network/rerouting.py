"""IGP routing towards every destination, and how it changes when links go down.

An outage touches few nodes of each destination's tree, so only those are routed again, and only
the traffic that they carry is moved.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enero.network.paths import link_lengths
from enero.network.shortest_paths import (
    Adjacency,
    find_next_hops,
    heap_pop,
    heap_push,
    is_shortest,
    shortest_tree,
)
from enero.network.topology import Topology
from enero.support.compiled import inline_kernel, kernel


class ShortestPaths(NamedTuple):
    """Unlike a path table, it is small and quick to make."""

    graph: Adjacency
    lengths: np.ndarray  # infinite for a link that is down
    split: bool
    distances: np.ndarray  # [destination, node]
    trees: np.ndarray  # [destination, node]: a next link

    @classmethod
    def of(cls, topology: Topology, routing: str) -> "ShortestPaths":
        graph, (lengths, split) = Adjacency.of(topology), link_lengths(topology, routing)
        return cls(graph, lengths, split, *_trees(graph, lengths))

    def flows(self, volumes: np.ndarray) -> "Flows":
        """`volumes` is [source, destination, matrix]. What has no path loads no link."""
        through = np.moveaxis(volumes, 1, 0).copy()
        return Flows(_spread(self, through), through)


class Flows(NamedTuple):
    loads: np.ndarray  # [link, matrix]
    through: np.ndarray  # [destination, node, matrix]: all that the node sends on


class Rerouting:
    """The IGP's routing during one outage after another."""

    def __init__(self, intact: ShortestPaths) -> None:
        self.intact = intact
        self.now = intact._replace(
            **{name: getattr(intact, name).copy() for name in ("lengths", "distances", "trees")}
        )
        size = len(intact.distances)
        # For each destination, the first `counts` of `changed` may have other next hops now.
        self._changed, self._counts = np.empty((size, size), np.int32), np.zeros(size, np.int64)
        self.is_partitioned = False  # whether some pair has lost its path

    def fail(self, links: Sequence[int]) -> None:
        """Take these links down, and bring all others back."""
        down = np.array(links, np.int64)
        self.is_partitioned = _reconverge(self.intact, self.now, down, self._changed, self._counts)

    def loads(self, flows: Flows, pairs: np.ndarray, volumes: np.ndarray) -> np.ndarray:
        """[link, matrix], of the intact network's flows and further [pair, matrix] volumes."""
        order = np.argsort(pairs[:, 1], kind="stable")
        extra = pairs[order], volumes[order]
        return _moved(self.intact, self.now, self._changed, self._counts, flows, *extra)

    def pairs_over(self, link: int) -> tuple[np.ndarray, np.ndarray]:
        """The pairs whose path crosses the link, as source × nodes + destination; their shares."""
        return _pairs_over(self.now, link)


@inline_kernel
def _next_hops(paths: ShortestPaths, destination: int, node: int, found: np.ndarray) -> int:
    distances, tree = paths.distances[destination], paths.trees[destination]
    if distances[node] == np.inf:
        return 0
    return find_next_hops(paths.graph, paths.lengths, paths.split, distances, tree, node, found)


@kernel
def _trees(graph: Adjacency, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = len(graph.enter_at) - 1
    all_distances, trees = np.empty((size, size)), np.empty((size, size), np.int32)
    for destination in range(size):
        distances, _, tree = shortest_tree(graph, lengths, destination)
        for node in range(size):
            all_distances[destination, node], trees[destination, node] = distances[node], tree[node]
    return all_distances, trees


@kernel
def _spread(paths: ShortestPaths, through: np.ndarray) -> np.ndarray:
    """A node sends its traffic on, split evenly, once all that it receives has arrived."""
    graph, size = paths.graph, len(through)
    loads = np.zeros((len(graph.tails), through.shape[2]))
    hops, counts = np.empty(len(graph.tails), np.int64), np.empty(size, np.int64)
    senders, ready = np.zeros(size, np.int64), np.empty(size + 1, np.int64)
    for destination in range(size):
        for node in range(size):
            own = hops[graph.leave_at[node] :]
            counts[node] = _next_hops(paths, destination, node, own)
            for link in own[: counts[node]]:
                senders[graph.heads[link]] += 1
        waiting = 0
        for node in range(size):
            ready[waiting] = node
            waiting += senders[node] == 0
        while waiting:
            waiting -= 1
            node = ready[waiting]
            for link in hops[graph.leave_at[node] : graph.leave_at[node] + counts[node]]:
                head = graph.heads[link]
                for matrix in range(through.shape[2]):
                    flow = through[destination, node, matrix] / counts[node]
                    loads[link, matrix] += flow
                    through[destination, head, matrix] += flow
                senders[head] -= 1
                ready[waiting] = head
                waiting += senders[head] == 0
    return loads


@kernel
def _reconverge(
    intact: ShortestPaths,
    now: ShortestPaths,
    down: np.ndarray,
    changed: np.ndarray,
    counts: np.ndarray,
) -> bool:
    graph, partitioned = intact.graph, False
    for link in range(len(now.lengths)):
        now.lengths[link] = intact.lengths[link]
    for link in down:
        now.lengths[link] = np.inf
    room = len(graph.tails) + len(down) + len(counts)
    keys, pending, listed = np.empty(room), np.empty(room, np.int64), np.full(len(counts), -1)
    for destination in range(len(counts)):
        distances, tree = now.distances[destination], now.trees[destination]
        old = intact.lengths, intact.distances[destination], intact.trees[destination]
        for node in changed[destination, : counts[destination]]:
            distances[node], tree[node] = old[1][node], old[2][node]
        # A node that loses its last shortest path takes the links into it out of use as well.
        count, waiting = 0, len(down)
        for position in range(waiting):
            pending[position] = down[position]
        while waiting:
            waiting -= 1
            node = graph.tails[pending[waiting]]
            if distances[node] == np.inf or not is_shortest(graph, *old, pending[waiting]):
                continue
            if listed[node] != destination:
                listed[node], changed[destination, count] = destination, node
                count += 1
            tree[node] = -1
            for link in graph.leaving[graph.leave_at[node] : graph.leave_at[node + 1]]:
                usable = now.lengths[link] + distances[graph.heads[link]] < np.inf
                if usable and is_shortest(graph, *old, link):
                    tree[node] = link
            if tree[node] < 0:
                distances[node] = np.inf
                for link in graph.entering[graph.enter_at[node] : graph.enter_at[node + 1]]:
                    pending[waiting] = link
                    waiting += 1
        counts[destination] = count
        _settle(graph, now.lengths, distances, tree, changed[destination, :count], keys, pending)
        for node in changed[destination, :count]:
            partitioned |= distances[node] == np.inf
    return partitioned


@inline_kernel
def _settle(
    graph: Adjacency,
    lengths: np.ndarray,
    distances: np.ndarray,
    tree: np.ndarray,
    changed: np.ndarray,
    keys: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Dijkstra's algorithm for the nodes that have lost their path, from those that have not."""
    queued = 0
    for node in changed:
        if distances[node] == np.inf:
            for link in graph.leaving[graph.leave_at[node] : graph.leave_at[node + 1]]:
                through = distances[graph.heads[link]] + lengths[link]
                if through < distances[node]:
                    distances[node], tree[node] = through, link
            if distances[node] < np.inf:
                queued = heap_push(keys, nodes, queued, distances[node], node)
    while queued:
        distance, head = keys[0], nodes[0]
        queued = heap_pop(keys, nodes, queued)
        if distance > distances[head]:
            continue
        for link in graph.entering[graph.enter_at[head] : graph.enter_at[head + 1]]:
            tail, through = graph.tails[link], distance + lengths[link]
            # The margin leaves alone the nodes whose paths survived, whatever the rounding.
            if through < distances[tail] * (1 - 1e-14):
                distances[tail], tree[tail] = through, link
                queued = heap_push(keys, nodes, queued, through, tail)


@kernel
def _moved(
    intact: ShortestPaths,
    now: ShortestPaths,
    changed: np.ndarray,
    counts: np.ndarray,
    flows: Flows,
    pairs: np.ndarray,
    volumes: np.ndarray,
) -> np.ndarray:
    """Take the changed nodes' traffic off their old next hops, and pass the differences on."""
    graph, size, loads = now.graph, len(counts), flows.loads.copy()
    surplus, hops = np.zeros((size, loads.shape[1])), np.empty(len(loads), np.int64)
    heap = np.empty(size), np.empty(size, np.int64), np.zeros(size, np.bool_)
    row = 0
    for destination in range(size):
        distances, queued = now.distances[destination], 0
        while row < len(pairs) and pairs[row, 1] == destination:
            queued = _receive(heap, queued, distances, surplus, pairs[row, 0], volumes[row], 1.0)
            row += 1
        for node in changed[destination, : counts[destination]]:
            sent = flows.through[destination, node]
            queued = _receive(heap, queued, distances, surplus, node, sent, 1.0)
            count = _next_hops(intact, destination, node, hops)
            for link in hops[:count]:
                _add(loads[link], sent, -1 / count)
                head = graph.heads[link]
                queued = _receive(heap, queued, distances, surplus, head, sent, -1 / count)
        while queued:
            node = heap[1][0]
            queued, heap[2][node] = heap_pop(heap[0], heap[1], queued), False
            count = _next_hops(now, destination, node, hops)
            for link in hops[:count]:
                _add(loads[link], surplus[node], 1 / count)
                head = graph.heads[link]
                queued = _receive(heap, queued, distances, surplus, head, surplus[node], 1 / count)
            for matrix in range(loads.shape[1]):
                surplus[node, matrix] = 0.0
    for link in range(len(loads)):
        for matrix in range(loads.shape[1]):
            # Where all traffic has left a link, rounding leaves a trace.
            if loads[link, matrix] < 1e-12 * flows.loads[link, matrix]:
                loads[link, matrix] = 0.0
    return loads


@inline_kernel
def _receive(
    heap: tuple[np.ndarray, np.ndarray, np.ndarray],
    queued: int,
    distances: np.ndarray,
    surplus: np.ndarray,
    node: int,
    volumes: np.ndarray,
    share: float,
) -> int:
    """Add to a node's surplus, and queue the node, the farthest first. Returns the heap's size."""
    keys, nodes, is_queued = heap
    _add(surplus[node], volumes, share)
    if is_queued[node]:
        return queued
    is_queued[node] = True
    return heap_push(keys, nodes, queued, -distances[node], node)


@inline_kernel
def _add(totals: np.ndarray, volumes: np.ndarray, share: float) -> None:
    for matrix in range(len(totals)):
        totals[matrix] += share * volumes[matrix]


@kernel
def _pairs_over(paths: ShortestPaths, crossed: int) -> tuple[np.ndarray, np.ndarray]:
    """A node's share is the mean of its next hops', so it is found from the link backwards."""
    graph, size, found = paths.graph, len(paths.distances), 0
    pairs, shares = np.empty(size * size, np.int64), np.empty(size * size)
    keys = np.empty(size)
    nodes = np.empty(size, np.int64)
    hops = np.empty(len(graph.tails), np.int64)
    share, seen = np.empty(size), np.full(size, -1)
    only = np.full(1, crossed, graph.entering.dtype)
    for destination in range(size):
        distances, tree = paths.distances[destination], paths.trees[destination]
        links, ahead, queued = only, 1.0, 0
        while True:
            for link in links:
                node = graph.tails[link]
                if not is_shortest(graph, paths.lengths, distances, tree, link):
                    continue
                count = _next_hops(paths, destination, node, hops)
                if count and (paths.split or hops[0] == link):
                    if seen[node] != destination:
                        seen[node], share[node] = destination, 0.0
                        queued = heap_push(keys, nodes, queued, distances[node], node)
                    share[node] += ahead / count
            if not queued:
                break
            node = nodes[0]
            queued, ahead = heap_pop(keys, nodes, queued), share[node]
            pairs[found], shares[found] = node * size + destination, ahead
            found += 1
            links = graph.entering[graph.enter_at[node] : graph.enter_at[node + 1]]
    return pairs[:found].copy(), shares[:found].copy()

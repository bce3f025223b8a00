"""Dijkstra's algorithm towards one destination."""

from typing import NamedTuple

import numpy as np

from enero.network.compiled import kernel
from enero.network.topology import Topology

# Sums of decimal weights differ in their last bits: 0.1 + 0.2 must tie with 0.3.
_TIE = 1e-13


class Adjacency(NamedTuple):
    """The links into node v are `entering[enter_at[v]:enter_at[v + 1]]`; `leaving` likewise."""

    tails: np.ndarray
    heads: np.ndarray
    entering: np.ndarray
    enter_at: np.ndarray
    leaving: np.ndarray
    leave_at: np.ndarray

    @classmethod
    def of(cls, topology: Topology) -> "Adjacency":
        tails, heads = topology.tails, topology.heads
        nodes = np.arange(topology.node_count + 1)
        entering, leaving = np.lexsort((tails, heads)), np.lexsort((heads, tails))
        enter_at = np.searchsorted(heads[entering], nodes)
        return cls(
            tails, heads, entering, enter_at, leaving, np.searchsorted(tails[leaving], nodes)
        )


@kernel
def shortest_tree(
    graph: Adjacency, lengths: np.ndarray, destination: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's distance, the nodes that have a path (nearest first), and their next links."""
    size = len(graph.enter_at) - 1
    distances = np.full(size, np.inf)
    next_link = np.full(size, -1, np.int64)
    order = np.empty(size, np.int64)
    keys = np.empty(len(lengths) + 1)
    nodes = np.empty(len(lengths) + 1, np.int64)
    distances[destination] = keys[0] = 0.0
    nodes[0] = destination
    queued, settled = 1, 0
    while queued:
        distance, node = keys[0], nodes[0]
        queued -= 1
        _sift_down(keys, nodes, queued)
        if distance > distances[node]:
            continue
        order[settled] = node
        settled += 1
        for position in range(graph.enter_at[node], graph.enter_at[node + 1]):
            link = graph.entering[position]
            tail, through = graph.tails[link], distance + lengths[link]
            if through < distances[tail]:
                distances[tail] = through
                next_link[tail] = link
                slot = queued
                while slot and keys[(slot - 1) // 2] > through:
                    keys[slot], nodes[slot] = keys[(slot - 1) // 2], nodes[(slot - 1) // 2]
                    slot = (slot - 1) // 2
                keys[slot], nodes[slot] = through, tail
                queued += 1
    return distances, order[:settled], next_link


@kernel
def find_next_hops(
    graph: Adjacency,
    lengths: np.ndarray,
    split: bool,
    distances: np.ndarray,
    tree: np.ndarray,
    node: int,
    found: np.ndarray,
) -> int:
    """Put the node's links towards the tree's root in `found`, and count them."""
    count = 0
    for position in range(graph.leave_at[node], graph.leave_at[node + 1]):
        link = graph.leaving[position]
        ahead = distances[graph.heads[link]]
        ties = ahead < distances[node] and ahead + lengths[link] <= distances[node] * (1 + _TIE)
        if (ties or link == tree[node]) and (split or not count):
            found[count] = link
            count += 1
    return count


@kernel
def _sift_down(keys: np.ndarray, nodes: np.ndarray, last: int) -> None:
    """Refill the top of a binary heap with its entry at `last`."""
    slot = 0
    while 2 * slot + 1 < last:
        child = 2 * slot + 1
        if child + 1 < last and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= keys[last]:
            break
        keys[slot], nodes[slot] = keys[child], nodes[child]
        slot = child
    keys[slot], nodes[slot] = keys[last], nodes[last]

"""Single failures of a link or a node."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from enero.network.topology import Topology


class Outage(NamedTuple):
    nodes: tuple[int, ...]  # a link's two ends, or the node that fails
    links: tuple[int, ...]  # all that go down


def link_outages(topology: Topology) -> list[Outage]:
    """A link fails in both directions. Parallel links pair up by capacity and weight."""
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


def outage_name(topology: Topology, outage: Outage, numbers: Sequence[int]) -> str:
    """Parallel links are told apart by their `numbers`."""
    nodes, links = outage
    name = " - ".join(topology.labels[node] for node in nodes)
    alike = (topology.tails == nodes[0]) & (topology.heads == nodes[-1])
    return f"{name} (link {numbers[links[0]]})" if alike.sum() > 1 else name

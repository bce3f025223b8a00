"""Single failures, and the link loads once the IGP has converged round one."""

from collections import defaultdict
from itertools import dropwhile, pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from enero.network.paths import Tunnels, by_segment
from enero.network.rerouting import Rerouting, ShortestPaths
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


class Impact(NamedTuple):
    """What an outage does to a plan's traffic."""

    loads: np.ndarray  # [link, matrix]
    broken: int  # tunnels with a segment that has no path
    dropping: list[tuple[int, int]]  # those among them that lose traffic which the IGP could carry


class PlannedTraffic:
    """Traffic in a plan's tunnels, as the exported configuration forwards it.

    A head-end checks only its first segment, and falls back on the IGP where that has no path.
    Where a later segment has none, the traffic travels up to that segment and is lost there.
    """

    def __init__(self, intact: ShortestPaths, volumes: np.ndarray, tunnels: Tunnels) -> None:
        """`volumes` is [source, destination, matrix]."""
        self._volumes, self._tunnels = volumes, tunnels
        self._flows = intact.flows(by_segment(volumes, tunnels))
        hops = [
            (*hop, *pair)
            for pair, via in tunnels.items()
            for hop in pairwise((pair[0], *via, pair[1]))
        ]
        self._hops = np.array(hops, np.int64).reshape(-1, 4)

    def during(self, igp: Rerouting) -> Impact:
        distances = igp.now.distances.T
        hops = self._hops[: None if igp.is_partitioned else 0]
        lost = hops[np.isinf(distances[hops[:, 0], hops[:, 1]])]
        broken = dict.fromkeys(map(tuple, lost[:, 2:].tolist()))
        pairs: list[tuple[int, ...]] = []
        volumes, dropping = [], []
        for pair in broken:
            unused = list(pairwise((pair[0], *self._tunnels[pair], pair[1])))
            # With no path to the destination, BGP withdraws its routes, and nothing is sent.
            if np.isinf(distances[pair]) or np.isinf(distances[unused[0]]):
                pairs.append(pair)
                volumes.append(self._volumes[pair])
            else:
                unused = list(dropwhile(lambda hop: np.isfinite(distances[hop]), unused))
                dropping += [pair] if self._volumes[pair].any() else []
            pairs += unused
            volumes += [-self._volumes[pair]] * len(unused)
        extra = np.array(volumes).reshape(-1, self._volumes.shape[2])
        loads = igp.loads(self._flows, np.array(pairs, np.int64).reshape(-1, 2), extra)
        return Impact(loads, len(broken), dropping)

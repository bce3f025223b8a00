"""Routing round a failure by NetworkX and plain recursion, sharing no code with enero."""

from itertools import pairwise, product

import networkx as nx
import numpy as np


def route(topology, volumes, tunnels, down=()):
    """The MLU, the demands that have no path, and those that a tunnel drops."""
    loads, cut_off, lost = link_loads(topology, volumes, tunnels, down)
    return (loads / topology.capacities).max(), cut_off, lost


def link_loads(topology, volumes, tunnels, down=()):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(topology.node_count))
    for link in set(range(topology.link_count)) - set(down):
        graph.add_edge(topology.tails[link], topology.heads[link], link, w=topology.weights[link])
    far = dict(nx.all_pairs_dijkstra_path_length(graph, weight="w"))
    loads, cut_off, lost = np.zeros(topology.link_count), set(), set()

    def send(node, end, volume):
        hops = [
            (link, head)
            for _, head, link, weight in graph.out_edges(node, keys=True, data="w")
            if weight + far[head].get(end, np.inf) == far[node][end]
        ]
        for link, head in hops:
            loads[link] += volume / len(hops)
            send(head, end, volume / len(hops))

    for source, end in np.argwhere(volumes).tolist():
        stops = source, *tunnels.get((source, end), ()), end
        if end not in far[source]:
            cut_off.add((source, end))
            continue
        for a, b in pairwise(stops if stops[1] in far[source] else (source, end)):
            if b not in far[a]:
                lost.add((source, end))
                break
            send(a, b, volumes[source, end])
    return loads, cut_off, lost


def every_plan(topology, pairs):
    """Of at most one midpoint a tunnel."""
    options = [[(), *((m,) for m in range(topology.node_count) if m not in p)] for p in pairs]
    for vias in product(*options):
        yield {pair: via for pair, via in zip(pairs, vias, strict=True) if via}

"""Routing round a failure by NetworkX and plain recursion, sharing no code with enero."""

from itertools import product

import networkx as nx
import numpy as np


def route(topology, volumes, tunnels, down=()):
    """The MLU, the demands that have no path, and those that a tunnel drops."""
    loads, cut_off, lost = link_loads(topology, volumes, tunnels, down)
    return (loads / topology.capacities).max(), cut_off, lost


def shortest_paths(topology, down):
    """The distances, and a call that gives a node's (link, neighbour) towards an end."""
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(topology.node_count))
    for link in set(range(topology.link_count)) - set(down):
        graph.add_edge(topology.tails[link], topology.heads[link], link, w=topology.weights[link])
    far = dict(nx.all_pairs_dijkstra_path_length(graph, weight="w"))

    def next_hops(node, end):
        return [
            (link, head)
            for _, head, link, weight in graph.out_edges(node, keys=True, data="w")
            if weight + far[head].get(end, np.inf) == far[node][end]
        ]

    return far, next_hops


def link_loads(topology, volumes, tunnels, down=(), sbfd=False):
    far, next_hops = shortest_paths(topology, down)
    loads, cut_off, lost = np.zeros(topology.link_count), set(), set()

    def send(node, end, volume):
        for link, head in (hops := next_hops(node, end)):
            loads[link] += volume / len(hops)
            send(head, end, volume / len(hops))

    def works(a, b, link):
        return b in far[a] if link is None else link not in down

    for source, end in np.argwhere(volumes).tolist():
        if end not in far[source]:
            cut_off.add((source, end))
            continue
        route = tunnels.get((source, end), ())
        is_split = route and type(route[0]) is tuple
        paths = [
            (segments(source, via, end), x) for via, x in (route if is_split else [(route, 1)])
        ]
        valid = [x for x in paths if all(works(*hop) for hop in x[0][: None if sbfd else 1])]
        valid = valid or [([(source, end, None)], 1)]
        for hops, share in valid:
            volume = volumes[source, end] * share / sum(share for _, share in valid)
            for a, b, link in hops:
                if not works(a, b, link):
                    lost.add((source, end))
                    break
                if link is None:
                    send(a, b, volume)
                else:
                    loads[link] += volume
    return loads, cut_off, lost


def repair_loads(topology, volumes, tunnels, down):
    """Traffic follows the old paths until it meets the failure, and from there the new ones."""
    (_, old), (far, new) = shortest_paths(topology, ()), shortest_paths(topology, down)
    loads = np.zeros(topology.link_count)

    def cross(link, end, volume, next_hops):
        if link not in down:
            loads[link] += volume
            return send(topology.heads[link], end, volume, next_hops)
        return end in far[topology.tails[link]] and send(topology.tails[link], end, volume, new)

    def send(node, end, volume, next_hops):
        hops = next_hops(node, end)
        return all(cross(link, end, volume / len(hops), next_hops) for link, _ in hops)

    for source, end in np.argwhere(volumes).tolist():
        for a, b, link in segments(source, tunnels.get((source, end), ()), end):
            volume = volumes[source, end]
            if not (send(a, b, volume, old) if link is None else cross(link, b, volume, old)):
                return None
    return loads


def segments(here, via, end):
    """An adjacency segment in `via` is its start, its end and its link."""
    hops = []
    for stop in (*via, end):
        start, after, link = stop if isinstance(stop, tuple) else (stop, stop, None)
        hops += [(here, start, None)] * (here != start) + [(start, after, link)] * (
            link is not None
        )
        here = after
    return hops


def routes(topology, tunnels):
    """From the rows of a plan's JSON."""

    def stop(x):
        if isinstance(x, str):
            return topology.node(x)
        return int(topology.tails[x["link"]]), int(topology.heads[x["link"]]), x["link"]

    found = {}
    for each in tunnels:
        pair = topology.node(each["source"]), topology.node(each["destination"])
        found[pair] = (*found.get(pair, ()), (tuple(map(stop, each["via"])), each.get("share", 1)))
    return found


def every_plan(topology, pairs):
    """Of at most one midpoint a tunnel."""
    options = [[(), *((m,) for m in range(topology.node_count) if m not in p)] for p in pairs]
    for vias in product(*options):
        yield {pair: via for pair, via in zip(pairs, vias, strict=True) if via}

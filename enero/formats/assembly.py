"""From any format's records to a topology, with a note for each assumption."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from enero.formats import limits
from enero.formats.capacities import capacities_of
from enero.formats.reading import Reading
from enero.formats.records import Network, Node
from enero.formats.text import blaming, natural_key
from enero.formats.weights import weights_of
from enero.network.errors import InputError, suggestion
from enero.network.topology import Link, Topology


def build_topology(network: Network, reading: Reading) -> Topology:
    limits.NODES.check(len(network.nodes), network.place)
    limits.LINKS.check(len(network.edges), network.place)
    nodes, notes = network.nodes, list(network.notes)
    if not network.from_python and all(node.id.isdecimal() for node in nodes):
        nodes = sorted(nodes, key=lambda node: natural_key(node.id))
    position = _positions(nodes, network)
    # Before capacities are read, so that a loopback needs none.
    edges = [edge for edge in network.edges if edge.source != edge.target]
    if loops := len(network.edges) - len(edges):
        notes.append(f"Links from a node to itself were dropped: {loops}.")
    if not edges:
        raise InputError(f"{network.place}: The network has no links. Give it at least one.")
    network = replace(network, edges=edges)
    capacities, unit = capacities_of(network, reading, notes)
    weights = weights_of(network, capacities, reading, notes)
    links = _links(network, position, capacities, weights, _both_ways(network, reading, notes))
    pairs = {link[:2] for link in links}
    if one_way := sum(pair[::-1] not in pairs for pair in pairs):
        notes.append(f"Each link is one direction. Links with no way back: {one_way}.")
    if 0 < (unnamed := sum(not node.label for node in nodes)) < len(nodes):
        notes.append(f"Nodes with no label go by their id: {unnamed}.")
    with blaming(network.place):
        labels = [node.label or node.id for node in nodes]
        topology = Topology.from_links(
            labels, links, _coordinates(nodes), list(dict.fromkeys(notes))
        )
    return replace(topology, ids=tuple(position), unit=unit)


def _positions(nodes: list[Node], network: Network) -> dict[str, int]:
    position = {node.id: index for index, node in enumerate(nodes)}
    if len(position) < len(nodes) or ("" in position and not network.from_python):
        id = "" if "" in position else Counter(node.id for node in nodes).most_common(1)[0][0]
        cause = f"Two nodes have the id {id!r}" if id else "A node has no id"
        raise InputError(f"{network.place}: {cause}. Give each node its own.")
    for index, edge in enumerate(network.edges):
        for end in (edge.source, edge.target):
            if end not in position:
                raise InputError(
                    f"{network.where(index)}: The link ends at {end!r}, which is no node's id."
                    + (suggestion(end, position) or " Give both its ends, and add their nodes.")
                )
    return position


def _links(
    network: Network,
    position: dict[str, int],
    capacities: np.ndarray,
    weights: np.ndarray,
    both_ways: list[bool],
) -> list[Link]:
    groups: list[list[Link]] = []
    for edge, capacity, weight, both in zip(
        network.edges, capacities.tolist(), weights.tolist(), both_ways, strict=True
    ):
        tail, head = position[edge.source], position[edge.target]
        groups.append([(tail, head, capacity, weight), (head, tail, capacity, weight)][: 1 + both])
    if network.sort_links:
        groups = sorted(map(sorted, groups))
    return [link for group in groups for link in group]


def _both_ways(network: Network, reading: Reading, notes: list[str]) -> list[bool]:
    """Whether each record stands for two directions."""
    edges = network.edges
    if reading.links:
        return [reading.links == "once"] * len(edges)
    if edges[0].directed is not None:
        return [not edge.directed for edge in edges]
    pairs = {(edge.source, edge.target) for edge in edges}
    both = [(edge.target, edge.source) not in pairs for edge in edges]
    if all(both) or (any(both) and network.never_mixed):
        both = [True] * len(edges)
        notes.append("Each link is listed once, and was taken to run both ways (--links once).")
    elif not any(both):
        notes.append("Each link is listed once a direction, and was taken so (--links directed).")
    else:
        lone = edges[both.index(True)]
        notes.append(
            f"The list is mixed. Rows with a reverse row were taken as one direction each: "
            f"{both.count(False)}. The others were taken to run both ways: {both.count(True)}, "
            f"such as {lone.source!r} to {lone.target!r}. --links once or directed overrides this."
        )
    return both


def _coordinates(nodes: list[Node]) -> np.ndarray | None:
    points = np.array([(_number(node.x), _number(node.y)) for node in nodes])
    known = np.isfinite(points).all(axis=1)
    points[~known] = np.nan
    return points if known.any() else None


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan

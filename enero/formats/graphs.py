"""A topology from a NetworkX graph."""

from typing import Any

import networkx as nx

from enero.network.errors import InputError
from enero.network.topology import UNWEIGHTED, Topology


def topology_from_graph(graph: nx.Graph) -> Topology:
    """Edges need `capacity`, and all or none have `weight`. Undirected ones run both ways."""
    position = {node: index for index, node in enumerate(graph)}
    if len({str(node) for node in graph}) < len(position):
        raise InputError("Two nodes of the graph read the same as text. Rename one.")
    edges = list(graph.edges(data=True))
    weighted = any("weight" in attributes for *_, attributes in edges)
    links = []
    for edge in edges:
        values = _number(edge, "capacity"), _number(edge, "weight") if weighted else 1.0
        links.append((position[edge[0]], position[edge[1]], *values))
        if not graph.is_directed() and edge[0] != edge[1]:
            links.append((position[edge[1]], position[edge[0]], *values))
    notes = [] if weighted else [UNWEIGHTED]
    return Topology.from_links([str(node) for node in graph], links, notes=notes)


def _number(edge: tuple[Any, Any, dict[str, Any]], name: str) -> float:
    try:
        return float(edge[2][name])
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"The edge from {edge[0]!r} to {edge[1]!r} has {name} {edge[2].get(name)!r}. "
            f"Give every edge a number as its attribute {name!r}."
        ) from None

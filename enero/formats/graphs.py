"""A topology from a NetworkX graph."""

import networkx as nx

from enero.formats.records import Edge, Network, Node
from enero.network.errors import InputError


def network_of_graph(graph: nx.Graph) -> Network:
    """Nodes go by their keys, whatever labels they carry. Undirected edges run both ways."""
    if len({str(node) for node in graph}) < len(graph):
        raise InputError("Two nodes of the graph read the same as text. Rename one.")
    nodes = [
        Node.described(node, {str(key): value for key, value in data.items()})._replace(
            id=str(node), label=""
        )
        for node, data in graph.nodes(data=True)
    ]
    edges = [
        Edge(
            str(tail), str(head), {str(k): v for k, v in data.items()}, graph.is_directed(), number
        )
        for number, (tail, head, data) in enumerate(graph.edges(data=True), start=1)
    ]
    return Network(
        "topology", nodes, edges, "edge", from_python=True, unordered=not graph.is_directed()
    )

"""Records from Python objects: NumPy arrays and `.npy` files, NetworkX graphs, pandas frames."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from enero.inputs import limits
from enero.inputs.options import ENDS, Reading
from enero.inputs.records import Contents, Demands, Edge, Network, Node
from enero.inputs.tables.columns import ESTIMATE, Header
from enero.inputs.values.quantities import real_array
from enero.network.topology import Topology
from enero.network.traffic import ESTIMATED
from enero.support.errors import InputError, suggestion

if TYPE_CHECKING:  # importing them would slow every command
    import networkx as nx
    import pandas as pd


def read_npy(path: Path) -> Contents:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Mapped, so that a header's promise of a huge array costs nothing.
            return Contents(traffic=np.load(path, mmap_mode="r", allow_pickle=False))
    except Exception as error:  # NumPy evaluates the header, and passes on whatever that raises
        raise InputError(
            f"{path}: This is not an intact .npy file of numbers ({error!s:.100}). "
            "Save a numeric array with numpy.save."
        ) from None


def network_of_array(values: Any) -> Network:
    """Zero means no link. Nodes are labelled by their position."""
    matrix = real_array(values, "topology")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"The array of capacities has shape {matrix.shape}. Give a square matrix.")
    limits.NODES.check(len(matrix), "topology")
    limits.LINKS.check(int(np.count_nonzero(matrix)), "topology")
    edges = [
        Edge(str(tail), str(head), {"capacity": float(matrix[tail, head])}, True, tail)
        for tail, head in np.argwhere(matrix != 0).tolist()
    ]
    nodes = [Node(str(node)) for node in range(len(matrix))]
    return Network("topology", nodes, edges, "row", from_python=True)


def network_of_graph(graph: "nx.Graph") -> Network:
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


def network_of_frame(frame: "pd.DataFrame", reading: Reading) -> Network:
    """A row is one direction of a link: source, destination, capacity and, optionally, weight."""
    limits.LINKS.check(len(frame), "topology")
    frame = frame.rename(columns=str)
    network, headers = Network("topology", [], [], "row", from_python=True), list(frame.columns)
    header = Header(headers, reading.roles, network.place)
    header.refuse_repeats()
    for column in [] if reading.weights or "weight" in headers else header.columns:
        if (
            not column.mapped
            and not column.direction
            and (hint := suggestion(column.header, ["weight"], cutoff=0.8))
        ):
            raise InputError(f"The frame's column {column.header!r} would be ignored.{hint}")
    network.end_columns = ends = tuple(header.require(end, network.notes).header for end in ENDS)
    rows = frame.itertuples(index=False, name=None)
    named = zip(_labels(frame[ends[0]]), _labels(frame[ends[1]]), rows, strict=True)
    for number, (source, target, cells) in enumerate(named):
        attributes = dict(zip(headers, cells, strict=True))
        network.edges.append(Edge(source, target, attributes, True, number))
    names = (name for edge in network.edges for name in (edge.source, edge.target))
    network.nodes = [Node(name) for name in dict.fromkeys(names)]
    return network


def demands_of_frame(frame: "pd.DataFrame", topology: Topology, reading: Reading) -> Demands:
    """Rows of source, destination, volume and perhaps time; or a matrix indexed by source."""
    headers = _labels(frame.columns)
    if headers and set(map(str.casefold, headers)) <= set(map(str.casefold, topology.labels)):
        sources = [source for source in _labels(frame.index) for _ in headers]
        cells = _volumes(frame.to_numpy().ravel())
        return Demands(
            "traffic",
            lambda at: f"traffic, row {at // len(headers)}",
            sources,
            headers * len(frame),
            cells,
        )
    frame, notes = frame.rename(columns=str), list[str]()
    header = Header(headers, reading.roles, "traffic")
    source, destination, volume = (header.require(role, notes) for role in (*ENDS, "volume"))
    time = header.find("time", notes)
    notes += [ESTIMATED] * bool(header.named((ESTIMATE,)))
    header.note_unused("traffic's columns", notes)
    return Demands(
        "traffic",
        lambda row: f"traffic, row {row}",
        _labels(frame[source.header]),
        _labels(frame[destination.header]),
        _volumes(frame[volume.header].to_numpy()),
        _labels(frame[time.header]) if time else None,
        unit=volume.unit_text,
        notes=notes,
        headers=headers,
    )


def _labels(values: "pd.Series | pd.Index") -> list[str]:
    if values.to_frame().isna().any(axis=None):
        raise InputError(f"A name is missing in {values.name or 'the frame'}. Fill it in.")
    return [str(value) for value in values]


def _volumes(cells: np.ndarray) -> np.ndarray | list[Any]:
    return cells if cells.dtype.kind in "biuf" else cells.tolist()

"""Topologies and traffic from pandas frames."""

from typing import Any

import numpy as np
import pandas as pd

from enero.formats import limits
from enero.formats.columns import ENDS, Header
from enero.formats.reading import Reading
from enero.formats.records import Demands, Edge, Network, Node
from enero.network.errors import InputError, suggestion
from enero.network.topology import Topology


def network_of_frame(frame: pd.DataFrame, reading: Reading) -> Network:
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


def demands_of_frame(frame: pd.DataFrame, topology: Topology, reading: Reading) -> Demands:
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


def _labels(values: pd.Series | pd.Index) -> list[str]:
    if pd.isna(values.to_numpy()).any():
        raise InputError(f"A name is missing in {values.name or 'the frame'}. Fill it in.")
    return [str(value) for value in values]


def _volumes(cells: np.ndarray) -> np.ndarray | list[Any]:
    return cells if cells.dtype.kind in "biuf" else cells.tolist()

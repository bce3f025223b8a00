"""Topologies and traffic from pandas frames."""

import numpy as np
import pandas as pd

from enero.network.errors import InputError, suggestion
from enero.network.topology import UNWEIGHTED, Topology
from enero.network.traffic import Traffic

_ENDS = ("source", "destination")


def topology_from_frame(frame: pd.DataFrame) -> Topology:
    """A row is one direction of a link: source, destination, capacity and, optionally, weight."""
    _require_columns(frame, (*_ENDS, "capacity"), optional=("weight",))
    sources, destinations = (_labels(frame[end]) for end in _ENDS)
    named = (label for ends in zip(sources, destinations, strict=True) for label in ends)
    position = {label: node for node, label in enumerate(dict.fromkeys(named))}
    weighted = "weight" in frame.columns and frame["weight"].notna().any()
    links = zip(
        (position[label] for label in sources),
        (position[label] for label in destinations),
        _numbers(frame["capacity"]),
        _numbers(frame["weight"]) if weighted else np.ones(len(frame)),
        strict=True,
    )
    notes = [] if weighted else [UNWEIGHTED]
    pairs = set(zip(sources, destinations, strict=True))
    if one_way := sum(pair[::-1] not in pairs for pair in pairs):
        notes.append(f"Each row is one direction. Links with no way back: {one_way}.")
    return Topology.from_links(list(position), links, notes=notes)


def traffic_from_frame(frame: pd.DataFrame, topology: Topology) -> Traffic:
    """Rows of source, destination and volume; or a matrix with sources as its index."""
    if set(_labels(frame.columns)) <= set(topology.labels) and len(frame.columns):
        rows, columns = (_nodes(axis, topology) for axis in (frame.index, frame.columns))
        volumes = np.column_stack([_numbers(column) for _, column in frame.items()]).ravel()
        ends = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
        return Traffic.from_demands(topology, *ends, volumes)
    _require_columns(frame, (*_ENDS, "volume"))
    ends = _nodes(frame["source"], topology), _nodes(frame["destination"], topology)
    return Traffic.from_demands(topology, *ends, _numbers(frame["volume"]))


def _require_columns(
    frame: pd.DataFrame, needed: tuple[str, ...], optional: tuple[str, ...] = ()
) -> None:
    present = [str(column) for column in frame.columns]
    for column in needed:
        if present.count(column) != 1:
            raise InputError(
                f"The frame needs one column {column!r}, and has {', '.join(present) or 'none'}. "
                f"Name its columns {', '.join(needed)}."
            )
    for column in present:
        if column not in needed + optional and (hint := suggestion(column, optional, cutoff=0.8)):
            raise InputError(f"The frame's column {column!r} would be ignored.{hint}")


def _labels(values: pd.Series | pd.Index) -> list[str]:
    if pd.isna(values.to_numpy()).any():
        raise InputError(f"A node's name is missing in {values.name or 'the frame'}. Fill it in.")
    return [str(value) for value in values]


def _nodes(values: pd.Series | pd.Index, topology: Topology) -> np.ndarray:
    return np.array([topology.node(label) for label in _labels(values)], np.int64)


def _numbers(values: pd.Series) -> np.ndarray:
    try:
        return pd.to_numeric(values).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {values.name!r} must hold numbers: {error}.") from None

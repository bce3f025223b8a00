"""Whatever a caller passes as a topology or as traffic."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from enero.formats import repetita
from enero.formats.arrays import topology_from_array, traffic_from_array
from enero.formats.reading import AS_WRITTEN, Reading
from enero.network.errors import InputError
from enero.network.topology import Topology
from enero.network.traffic import Series, Traffic


def as_topology(source: Any, reading: Reading = AS_WRITTEN) -> Topology:
    if isinstance(source, Topology):
        return source
    if isinstance(source, str | os.PathLike):
        return repetita.read_topology(Path(source))
    if _is(source, "pandas", "DataFrame"):
        from enero.formats.frames import topology_from_frame

        return topology_from_frame(source)
    if _is(source, "networkx", "Graph"):
        from enero.formats.graphs import topology_from_graph

        return topology_from_graph(source)
    if isinstance(source, np.ndarray):
        return topology_from_array(source)
    kind = type(source).__name__
    raise InputError(f"A topology cannot be a {kind}. Give a path, a graph, a frame or an array.")


def as_series(source: Any, topology: Topology, reading: Reading = AS_WRITTEN) -> Series:
    if isinstance(source, Series):
        return source
    if isinstance(source, np.ndarray) and source.ndim == 3:
        volumes = np.stack([as_traffic(matrix, topology).volumes for matrix in source])
        return Series(volumes, tuple(map(str, range(len(volumes)))))
    traffic = as_traffic(source, topology)
    return Series(traffic.volumes[None], ("0",), traffic.notes)


def as_traffic(source: Any, topology: Topology) -> Traffic:
    if isinstance(source, str | os.PathLike):
        return repetita.read_traffic(Path(source), topology)
    if _is(source, "pandas", "DataFrame"):
        from enero.formats.frames import traffic_from_frame

        return traffic_from_frame(source, topology)
    if isinstance(source, np.ndarray | list):
        return traffic_from_array(source, topology)
    raise InputError(
        f"Traffic cannot be a {type(source).__name__}. Give a path, a frame or an array."
    )


def place_of(source: Any, otherwise: str) -> str:
    """What to call an input in a message."""
    return str(source) if isinstance(source, str | os.PathLike) else otherwise


def _is(value: Any, package: str, kind: str) -> bool:
    """Without importing the package, which would slow every command."""
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], kind))

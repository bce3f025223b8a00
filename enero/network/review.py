"""A plan's tunnels on a network and its traffic: all that a change review asks about."""

from dataclasses import dataclass

import numpy as np

from enero.network.paths import PathTable, Tunnels
from enero.network.topology import Topology


@dataclass(frozen=True)
class CutOff:
    source: str
    destination: str
    volume: float


@dataclass(frozen=True)
class Failure:
    """The network once the IGP has converged. Of a series, the worst matrix counts."""

    kind: str  # link or node
    nodes: tuple[str, ...]  # the link's two ends, or the node
    links: tuple[int, ...]  # those that go down, by position in the input
    mlu_igp: float
    mlu_plan: float
    worse: bool
    broken_tunnels: int  # their traffic falls back on the IGP's path
    cut_off_volume: float
    cut_off: tuple[CutOff, ...]


@dataclass(frozen=True, eq=False)
class Review:
    """Of a series, each volume and load is its own peak."""

    topology: Topology
    routing: str
    table: PathTable
    matrices: int
    volumes: np.ndarray  # [source, destination]
    tunnels: Tunnels
    loads_before: np.ndarray
    loads_after: np.ndarray
    lower_bound: float
    failures: tuple[Failure, ...]
    warnings: tuple[str, ...]

"""Traffic matrices, and which of their demands have a path."""

from dataclasses import dataclass, replace

import numpy as np

from enero.model.notes import Note
from enero.model.rates import rate_text
from enero.model.topology import Topology
from enero.support.errors import InputError

ESTIMATED = Note(
    "estimated-traffic",
    "warning",
    "The traffic is an estimate: it was fitted to the links' loads, and not measured.",
)


@dataclass(frozen=True, eq=False)
class Series:
    """One matrix or more, earliest first, as `volumes[matrix, source, destination]`."""

    volumes: np.ndarray
    times: tuple[str, ...]  # what the input calls each matrix, or its number from 0
    notes: tuple[Note, ...] = ()
    origins: tuple[str, ...] = ()  # where the input has each matrix, if it was read
    overhead: float | None = None  # the reading option, which the volumes include


def routable_only(
    series: Series, topology: Topology, drop: bool, place: str, delivers: np.ndarray | None = None
) -> Series:
    """`delivers` says which demands have a path, where the links alone do not."""
    stranded = series.volumes.any(axis=0) & ~(
        _reachable(topology) if delivers is None else delivers
    )
    if not (count := np.count_nonzero(stranded)):
        return series
    source, destination = (
        topology.labels[node] for node in divmod(stranded.argmax(), len(stranded))
    )
    if not drop:
        raise InputError(
            f"{place}: The demand from {source!r} to {destination!r} has no path. Demands with "
            f"none: {count}. Add links, or leave such demands out with --drop-unroutable."
        )
    volume = series.volumes[:, stranded].sum() / len(series.times)
    each = " a matrix" if len(series.times) > 1 else ""
    note = Note(
        "unroutable-demands",
        "warning",
        f"Demands with no path, left out of the MLU: {count}, such as {source!r} to "
        f"{destination!r}. Their volume is {rate_text(volume, topology.unit)}{each}.",
    )
    return replace(series, volumes=series.volumes * ~stranded, notes=(*series.notes, note))


def _reachable(topology: Topology) -> np.ndarray:
    """Nodes that reach each other reach the same nodes, so most networks take just two searches."""
    size, ends = topology.node_count, (topology.tails, topology.heads)
    reachable = np.zeros((size, size), bool)
    for node in range(size):
        if not reachable[node, node]:
            reached = reached_from(node, *ends, size)
            reachable[reached & reached_from(node, *ends[::-1], size)] = reached
    return reachable


def reached_from(start: int, tails: np.ndarray, heads: np.ndarray, size: int) -> np.ndarray:
    """[node]: whether these links lead there."""
    reached = np.arange(size) == start
    while len(onward := heads[reached[tails] & ~reached[heads]]):
        reached[onward] = True
    return reached


@dataclass(frozen=True, eq=False)
class LinkLoads:
    """What counters measured, earliest first. NaN is not measured."""

    groups: tuple[tuple[int, ...], ...]  # the links that each counter covers together
    loads: np.ndarray  # [time, group]
    edges: np.ndarray  # [time, 2, node]: what enters the network there, and what leaves
    times: tuple[str, ...]
    unknown: tuple[tuple[int, int], ...] = ()  # ends that have a load and no link
    notes: tuple[Note, ...] = ()
    origins: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()  # of its tables, which --column may name

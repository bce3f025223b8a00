"""Every single failure, with a plan's tunnels and without."""

from dataclasses import dataclass

import numpy as np

from enero.network.outages import Converged, Outage, Tunnelled, link_outages, node_outages
from enero.network.paths import Tunnels
from enero.network.topology import Topology


@dataclass(frozen=True, eq=False)
class Failure:
    """The network once the IGP has converged. Of a series, the worst matrix counts."""

    outage: Outage
    mlu_igp: float
    mlu_plan: float
    broken_tunnels: int
    cut_off: np.ndarray  # rows of (source, destination), the largest demand first
    cut_off_volume: float

    @property
    def kind(self) -> str:
        return "node" if len(self.outage.nodes) == 1 else "link"

    @property
    def worse(self) -> bool:
        return self.mlu_plan > self.mlu_igp * (1 + 1e-9)


def single_failures(
    topology: Topology, routing: str, volumes: np.ndarray, tunnels: Tunnels
) -> list[Failure]:
    """Links, then nodes. `volumes` is [matrix, source, destination]."""
    by_pair, peaks = np.ascontiguousarray(np.moveaxis(volumes, 0, -1)), volumes.max(axis=0)
    tunnelled, failures = Tunnelled(by_pair, tunnels), []
    for outage in link_outages(topology) + node_outages(topology):
        igp = Converged.of(topology, routing, outage)
        segments, broken = tunnelled.segments(igp)
        before, after = (topology.mlu(igp.loads(each).max(axis=1)) for each in (by_pair, segments))
        lost = igp.cut_off & (peaks > 0)
        pairs = np.argwhere(lost)[np.argsort(-peaks[lost], kind="stable")].astype(np.int32)
        volume = float(by_pair[lost].sum(axis=0).max())
        failures.append(Failure(outage, before, after, broken, pairs, volume))
    return failures

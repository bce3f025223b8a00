"""Every single failure, with a plan's changes and without."""

from dataclasses import dataclass

import numpy as np

from enero.network.forwarding import PlannedTraffic
from enero.network.outages import Outage, link_outages, node_outages
from enero.network.rerouting import Rerouting, ShortestPaths
from enero.network.topology import Metrics, Topology
from enero.network.tunnels import Tunnels
from enero.support.activity import doing


@dataclass(frozen=True, eq=False)
class Failure:
    """The network once the IGP has converged. Of a series, the worst matrix counts."""

    outage: Outage
    mlu_igp: float
    mlu_plan: float
    broken_tunnels: int
    cut_off: np.ndarray  # rows of (source, destination), the largest demand first
    cut_off_volume: float
    lost: list[tuple[int, int]]  # demands that have a path, but whose tunnel drops them
    lost_volume: float

    @property
    def kind(self) -> str:
        return "node" if len(self.outage.nodes) == 1 else "link"

    @property
    def worse(self) -> bool:
        return bool(self.lost) or self.mlu_plan > self.mlu_igp * (1 + 1e-9)


def single_failures(
    topology: Topology,
    routing: str,
    volumes: np.ndarray,
    tunnels: Tunnels,
    metrics: Metrics | None = None,
) -> list[Failure]:
    """Links, then nodes. `volumes` is [matrix, source, destination]."""
    by_pair, peaks = np.ascontiguousarray(np.moveaxis(volumes, 0, -1)), volumes.max(axis=0)
    igp, failures = Rerouting(ShortestPaths.of(topology, routing)), []
    changed = (
        Rerouting(ShortestPaths.of(topology.with_metrics(metrics), routing)) if metrics else igp
    )
    unplanned = PlannedTraffic(igp.intact, by_pair, {})
    planned = PlannedTraffic(changed.intact, by_pair, tunnels)
    doing("Trying every failure")
    for outage in link_outages(topology) + node_outages(topology):
        for each in {igp, changed}:
            each.fail(outage.links)
        before, after = unplanned.during(igp), planned.during(changed)
        cut_off = np.argwhere(
            np.isinf(igp.now.distances.T) & (peaks > 0) if igp.is_partitioned else [[]]
        )
        cut_off = cut_off[np.argsort(-peaks[tuple(cut_off.T)], kind="stable")].astype(np.int32)
        lost = sorted(after.dropping, key=lambda pair: (-peaks[pair], pair))
        failures.append(
            Failure(
                outage,
                topology.mlu(before.loads.max(axis=1)),
                topology.mlu(after.loads.max(axis=1)),
                after.broken,
                cut_off,
                float(by_pair[tuple(cut_off.T)].sum(axis=0).max()),
                lost,
                float(np.max(sum(by_pair[pair] * after.dropping[pair] for pair in lost))),
            )
        )
    return failures

"""A routed network. Outside the search's kernels, nothing else routes traffic or fails a link."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from enero.model.config import Config
from enero.model.outages import INTACT, Outage
from enero.model.request import Platform
from enero.model.topology import OVERLOAD_LENGTH, UNRESOLVED_LENGTH, Metrics, Topology
from enero.model.tunnels import Pair, Tunnels, paths_of
from enero.routing.forwarding import PlannedTraffic, added_loads
from enero.routing.paths import PathTable
from enero.routing.rerouting import Rerouting, ShortestPaths
from enero.support.threads import count_cores

_WORK_A_BATCH = 2e7  # outages × links × nodes: about a tenth of a second
_LOADS_A_BATCH = 4e6


class Failure(NamedTuple):
    """A network once the IGP has converged round an outage. Of a series, the peaks count."""

    outage: Outage
    utilisation: np.ndarray  # [link]
    matrices: np.ndarray  # [link]: in which it peaks
    broken_tunnels: int
    lost: dict[Pair, float]  # demands that have a path, but whose tunnel drops this share
    lost_volume: float

    @property
    def mlu(self) -> float:
        return float(self.utilisation.max())


class _Igp:
    """The paths under one set of metrics. Each form is worked out when it is first needed."""

    def __init__(self, network: Topology, routing: str) -> None:
        self.network, self._routing, self._own = network, routing, threading.local()

    @cached_property
    def shortest(self) -> ShortestPaths:
        return ShortestPaths.of(self.network, self._routing)

    @property
    def rerouting(self) -> Rerouting:
        if not hasattr(self._own, "rerouting"):
            self._own.rerouting = Rerouting(self.shortest)
        return self._own.rerouting

    @cached_property
    def table(self) -> PathTable:
        return PathTable.of(self.network, self._routing)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """It never changes. A `series` is always [matrix, source, destination].

    Snapshots that are made from one another share their paths. Threads may share snapshots.
    """

    topology: Topology
    config: Config = field(default_factory=Config)
    platform: Platform = field(default_factory=Platform)
    outage: Outage = INTACT
    _shared: WeakValueDictionary[object, _Igp] = field(
        default_factory=WeakValueDictionary, repr=False
    )
    _igp: _Igp = field(init=False, repr=False)

    def __post_init__(self) -> None:
        metrics, routing = self.config.metrics, self.platform.routing
        key = self.topology, routing, frozenset(metrics.items())
        if (igp := self._shared.get(key)) is None:
            igp = self._shared[key] = _Igp(self.topology.with_metrics(metrics), routing)
        object.__setattr__(self, "_igp", igp)

    def with_config(self, config: Config) -> "Snapshot":
        return replace(self, config=config)

    def with_tunnels(self, tunnels: Tunnels) -> "Snapshot":
        return self.with_config(Config(tunnels, self.config.metrics))

    def with_metrics(self, metrics: Metrics) -> "Snapshot":
        return self.with_config(Config(self.config.tunnels, metrics))

    def apply(self, step: Config) -> "Snapshot":
        return self.with_config(self.config.then(step))

    def under(self, outage: Outage) -> "Snapshot":
        return replace(self, outage=outage)

    def loads(self, series: np.ndarray) -> np.ndarray:
        """[link, matrix]"""
        traffic = self.traffic(series)
        return traffic.during([self.outage.links]).loads[0] if self.outage.links else traffic.loads

    def mlus(self, series: np.ndarray) -> np.ndarray:
        """[matrix]"""
        return np.asarray(
            (self.loads(series).T / self.outage.capacities(self.topology)).max(axis=1)
        )

    def mlu(self, series: np.ndarray) -> float:
        return float(self.mlus(series).max())

    def failures(self, series: np.ndarray, outages: Iterable[Outage]) -> Iterator[Failure]:
        """`under` each outage in turn, but it moves only the traffic that the outage touches."""
        traffic, outages = self.traffic(series), list(outages)
        for part in self.batches(len(outages), len(series)):
            impacts = traffic.during([x.links for x in outages[part]], count_cores())
            for at, (outage, loads, broken) in enumerate(
                zip(outages[part], *impacts[:2], strict=True)
            ):
                utilisation = loads.max(axis=1) / outage.capacities(self.topology)
                lost = impacts.dropping.get(at, {})
                volume = np.max(sum(series[:, s, d] * lost[s, d] for s, d in lost)) if lost else 0
                worst = loads.argmax(axis=1)
                yield Failure(outage, utilisation, worst, int(broken), lost, float(volume))

    def repairs(self, series: np.ndarray, outages: list[Outage]) -> dict[Outage, np.ndarray]:
        """[link]: the peak utilisation while TI-LFA protects a failed link.

        Other outages are left out, and so is a link to a LAN, or one with no way round it.
        """
        lans, capacities = self.topology.lans, self.topology.capacities
        outages = [x for x in outages if x.kind == "link" and not lans[list(x.nodes)].any()]
        found = zip(
            outages, self.traffic(series).during_repair(x.links for x in outages), strict=True
        )
        return {x: loads.max(axis=1) / capacities for x, loads in found if loads is not None}

    def batches(self, outages: int, matrices: int) -> list[slice]:
        """Of so many outages. Each is small enough for memory, and for a deadline."""
        nodes, links = self.topology.node_count, self.topology.link_count
        size = int(max(min(_WORK_A_BATCH / nodes, _LOADS_A_BATCH / matrices) / links, 8))
        return [slice(start, start + size) for start in range(0, outages, size)]

    def effects(self, series: np.ndarray, steps: Iterable[Config]) -> Iterator[np.ndarray]:
        """[link, matrix]: what each of these changes to tunnels alone would add to the loads."""
        for step in steps:
            yield added_loads(self.converged().now, series, self.config.tunnels, step.tunnels)

    @property
    def network(self) -> Topology:
        """The topology with the configuration's metrics."""
        return self._igp.network

    @property
    def distances(self) -> np.ndarray:
        """[source, destination], and infinite where no traffic gets through."""
        if not self.outage.links:
            return self._igp.shortest.distances.T
        return self.converged().distances.copy()

    @property
    def delivers(self) -> np.ndarray:
        """[source, destination]: whether traffic gets through on the intact network."""
        far = self._igp.shortest.distances.T
        if self._igp.shortest.splits.size:
            return np.isfinite(far)
        return np.asarray(far < OVERLOAD_LENGTH * (1 + self.topology.overloaded[:, None]))

    @property
    def unresolved(self) -> np.ndarray:
        """[start, end]: on the intact network a route leads there, but the end's SID does not."""
        far, has_areas = self._igp.shortest.distances.T, bool(self._igp.shortest.splits.size)
        return np.asarray(np.isfinite(far) & (far >= UNRESOLVED_LENGTH) & has_areas)

    @property
    def is_transit(self) -> np.ndarray:
        """[node]: whether some path of the intact network's IGP leads through it."""
        size = self.topology.node_count
        sent = np.broadcast_to(~self.topology.lans[:, None, None], (size, size, 1)).astype(float)
        passed = self._igp.shortest.flows(sent).through[:, :, 0] - sent[:, 0, 0]
        np.fill_diagonal(passed, 0.0)
        return np.asarray((passed > 0).any(axis=0))

    def next_hops(self, destination: int) -> np.ndarray:
        """[link]: the share that it takes of what its tail sends there."""
        return self.converged().now.shares(destination)

    def cut_off(self, volumes: np.ndarray) -> np.ndarray:
        """Rows of (source, destination): one matrix's demands with no path, the largest first."""
        if not (igp := self.converged()).is_partitioned:
            return np.zeros((0, 2), np.int32)
        pairs = np.argwhere(np.isinf(igp.distances) & (volumes > 0))
        return pairs[np.argsort(-volumes[tuple(pairs.T)], kind="stable")].astype(np.int32)

    @property
    def paths(self) -> PathTable:
        """Every pair's links, length and delay on the intact network. It can be large."""
        return self._igp.table

    def delay(self, pair: Pair) -> float:
        """In ms, of that demand's slowest path on the intact network. NaN where none is known."""
        if self.topology.delays is None:
            return np.nan
        route = self.config.tunnels.get(pair, ())
        return max(self.paths.delay(pair, via) for via, _ in paths_of(route))

    # The next two are for the search, which keeps arrays of its own.

    def traffic(self, series: np.ndarray, since: Tunnels | None = None) -> PlannedTraffic:
        tunnels, liveness = self.config.tunnels, self.platform.liveness
        return PlannedTraffic(self._igp.shortest, series, tunnels, liveness, since)

    def converged(self) -> Rerouting:
        """The IGP's routing in the outage. It holds only until a snapshot is next asked."""
        self._igp.rerouting.fail(self.outage.links)
        return self._igp.rerouting

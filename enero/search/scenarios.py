"""Many matrices and failures, in the form that the search takes.

To the search, one link in one scenario is a link of its own. There are far too many of those, but
few are ever the busiest. So, as in constraint generation, one joins only once a plan has loaded it
heavily.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from enero.network.forwarding import PlannedTraffic
from enero.network.outages import Outage
from enero.network.rerouting import Rerouting, ShortestPaths
from enero.network.topology import Topology
from enero.network.tunnels import Tunnels
from enero.search.instance import Instance, Links
from enero.search.segments import Segments, footprint
from enero.search.traffic import Traffic, index_crossings
from enero.support.compiled import kernel

Down = tuple[int, ...]  # links that fail together
_NEAR_THE_TOP = 0.85  # of the MLU: a link this busy may be the next to bind
_MOST_NEW_LINKS = 40  # a round: each makes every later move slower


class Scenario(NamedTuple):
    matrix: int
    failure: int  # 0 is none


class OutOfTimeError(Exception):
    """The time ran out before every scenario was measured."""


class Peaks(NamedTuple):
    """Each link at its worst matrix, as [failure, link]. Row 0 is the intact network."""

    utilisation: np.ndarray
    matrix: np.ndarray
    dropping: dict[tuple[int, int], Down]  # the tunnels that lose traffic, and in which failure
    stranded: list[set[int]]  # [failure]: midpoints in use that it cuts off

    @property
    def intact_mlu(self) -> float:
        return float(self.utilisation[0].max())

    @property
    def failed_mlu(self) -> float:
        return float(self.utilisation[1:].max(initial=0.0))


class Scenarios:
    """Every matrix, on the intact network and under each failure."""

    def __init__(
        self,
        topology: Topology,
        routing: str,
        volumes: np.ndarray,
        fixed: Tunnels,
        failures: Sequence[Outage],
        is_late: Callable[[], bool] = bool,
        liveness: bool = False,
        allowances: Sequence[float] = (),
    ) -> None:
        """`volumes` is [matrix, source, destination]. The `fixed` tunnels are in every plan.

        Utilisation in a failure is divided by its allowance, if there are any.
        """
        self._topology, self._fixed, self._is_late = topology, fixed, is_late
        self._by_pair = np.ascontiguousarray(np.moveaxis(volumes, 0, -1))
        self._failures: list[Down] = [(), *(outage.links for outage in failures)]
        capacities = [topology.capacities, *(outage.capacities(topology) for outage in failures)]
        self._capacities, self._liveness = np.array(capacities), liveness
        self._capacities[1 : 1 + len(allowances)] *= np.array(allowances)[:, None]
        self._barred = np.zeros(topology.node_count, bool)
        self._igp = Rerouting(ShortestPaths.of(topology, routing))
        self._start = PlannedTraffic(self._igp.intact, self._by_pair, fixed, liveness)
        self._active: dict[tuple[Scenario, int], float] = {}  # a link's load with no new tunnel
        self._footprints: dict[tuple[Down, int], tuple[np.ndarray, np.ndarray]] = {}
        # What one measurement costs: as last timed, and roughly in the search's units of work.
        self.seconds = 0.0
        per_tree = topology.link_count + 60 * topology.node_count * bool(failures)
        self.work = topology.node_count * per_tree * (1 + len(volumes) / 8)

    @cached_property
    def igp(self) -> Peaks:
        return self._measure({})

    def measure(self, tunnels: Tunnels) -> Peaks:
        return self._measure(self._fixed | tunnels) if self._fixed or tunnels else self.igp

    @property
    def in_failures(self) -> np.ndarray:
        """[active link]"""
        return np.array([bool(scenario.failure) for scenario, _ in self._active])

    def activate(self, peaks: Peaks, failure_weight: float) -> int:
        """Add the links that matter to a plan, and count the new ones.

        The first are all the intact links, so a segment that has a path always has a footprint.
        """
        links, before = np.arange(self._topology.link_count), len(self._active)
        if not self._active:
            self._igp.fail(())
            loads = self._start.during(self._igp).loads
            for link, matrix in enumerate(peaks.matrix[0].tolist()):
                self._active[Scenario(matrix, 0), link] = loads[link, matrix]
        weighted = np.vstack([peaks.utilisation[:1], failure_weight * peaks.utilisation[1:]])
        busy: dict[tuple[Scenario, int], float] = {}
        worst_failures = [1 + weighted[1:].argmax(axis=0)] if len(weighted) > 1 else []
        for rows in (np.zeros_like(links), *worst_failures):
            for link in links[weighted[rows, links] >= _NEAR_THE_TOP * weighted.max()].tolist():
                scenario = Scenario(int(peaks.matrix[rows[link], link]), int(rows[link]))
                if (scenario, link) not in self._active:
                    busy[scenario, link] = weighted[rows[link], link]
        self._add(sorted(busy, key=busy.__getitem__, reverse=True)[:_MOST_NEW_LINKS])
        return len(self._active) - before

    def bar_midpoints(self, peaks: Peaks, ceiling: float) -> np.ndarray:
        """Bar those whose loss breaks the ceiling, and return them.

        To the search, a segment with no path loads nothing, though the IGP takes its traffic.
        """
        too_high = np.flatnonzero(peaks.utilisation.max(axis=1) > ceiling)
        nodes = np.array(sorted({node for row in too_high for node in peaks.stranded[row]}), int)
        nodes = nodes[~self._barred[nodes]]
        self._barred[nodes] = True
        return nodes

    def extended(self, instance: Instance, failure_weight: float) -> Instance:
        """The same traffic on the active links. Utilisation in a failure counts at that weight."""
        (segments, traffic, links, limits), count = instance, self._topology.link_count
        rows, own = np.array([(scenario.failure, link) for scenario, link in self._active]).T
        capacities = self._capacities[rows, own] / np.where(rows, failure_weight, 1.0)
        further = [
            self._footprints[self._failures[each.failure], link]
            for each, link in list(self._active)[count:]
        ]
        if further and len(segments.first) > (adjacencies := segments.node_count**2):
            further = [
                (np.append(x, id), np.append(y, 1.0))
                for (x, y), id in zip(further, adjacencies + own[count:], strict=True)
            ]
        if further:
            ids, shares = map(np.concatenate, zip(*further, strict=True))
            owners = np.repeat(np.arange(count, len(capacities)), [len(x) for x, _ in further])
            segments = Segments(*with_entries(segments, ids, owners, shares), *segments[4:])
        if len(limits.costed_out):
            limits = limits._replace(costed_out=np.pad(limits.costed_out, (0, len(further))))
        if self._barred.any():
            limits = limits._replace(
                barred=self._barred | (limits.barred if len(limits.barred) else False)
            )
        sources, destinations, profile = traffic.sources, traffic.destinations, traffic.profile
        columns = links.matrices
        if self._by_pair.shape[2] > 1:
            used, columns = np.unique(
                [each.matrix for each, _ in self._active], return_inverse=True
            )
            profile = self._by_pair[sources[:, None], destinations[:, None], used]
            peaks = self._by_pair[sources, destinations].max(axis=1, keepdims=True)
            profile = np.ascontiguousarray(profile / np.maximum(peaks, 1e-300))
        crossings = index_crossings(segments, sources, destinations, len(capacities))
        utilisation = np.array(list(self._active.values())) / capacities
        links = Links(utilisation, 1 / capacities, columns.astype(np.int32), links.graph)
        return Instance(
            segments, Traffic(*traffic[:3], *crossings, traffic.shares, profile), links, limits
        )

    def _measure(self, tunnels: Tunnels) -> Peaks:
        started, highest, matrices, stranded = time.perf_counter(), [], [], []
        dropping: dict[tuple[int, int], Down] = {}
        traffic = self._start
        if tunnels != self._fixed:
            traffic = PlannedTraffic(self._igp.intact, self._by_pair, tunnels, self._liveness)
        for down in self._failures:
            if down and self._is_late():
                raise OutOfTimeError
            self._igp.fail(down)
            impact = traffic.during(self._igp)
            highest.append(impact.loads.max(axis=1))
            matrices.append(impact.loads.argmax(axis=1))
            stranded.append(impact.stranded)
            dropping |= dict.fromkeys(impact.dropping, down)
        self.seconds = time.perf_counter() - started
        return Peaks(np.array(highest) / self._capacities, np.array(matrices), dropping, stranded)

    def _add(self, links: list[tuple[Scenario, int]]) -> None:
        by_failure = defaultdict(list)
        for scenario, link in links:
            by_failure[self._failures[scenario.failure]].append((scenario, link))
        for down, group in by_failure.items():
            self._igp.fail(down)
            loads = self._start.during(self._igp).loads
            for scenario, link in group:
                self._active[scenario, link] = loads[link, scenario.matrix]
                if (down, link) not in self._footprints:
                    self._footprints[down, link] = self._igp.pairs_over(link)


@kernel
def with_entries(
    segments: Segments, ids: np.ndarray, links: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The footprints, where the segment `ids[i]` also puts `shares[i]` on `links[i]`."""
    first, last, used = np.zeros_like(segments.first), np.zeros_like(segments.last), 0
    all_links = np.empty(len(segments.links) + len(links), np.uint32)
    all_shares = np.empty(len(all_links))
    for segment in ids:
        last[segment] += 1
    for segment in range(len(first)):
        first[segment], further = used, last[segment]
        for entry in footprint(segments, segment):
            all_links[used], all_shares[used] = segments.links[entry], segments.shares[entry]
            used += 1
        last[segment] = used
        used += further
    for index, segment in enumerate(ids):
        all_links[last[segment]], all_shares[last[segment]] = links[index], shares[index]
        last[segment] += 1
    return first, last, all_links, all_shares

"""Many matrices and failures, in the form that the search takes.

The search sees a *row*, one link under one matrix and one outage, as a link of its own. There are
far too many rows to search over, but few are ever the busiest. So a row joins only once some plan
has loaded it heavily.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from enero.moves.state import Demands, index_crossings
from enero.network.compiled import kernel
from enero.network.outages import INTACT, PlannedTraffic, link_outages
from enero.network.paths import PathTable, Tunnels
from enero.network.rerouting import Rerouting, ShortestPaths
from enero.network.topology import Topology

_NEAR_THE_TOP = 0.85  # of the MLU: a row this busy may be the next to bind
_MOST_NEW_ROWS = 40  # a round: each makes every later move dearer


class OutOfTimeError(Exception):
    """The time ran out before every scenario was measured."""


class Peaks(NamedTuple):
    """[outage, link], where outage 0 is the intact network."""

    utilisation: np.ndarray
    matrix: np.ndarray
    dropping: set[tuple[int, int]]  # the tunnels that lose traffic in some outage

    @property
    def intact(self) -> float:
        return float(self.utilisation[0].max())

    @property
    def failed(self) -> float:
        return float(self.utilisation[1:].max(initial=0.0))


class Scenarios:
    def __init__(
        self,
        topology: Topology,
        routing: str,
        volumes: np.ndarray,
        fixed: Tunnels,
        failures: bool,
        is_late: Callable[[], bool] = bool,
    ) -> None:
        """`volumes` is [matrix, source, destination]. The `fixed` tunnels are in every plan."""
        self._topology, self._fixed, self._is_late = topology, fixed, is_late
        self._by_pair = np.ascontiguousarray(np.moveaxis(volumes, 0, -1))
        self._outages = [INTACT, *(link_outages(topology) if failures else ())]
        self._igp = Rerouting(ShortestPaths.of(topology, routing))
        self._start = PlannedTraffic(self._igp.intact, self._by_pair, fixed)
        self._rows: dict[tuple[int, int, int], float] = {}  # (outage, matrix, link): load
        self._shares: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
        # What a round costs beside its search: as last timed, and roughly as the search counts it.
        self.seconds = 0.0
        trees = topology.node_count * (topology.link_count + 60 * topology.node_count * failures)
        self.work = trees * (1 + len(volumes) / 8)

    @cached_property
    def igp(self) -> Peaks:
        return self._peaks({})

    def peaks(self, tunnels: Tunnels) -> Peaks:
        return self._peaks(self._fixed | tunnels) if self._fixed or tunnels else self.igp

    def watch(self, peaks: Peaks, failure_weight: float) -> int:
        """Take in the rows that matter to a plan, and count the new ones.

        The first rows are the links themselves, intact, so a pair with a path always has a row.
        """
        links, before = np.arange(self._topology.link_count), len(self._rows)
        if not self._rows:
            self._igp.fail(())
            loads = self._start.during(self._igp).loads
            for link, matrix in enumerate(peaks.matrix[0].tolist()):
                self._rows[0, matrix, link] = loads[link, matrix]
        weighted = peaks.utilisation * self._weights(failure_weight)[:, None]
        busy: dict[tuple[int, int, int], float] = {}
        worst_failures = [1 + weighted[1:].argmax(axis=0)] if len(weighted) > 1 else []
        for outages in (np.zeros_like(links), *worst_failures):
            for link in links[weighted[outages, links] >= _NEAR_THE_TOP * weighted.max()].tolist():
                row = int(outages[link]), int(peaks.matrix[outages[link], link]), link
                if row not in self._rows:
                    busy[row] = weighted[row[0], link]
        self._add_rows(sorted(busy, key=busy.__getitem__, reverse=True)[:_MOST_NEW_ROWS])
        return len(self._rows) - before

    def stacked(self, demands: Demands, table: PathTable, failure_weight: float) -> Demands:
        """The same demands, on rows in place of links."""
        rows, links = np.array(list(self._rows)), len(table.capacities)
        capacities = table.capacities[rows[:, 2]] / self._weights(failure_weight)[rows[:, 0]]
        further = [self._shares[outage, link] for outage, _, link in rows[links:].tolist()]
        if further:
            pairs, shares = map(np.concatenate, zip(*further, strict=True))
            owners = np.repeat(np.arange(links, len(rows)), [len(each) for each, _ in further])
            merged = _with_entries(table, pairs, owners, shares)
            table = table._replace(**dict(zip(_ENTRIES, merged, strict=True)))
        ends = demands.sources, demands.destinations
        crossing, cross_at = index_crossings(table._replace(capacities=capacities), *ends)
        if len(table.costed_out):
            demands = demands._replace(costed_out=np.pad(table.costed_out, (0, len(further))))
        if self._by_pair.shape[2] > 1:
            matrices, scenario = np.unique(rows[:, 1], return_inverse=True)
            profile = self._by_pair[ends[0][:, None], ends[1][:, None], matrices]
            profile /= np.maximum(demands.volumes, 1e-300)[:, None]
            demands = demands._replace(
                scenario=scenario.astype(np.int32), profile=np.ascontiguousarray(profile)
            )
        return demands._replace(
            **{name: getattr(table, name) for name in _ENTRIES},
            crossing=crossing,
            cross_at=cross_at,
            igp_utilisation=np.array(list(self._rows.values())) / capacities,
            inverse_capacities=1 / capacities,
        )

    def _weights(self, failure_weight: float) -> np.ndarray:
        return np.array([1.0] + [failure_weight] * (len(self._outages) - 1))

    def _peaks(self, tunnels: Tunnels) -> Peaks:
        started, highest, matrices, dropping = time.perf_counter(), [], [], set()
        traffic = self._start
        if tunnels != self._fixed:
            traffic = PlannedTraffic(self._igp.intact, self._by_pair, tunnels)
        for outage in self._outages:
            if outage.links and self._is_late():
                raise OutOfTimeError
            self._igp.fail(outage.links)
            impact = traffic.during(self._igp)
            highest.append(impact.loads.max(axis=1))
            matrices.append(impact.loads.argmax(axis=1))
            dropping.update(impact.dropping)
        self.seconds = time.perf_counter() - started
        return Peaks(np.array(highest) / self._topology.capacities, np.array(matrices), dropping)

    def _add_rows(self, rows: list[tuple[int, int, int]]) -> None:
        """Each pair's share on the row's link, and the row's load with the fixed tunnels alone."""
        by_outage = defaultdict(list)
        for outage, matrix, link in rows:
            by_outage[outage].append((matrix, link))
        for outage, cells in by_outage.items():
            self._igp.fail(self._outages[outage].links)
            loads = self._start.during(self._igp).loads
            for matrix, link in cells:
                self._rows[outage, matrix, link] = loads[link, matrix]
                if (outage, link) not in self._shares:
                    self._shares[outage, link] = self._igp.pairs_over(link)


_ENTRIES = "first", "last", "links", "shares"


@kernel
def _with_entries(
    table: PathTable, pairs: np.ndarray, rows: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The table's entries, and for each pair its further shares on rows."""
    size, used = len(table.first), 0
    first, last = np.zeros_like(table.first), np.zeros_like(table.last)
    all_rows = np.empty(len(table.links) + len(rows), np.uint32)
    all_shares = np.empty(len(all_rows))
    for pair in pairs:
        last[pair // size, pair % size] += 1
    for end in range(size):
        for start in range(size):
            first[start, end], further = used, last[start, end]
            for entry in range(table.first[start, end], table.last[start, end]):
                all_rows[used], all_shares[used] = table.links[entry], table.shares[entry]
                used += 1
            last[start, end] = used
            used += further
    for index, pair in enumerate(pairs):
        slot = last[pair // size, pair % size]
        all_rows[slot], all_shares[slot] = rows[index], shares[index]
        last[pair // size, pair % size] += 1
    return first, last, all_rows, all_shares

"""Many matrices and failures, in the form that the search takes.

The search sees a *row*, one link under one matrix and one outage, as a link of its own. There are
far too many rows to search over, but few are ever the busiest. So a row joins only once some plan
has loaded it heavily.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from enero.moves.state import Demands, index_crossings
from enero.network.outages import INTACT, Converged, Tunnelled, link_outages
from enero.network.paths import PathTable, Tunnels
from enero.network.topology import Topology

_NEAR_THE_TOP = 0.85  # of the MLU: a row this busy may be the next to bind


class Peaks(NamedTuple):
    """[outage, link], where outage 0 is the intact network."""

    utilisation: np.ndarray
    matrix: np.ndarray

    @property
    def intact(self) -> float:
        return float(self.utilisation[0].max())

    @property
    def failed(self) -> float:
        return float(self.utilisation[1:].max(initial=0.0))


class Scenarios:
    def __init__(
        self, topology: Topology, routing: str, volumes: np.ndarray, fixed: Tunnels, failures: bool
    ) -> None:
        """`volumes` is [matrix, source, destination]. The `fixed` tunnels are in every plan."""
        self._topology, self._routing, self._fixed = topology, routing, fixed
        self._by_pair = np.ascontiguousarray(np.moveaxis(volumes, 0, -1))
        self._outages = [INTACT, *(link_outages(topology) if failures else ())]
        self._rows: dict[tuple[int, int, int], float] = {}  # (outage, matrix, link): load
        self._shares: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
        self._reachable: dict[int, np.ndarray] = {}

    @cached_property
    def igp(self) -> Peaks:
        return self._peaks({})

    def peaks(self, tunnels: Tunnels) -> Peaks:
        return self._peaks(self._fixed | tunnels) if self._fixed or tunnels else self.igp

    def watch(self, peaks: Peaks, failure_weight: float) -> int:
        """Take in the rows that matter to a plan, and count the new ones.

        Every link keeps an intact row, so a pair has a path exactly where it has a row.
        """
        links = np.arange(self._topology.link_count)
        weighted = peaks.utilisation * self._weights(failure_weight)[:, None]
        worst = [np.zeros_like(links)]
        if len(weighted) > 1:
            worst.append(1 + weighted[1:].argmax(axis=0))
        before = len(self._rows)
        for outages in worst:
            busy = weighted[outages, links] >= _NEAR_THE_TOP * weighted.max()
            for link in links[busy | (not self._rows)].tolist():
                row = int(outages[link]), int(peaks.matrix[outages[link], link]), link
                self._rows.setdefault(row, np.nan)
        self._measure_new_rows()
        return len(self._rows) - before

    def stacked(self, demands: Demands, table: PathTable, failure_weight: float) -> Demands:
        """The same demands, on rows in place of links."""
        rows = np.array(list(self._rows))
        columns = [self._shares[outage, link] for outage, _, link in self._rows]
        pairs, shares = map(np.concatenate, zip(*columns, strict=True))
        links = np.repeat(np.arange(len(rows), dtype=np.uint32), [len(p) for p, _ in columns])
        order = np.argsort(pairs, kind="stable")
        counts = np.bincount(pairs, minlength=table.first.size).reshape(table.first.shape)
        last = counts.cumsum().reshape(counts.shape)
        capacities = table.capacities[rows[:, 2]] / self._weights(failure_weight)[rows[:, 0]]
        table = table._replace(
            first=(last - counts).astype(np.uint32),
            last=last.astype(np.uint32),
            links=links[order],
            shares=shares[order],
            capacities=capacities,
        )
        ends = demands.sources, demands.destinations
        scenarios, scenario = np.unique(rows[:, :2], axis=0, return_inverse=True)
        profile = np.column_stack(
            [
                self._by_pair[*ends, matrix] * self._reachable[outage][ends]
                for outage, matrix in scenarios
            ]
        )
        crossing, cross_at = index_crossings(table, *ends)
        return demands._replace(
            **{name: getattr(table, name) for name in ("first", "last", "links", "shares")},
            crossing=crossing,
            cross_at=cross_at,
            igp_utilisation=np.array(list(self._rows.values())) / capacities,
            inverse_capacities=1 / capacities,
            scenario=scenario.ravel().astype(np.int32),
            profile=np.ascontiguousarray(profile / np.maximum(demands.volumes, 1e-300)[:, None]),
        )

    def _weights(self, failure_weight: float) -> np.ndarray:
        return np.array([1.0] + [failure_weight] * (len(self._outages) - 1))

    def _peaks(self, tunnels: Tunnels) -> Peaks:
        tunnelled, highest, matrices = Tunnelled(self._by_pair, tunnels), [], []
        for outage in self._outages:
            igp = Converged.of(self._topology, self._routing, outage)
            loads = igp.loads(tunnelled.segments(igp)[0])
            highest.append(loads.max(axis=1))
            matrices.append(loads.argmax(axis=1))
        return Peaks(np.array(highest) / self._topology.capacities, np.array(matrices))

    def _measure_new_rows(self) -> None:
        """Each pair's share on the row's link, and the row's load with the fixed tunnels alone."""
        new = [row for row, load in self._rows.items() if np.isnan(load)]
        tunnelled = Tunnelled(self._by_pair, self._fixed)
        for outage in {row[0] for row in new}:
            igp = Converged.of(self._topology, self._routing, self._outages[outage])
            loads, self._reachable[outage] = igp.loads(tunnelled.segments(igp)[0]), ~igp.cut_off
            table = PathTable.of(self._topology, self._routing, self._outages[outage].links)
            stored = np.lexsort((table.last.ravel(), table.first.ravel()))
            owners = np.repeat(stored, (table.last - table.first).ravel()[stored])
            for _, matrix, link in (row for row in new if row[0] == outage):
                on_link = table.links == link
                self._shares[outage, link] = owners[on_link], table.shares[on_link]
                self._rows[outage, matrix, link] = loads[link, matrix]

"""A stored plan on a network and its traffic, which need not be those that it was made for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from enero.inputs.build.maintenance import with_down
from enero.inputs.failures import ScenariosSource, chosen_outages
from enero.inputs.options import AS_WRITTEN, Reading
from enero.inputs.plans import PlanSource, read_plan
from enero.inputs.sources import as_series, as_topology
from enero.inputs.values.units import mixed_units_warning, rate_text
from enero.network.failures import Failure, try_failures
from enero.network.outages import KINDS, Outage, outage_name
from enero.network.paths import PathTable
from enero.network.plan import Step, Tunnel
from enero.network.topology import Metrics, Topology
from enero.network.tunnels import Tunnels
from enero.search.limits import forbidden_tunnels
from enero.support.errors import errors_at

FORMAT = 1
_NAMED = 8


@dataclass(frozen=True, eq=False)
class Review:
    """Of a series, each volume and load is its own peak."""

    topology: Topology
    routing: str
    tables: dict[str, PathTable]  # under the metrics before, deployed and after
    series: np.ndarray  # [matrix, source, destination]
    tunnels: Tunnels
    metrics: Metrics
    steps: list[Step]
    link_numbers: Sequence[int]  # each link's position among the plan's links
    warnings: tuple[str, ...]
    deployed: Tunnels | None = None  # what the plan started from, under `tables["deployed"]`
    deployed_metrics: Metrics = field(default_factory=dict)
    outages: list[Outage] | None = None  # by default, all that the topology has
    liveness: bool = False
    # By their ends, the deployed demands with a tunnel that this network cannot carry.
    gone: dict[tuple[str, str], list[Tunnel]] = field(default_factory=dict)

    @cached_property
    def volumes(self) -> np.ndarray:
        return self.series.max(axis=0)

    @cached_property
    def loads(self) -> dict[str, np.ndarray]:
        plans: dict[str, Tunnels] = {"before": {}, "after": self.tunnels}
        plans["deployed"] = self.deployed or {}
        return {
            when: self.tables[when].peak_loads(self.series, plan) for when, plan in plans.items()
        }

    @cached_property
    def failures(self) -> list[Failure]:
        return self._failures(self.tunnels, self.metrics)

    @cached_property
    def failures_now(self) -> list[Failure]:
        """The same, with what the plan starts from in its place."""
        if self.deployed is None:
            return [replace(x, utilisation=x.utilisation_igp, lost=[]) for x in self.failures]
        return self._failures(self.deployed, self.deployed_metrics)

    def _failures(self, tunnels: Tunnels, metrics: Metrics) -> list[Failure]:
        network = self.topology, self.routing, self.series
        return try_failures(*network, tunnels, metrics, self.outages, self.liveness)

    def against_deployed(self, number: int) -> dict[str, Any]:
        """Of that failure."""
        now, then = self.failures_now[number], self.failures[number]
        is_worse = then.mlu_plan > now.mlu_plan * (1 + 1e-9) or set(then.lost) - set(now.lost)
        return {"mlu_deployed": now.mlu_plan, "worse_than_deployed": bool(is_worse)}

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if any(x.outage.kind == kind for x in self.failures)]

    def mlu(self, when: str) -> float:
        return self.topology.mlu(self.loads[when])

    def worst(self, kind: str) -> dict[str, float]:
        """The highest MLU after a failure of that kind."""
        chosen = [failure for failure in self.failures if failure.outage.kind == kind]
        return {
            "before": max(failure.mlu_igp for failure in chosen),
            "after": max(failure.mlu_plan for failure in chosen),
        }

    def name(self, failure: Failure) -> str:
        return outage_name(self.topology, failure.outage, self.link_numbers)

    def losses(self) -> str:
        """A warning that names the failures in which tunnels lose traffic, if there are any."""
        losing = sorted((x for x in self.failures if x.lost), key=lambda x: -x.lost_volume)
        names = [
            f"{x.outage.kind} {self.name(x)} ({rate_text(x.lost_volume, self.topology.unit)})"
            for x in losing[:_NAMED]
        ]
        more = f" and {len(losing) - _NAMED} more" * (len(losing) > _NAMED)
        return (
            f"Without S-BFD, tunnels lose traffic in these failures: {', '.join(names)}{more}. "
            "Where links run both ways, a plan with --max-midpoints 1 and no adjacency segments "
            "loses none."
        ) * bool(losing)

    def stranded(self, failure: Failure) -> list[str]:
        """A few nodes, at one of which every demand that is cut off starts or ends."""
        low, high = np.sort(failure.cut_off, axis=1).T
        counts = np.bincount(failure.cut_off.ravel(), minlength=self.topology.node_count)
        if failure.outage.kind == "node":
            counts[failure.outage.nodes[0]] += len(low)
        nodes = np.unique(np.where(counts[low] >= counts[high], low, high))
        return [self.topology.labels[node] for node in nodes]

    def failures_document(self) -> dict[str, Any]:
        labels = self.topology.labels

        def demands(pairs: list[Any]) -> list[dict[str, Any]]:
            return [
                {"source": labels[s], "destination": labels[d], "volume": self.volumes[s, d]}
                for s, d in pairs
            ]

        failures = [
            {
                "kind": failure.outage.kind,
                "name": self.name(failure),
                "nodes": [labels[node] for node in failure.outage.nodes],
                "links": [self.link_numbers[link] for link in failure.outage.affected],
                "mlu_igp": failure.mlu_igp,
                "mlu_plan": failure.mlu_plan,
                "worse": failure.worse,
                **({} if self.deployed is None else self.against_deployed(number)),
                "broken_tunnels": failure.broken_tunnels,
                "cut_off_volume": failure.cut_off_volume,
                "cut_off": demands(failure.cut_off.tolist()),
                "lost_volume": failure.lost_volume,
                "lost": demands(failure.lost),
                "overloaded": [
                    {
                        "link": self.link_numbers[link],
                        "source": labels[self.topology.tails[link]],
                        "destination": labels[self.topology.heads[link]],
                        "utilisation": failure.utilisation[link],
                    }
                    for link in failure.overloaded
                ],
            }
            for number, failure in enumerate(self.failures)
        ]
        return {
            "format": FORMAT,
            "routing": self.routing,
            "mlu_before": self.mlu("before"),
            "mlu_after": self.mlu("after"),
            **({} if self.deployed is None else {"mlu_deployed": self.mlu("deployed")}),
            "failures": failures,
            "warnings": self.warnings,
        }


def review_plan(
    topology: Any,
    traffic: Any,
    plan: PlanSource,
    reading: Reading = AS_WRITTEN,
    fail: str | None = None,
    scenarios: ScenariosSource | None = None,
    liveness: bool = False,
) -> Review:
    network, stored = as_topology(topology, reading), read_plan(plan)
    if not reading.down:
        with errors_at(f"{stored.place}, which was made with links or nodes down"):
            network = with_down(network, stored.down)
    series, routing = as_series(traffic, network, reading), stored.routing
    with errors_at(stored.place):
        table = PathTable.of(network, routing)
    tunnels = stored.placed(network, table.distances)
    metrics, left_out = stored.metrics.placed(network, routing)
    changed = PathTable.of(network.with_metrics(metrics), routing) if metrics else table
    tables, deployed = {"before": table, "deployed": table, "after": changed}, None
    earlier, gone = Metrics(), {}
    if stored.deployed and (stored.deployed.tunnels or stored.deployed.metrics.changes):
        deployed, causes = stored.deployed.surviving(network, table.distances)
        gone = {ends: [x for x in stored.deployed.tunnels if x.ends == ends] for ends in causes}
        if earlier := stored.deployed.metrics.placed(network, routing)[0]:
            tables["deployed"] = PathTable.of(network.with_metrics(earlier), routing)
    steps = stored.metrics.rollout or []
    names_links = stored.metrics.changes or steps or any(x.needs_format_2 for x in stored.tunnels)
    numbers = (
        network.link_numbers if names_links or network.maintenance else range(network.link_count)
    )
    parts = tables, series.volumes, tunnels, metrics, steps, numbers
    failing = chosen_outages(network, fail, scenarios), liveness
    review = Review(network, routing, *parts, (), deployed, earlier, *failing, gone)
    warnings = [*network.notes, *series.notes, *mixed_units_warning(review.mlu("before"))]
    warnings += stored.repeated_warnings(warnings)
    warnings += left_out
    if (count := len(stored.metrics.changes) - len(metrics) - len(left_out)) > 0:
        warnings.append(f"The topology has {count} of the plan's new metrics, so 'before' has too.")
    if crossing := list(forbidden_tunnels(changed, tunnels)):
        source, destination = (network.labels[node] for node in crossing[0])
        warnings.append(
            f"Tunnels that cross a costed-out link: {len(crossing)}, such as that from {source!r} "
            f"to {destination!r}. Plan again with --from to move them."
        )
    planned = stored.mlu_after
    if planned is not None and not np.isclose(planned, review.mlu("after"), 1e-6, 0):
        warnings.append(
            f"The plan was made for other inputs or reading options: it promised an MLU of "
            f"{planned:.4f}, and gives {review.mlu('after'):.4f} here."
        )
    return replace(review, warnings=tuple(warnings))

"""The network, traffic and deployed plan that `what-if` asks about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from enero.analyse.capacity.needs import Needs, Targets
from enero.analyse.capacity.plans import Built, CapacityPlanner
from enero.analyse.capacity.search import Question
from enero.inputs.build.maintenance import outages_named, with_down, without_down_nodes
from enero.inputs.changes import with_changes
from enero.inputs.failures import chosen_outages, kinds_of
from enero.inputs.options import Reading
from enero.inputs.placed_metrics import placed_metrics
from enero.inputs.placing import place
from enero.inputs.plans import read_plan
from enero.inputs.sources import as_series, as_topology
from enero.model.config import Config
from enero.model.notes import Notes
from enero.model.outages import Outage
from enero.model.plan import Plan
from enero.model.prices import Prices
from enero.model.request import Request
from enero.model.topology import Topology
from enero.model.traffic import Series
from enero.routing.snapshot import Snapshot
from enero.search.ceilings import ROUNDING
from enero.solve.objective import USUAL_GAP
from enero.solve.planner import Planner
from enero.solve.steering import steer
from enero.support.errors import InputError


@dataclass(frozen=True)
class Case:
    plain: Topology  # with its own metrics
    network: Topology  # with the deployed ones
    series: Series
    deployed: Plan | None
    options: dict[str, Any]  # of the new plan
    request: Request  # those, with the ones that the deployed plan stores
    targets: Targets

    @classmethod
    def of(
        cls,
        topology: Any,
        traffic: Any,
        reading: Reading,
        target: float | None,
        options: dict[str, Any],
    ) -> tuple["Case", Notes]:
        plain = network = as_topology(topology, replace(reading, down=None))
        source, request = options.pop("from_plan", None), Request.of(**options)
        stored, options = None if source is None else read_plan(source), dict(request.given)
        series, notes = as_series(traffic, plain, reading.following(stored)), Notes()
        if stored:
            request = request.following(stored)
            routing = request.platform.routing
            metrics, notes = placed_metrics(replace(stored, routing=routing), plain)
            # Its metrics become the network's own, so that --metric can set them again.
            network = plain.with_metrics(metrics)
            stored = replace(stored, metric_changes=(), rollout=())
            if target is not None and request.goal.target_mlu is not None:
                options["target_mlu"] = target
        target = request.goal.overload if target is None else target
        failure_target = request.failures.failure_target or max(target, 1.0)
        for name, value in (("--target-mlu", target), ("--failure-target", failure_target)):
            if not 0.01 <= value <= 10:
                raise InputError(f"{name} is {value!r}. Give one from 0.01 to 10, such as 0.8.")
        has_members = "member" in kinds_of(request.failures.fail)
        targets = Targets(target, failure_target if request.has_failures else None, has_members)
        return cls(plain, network, series, stored, options, request, targets), notes

    def changed(
        self, edits: Sequence[Sequence[str]], outages: Sequence[str], growth: np.ndarray
    ) -> "Case":
        """`edits` are new links, capacities and metrics. `growth` is [source, destination]."""
        down = [x for name in outages for x in _of_today(self.plain, name, bool(edits[0]))]
        plain, network = (
            with_down(with_changes(each, *edits), down) for each in (self.plain, self.network)
        )
        series = without_down_nodes(
            replace(self.series, volumes=self.series.volumes * growth), network
        )
        series = as_series(series, network, Reading(drop_unroutable=True))
        return replace(self, plain=plain, network=network, series=series)

    def state(self, name: str, plan: Plan | None = None) -> Snapshot:
        """Of the routing `igp`, `deployed` or `new`."""
        igp = Snapshot(
            self.plain if name == "igp" else self.network, platform=self.request.platform
        )
        plan = self.deployed if name == "deployed" else plan
        return place(plan, igp).snapshot if plan and name != "igp" else igp

    def outages(self, network: Topology) -> list[Outage]:
        if self.targets.failure is None:
            return []
        return chosen_outages(network, self.request.failures.fail, self.request.failures.scenarios)

    def needs(self, state: Snapshot) -> Needs:
        return Needs.of(state, self.series.volumes, self.outages(state.topology), self.targets)

    def above_target(self, needs: Needs) -> int:
        """How many failures are."""
        return sum(x.mlu > (self.targets.failure or np.inf) * ROUNDING for x in needs.failures)

    def new_plan(self) -> Plan:
        """It aims for the failure target where it has to, as well as for its own goal."""
        options = dict(self.options)
        if self.above_target(self.needs(self.state("deployed"))):
            options["failure_target"] = self.targets.failure
            if not {"target_mlu", "gap", "max_tunnels"} & self.request.given.keys():
                options["gap"] = USUAL_GAP
        request = Request.of(from_plan=self.deployed, **options).changed(back_tests=False)
        return Planner(self.network).plan(self.series, request)

    def capacity_planner(
        self, name: str, plan: Plan, prices: Prices, yearly: np.ndarray
    ) -> CapacityPlanner:
        """For that routing. Only the `new` one may change its tunnels."""
        start, known = self.state(name, plan), [self.state(name, plan).config]
        is_held = any(tunnel.foreign for tunnel in plan.tunnels)
        if name == "new":  # it may also keep what is deployed, or have no tunnels
            is_free = not (is_held or {"max_changes", "constraints"} & self.request.given.keys())
            known[:0] = [self.state("deployed").config, *([Config()] if is_free else [])]

        def question(built: Built, quarter: int) -> Question:
            network = with_changes(start.topology, [x.change for x in built], (), ())
            series = replace(self.series, volumes=self.series.volumes * yearly ** (quarter / 4))

            def steered(upgraded: Topology, config: Config) -> Config:
                job = Planner(upgraded).job(series, self.request.as_planned(), self.deployed)
                return steer(job, config, *self.targets[:2]).config

            igp = Snapshot(network, platform=start.platform)
            return Question(igp, series.volumes, self.targets, self.outages, steered)

        return CapacityPlanner(
            question, prices, known, name == "new" and self.request.method.searches
        )


def _of_today(topology: Topology, name: str, has_new_links: bool) -> list[str]:
    """A new link stays up, though it joins the same routers as one that goes down."""
    outages = outages_named(topology, name, "--down")
    if not has_new_links or outages[0].kind != "link":
        return [name]
    return [f"link {topology.link_numbers[outage.links[0]]}" for outage in outages]

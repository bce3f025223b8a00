"""The planning calls."""

import os
import time
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

from enero.agents.catalogue import Model
from enero.bounds.lower_bound import checked_bound, series_bound
from enero.inputs.constraints import ConstraintsSource, read_constraints
from enero.inputs.options import Reading
from enero.inputs.plans import PlanSource, read_plan
from enero.inputs.sources import as_series, as_topology
from enero.inputs.values.units import mixed_units_warning
from enero.network.paths import PathTable
from enero.network.plan import (
    MetricChange,
    Plan,
    Step,
    changes_between,
    link_loads,
    named_metrics,
    named_tunnels,
)
from enero.network.topology import Metrics, require_router_metrics
from enero.planning.job import Job
from enero.planning.methods import Outcome, Stopwatch
from enero.planning.models import find_model
from enero.planning.options import LEARNED, Options
from enero.planning.tunnels import TunnelPlanner
from enero.planning.warmup import (
    load_method,
    load_metric_search,
    load_network_kernels,
    load_scenarios,
)
from enero.search.stopping import Deadline

# Of a time limit. The rest is for starting up, pruning and writing the plan.
_SOLVING_SHARE, _RESERVE_SHARE = 0.88, 0.04
_BOUND_SHARE = 0.25  # of the time that is left, at most


class Planner:
    """Plans for one topology. It keeps the path table and the model from matrix to matrix."""

    def __init__(
        self,
        topology: Any,
        *,
        routing: str = "ecmp",
        model: str | os.PathLike[str] | None = None,
        **reading: Any,
    ) -> None:
        """The further keywords say how to read the inputs: see docs/inputs.md."""
        self._routing, self._model_name, self._watch = routing, model, Stopwatch()
        self._reading = Reading(**reading)
        with self._watch.timing("read"):
            self._topology = as_topology(topology, self._reading)
        load_network_kernels()
        with self._watch.timing("paths"):
            self._table = PathTable.of(self._topology, routing)

    @property
    def nodes(self) -> tuple[str, ...]:
        """The labels, in the order that an array of traffic must follow."""
        return self._topology.labels

    def optimize(
        self,
        traffic: Any,
        *,
        method: str = "full",
        max_tunnels: int | None = None,
        time_limit: float | None = None,
        from_plan: PlanSource | None = None,
        max_changes: int | None = None,
        target_mlu: float | None = None,
        gap: float | None = None,
        max_midpoints: int = 2,
        seed: int = 0,
        protect: bool = False,
        constraints: ConstraintsSource | None = None,
        max_metric_changes: int = 0,
        asymmetric_metrics: bool = False,
    ) -> Plan:
        """Plan for a matrix, or make one plan for a series. docs/planning.md has the options."""
        limits = max_tunnels, time_limit, from_plan, max_changes, target_mlu, gap, max_midpoints
        metric_options = max_metric_changes, asymmetric_metrics
        options = Options(method, *limits, seed, protect, constraints, *metric_options)
        topology, table, routing = self._topology, self._table, self._routing
        if max_metric_changes:
            require_router_metrics(topology, routing)
        # The first plan also answers for reading the topology and building the table.
        watch, self._watch = self._watch, Stopwatch()
        with watch.timing("read"):
            series = as_series(traffic, topology, self._reading)
            deployed, metrics, notes = {}, Metrics(), list[str]()
            if from_plan is not None:
                stored = read_plan(from_plan)
                deployed = stored.placed(topology, table.distances)
                metrics, notes = stored.metrics.placed(topology, routing)
            rules = None if constraints is None else read_constraints(constraints, topology)
        options = options.for_matrices(len(series.volumes))
        model, origin = self._model if options.method in LEARNED else (None, None)
        load_method(options, model)
        if max_metric_changes:
            load_metric_search()
        deadline = Deadline()
        if time_limit is not None:
            if protect or len(series.volumes) > 1:
                load_scenarios()
            seconds = _SOLVING_SHARE * time_limit - sum(watch.seconds.values())
            deadline = Deadline(time.perf_counter() + seconds, _RESERVE_SHARE * time_limit)
        job = Job(topology, routing, table, series.volumes, deployed, metrics, rules, options)
        with deadline.catching_ctrl_c():
            outcome, bound, before = _solve(job, model, deadline, watch)
        after = outcome.loads.max(axis=1)
        tunnels, warnings = outcome.tunnels, notes + outcome.warnings
        mlu, volumes = topology.mlu(after), series.volumes.max(axis=0)
        if target_mlu is not None and mlu > target_mlu * (1 + 1e-9):
            why = "No plan can reach" if target_mlu < bound else "This plan does not reach"
            warnings.append(f"{why} the target MLU of {target_mlu:g}.")
        if any(len(via) > max_midpoints for via in tunnels.values()):
            warnings.append("Deployed tunnels with two midpoints were kept as they are.")
        if options.method != method and self._model_name is not None:
            warnings.append("The model was not used: the search alone plans such a job.")
        if max_metric_changes and model and not model.guide:
            warnings.append(
                "This model has no guide, so a rule ranked the metric changes. Train a new one."
            )
        if outcome.rollout and (self._reading.weight_rule or (topology.weights == 1).all()):
            warnings.append(
                "The new metrics suit only routers whose metrics are these weights. If the weights "
                "were assumed, plan again with the routers' own."
            )
        if deadline.interrupted:
            warnings.append("Interrupted: this is the best plan found so far.")
        return Plan(
            self._routing,
            options.method,
            origin,
            topology.mlu(before),
            mlu,
            bound,
            named_tunnels(topology, volumes, tunnels),
            link_loads(
                topology, before, after, with_loops=bool(outcome.metrics or outcome.rollout)
            ),
            watch.seconds,
            None if from_plan is None else changes_between(topology, volumes, deployed, tunnels),
            (*topology.notes, *series.notes, *mixed_units_warning(topology.mlu(before)), *warnings),
            len(series.volumes),
            outcome.protection,
            _in_order(named_metrics(topology, outcome.metrics), outcome.rollout),
            outcome.rollout,
        )

    @cached_property
    def _model(self) -> tuple[Model, str]:
        return find_model(self._model_name)


def _solve(
    job: Job, model: Model | None, deadline: Deadline, watch: Stopwatch
) -> tuple[Outcome, float, np.ndarray]:
    """The plan, its bound, and each link's peak load under IGP routing."""
    with watch.timing("bound"):
        started = time.perf_counter()
        igp_loads = job.table.series_loads(job.volumes)
        deadline = deadline.sooner(time.perf_counter() - started)  # for the plan's loads
        seconds = _BOUND_SHARE * deadline.seconds_left()
        bound = series_bound(
            job.topology, job.volumes, igp_loads, seconds, lambda: deadline.interrupted
        )
    outcome = plan_changes(TunnelPlanner(job, bound.value, igp_loads, model, deadline, watch))
    if not bound.converged:
        outcome.warnings.append("The lower bound did not converge. It holds, but may be loose.")
    value, doubts = checked_bound(bound.value, job.topology.mlu(outcome.loads.max(axis=1)))
    outcome.warnings += doubts
    return outcome, value, igp_loads.max(axis=1)


def plan_changes(planner: TunnelPlanner) -> Outcome:
    """All of planning that comes after the bound."""
    if not planner.job.options.max_metric_changes:
        return planner.plan(planner.job.deployed_metrics, planner.deadline)
    from enero.planning.metrics import plan_with_metrics

    return plan_with_metrics(planner)


def _in_order(
    changes: tuple[MetricChange, ...], steps: tuple[Step, ...]
) -> tuple[MetricChange, ...]:
    """Those that are deployed, and then the others as the steps make them."""
    turns = {each.link: turn for turn, step in enumerate(steps) for each in step.metric_changes}
    return tuple(sorted(changes, key=lambda change: turns.get(change.link, -1)))


def optimize(
    topology: Any,
    traffic: Any,
    *,
    routing: str = "ecmp",
    model: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Plan:
    """Plan changes that lower the MLU. The other options are `Planner`'s and its `optimize`'s."""
    reading = {key.name: options.pop(key.name) for key in fields(Reading) if key.name in options}
    return Planner(topology, routing=routing, model=model, **reading).optimize(traffic, **options)

"""The planning calls."""

import os
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from enero.agents.catalogue import Model
from enero.bounds.lower_bound import Bound, checked_bound, series_bound
from enero.inputs.constraints import ConstraintsSource, read_constraints
from enero.inputs.failures import ScenariosSource, chosen_outages
from enero.inputs.options import Reading
from enero.inputs.plans import PlanSource, read_plan
from enero.inputs.sources import as_series, as_topology
from enero.inputs.values.units import mixed_units_warning
from enero.network.paths import PathTable, link_lengths
from enero.network.plan import Estimate, Plan
from enero.network.topology import Metrics, require_router_metrics
from enero.network.traffic import ESTIMATED, Series
from enero.network.tunnels import Tunnels
from enero.planning.advice import advice
from enero.planning.failure_goal import FailureGoal
from enero.planning.job import Job
from enero.planning.methods import Outcome, Stopwatch
from enero.planning.models import find_model
from enero.planning.options import LEARNED, Options
from enero.planning.results import Unplaced, job_warnings, written_plan
from enero.planning.sparse import FEWEST_NODES, is_sparse, pairs_in_use
from enero.planning.tunnels import TunnelPlanner
from enero.planning.warmup import (
    load_finishing,
    load_method,
    load_metric_search,
    load_network_kernels,
)
from enero.search.stopping import Deadline
from enero.support.activity import doing
from enero.support.threads import count_cores

# Of a time limit. The reserve is for finishing, and the rest for starting and writing the plan.
_SOLVING_SHARE, _RESERVE_SHARE = 0.84, 0.08
_SHARE_BEFORE_SPLITS = 0.5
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
        link_lengths(self._topology, routing)  # refuses an unknown routing
        if self._topology.node_count < FEWEST_NODES:  # or else the traffic decides
            with self._watch.timing("paths"):
                _ = self._table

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
        adjacency_segments: bool = False,
        max_paths: int = 1,
        balance: bool = False,
        threads: int | None = None,
        failure_target: float | None = None,
        fail: str | Sequence[str] | None = None,
        scenarios: ScenariosSource | None = None,
        liveness: bool = False,
    ) -> Plan:
        """Plan for a matrix, or make one plan for a series. docs/planning.md has the options."""
        limits = max_tunnels, time_limit, from_plan, max_changes, target_mlu, gap, max_midpoints
        metric_options = max_metric_changes, asymmetric_metrics
        wider = (
            adjacency_segments,
            max_paths,
            balance,
            count_cores() if threads in (None, 0) else threads,
        )
        options = replace(
            Options(method, *limits, seed, protect, constraints, *metric_options, 1.0, *wider),
            failure_target=failure_target,
            fail=fail,
            scenarios=scenarios,
            liveness=liveness,
        )
        if max_metric_changes:
            require_router_metrics(self._topology, self._routing)
        # The first plan also answers for reading the topology and building the table.
        watch, self._watch = self._watch, Stopwatch()
        job, series, unplaced = self._job(traffic, options, watch)
        model, origin = self._model if job.options.method in LEARNED else (None, None)
        load_method(job.options, model, job.topology.node_count)
        if max_metric_changes:
            load_metric_search()
        deadline = Deadline()
        if time_limit is not None:
            load_finishing(job.options, has_scenarios=options.has_failures or len(job.volumes) > 1)
            seconds = _SOLVING_SHARE * time_limit - sum(watch.seconds.values())
            deadline = Deadline(time.perf_counter() + seconds, _RESERVE_SHARE * time_limit)
        with deadline.catching_ctrl_c():
            planner, outcome, bound = _solve(job, model, deadline, watch)
            with watch.timing("search"):
                said = advice(planner, outcome, bound)
        if options.failure_target and outcome.protection:
            with watch.timing("search"):
                planner.job.failures.judge(
                    outcome, job.topology, job.routing, job.volumes, job.options, deadline
                )
        warnings = [
            *series.notes,
            *mixed_units_warning(job.topology.mlu(planner.igp_loads.max(axis=1))),
        ]
        warnings += [*unplaced.notes, *outcome.warnings, *job_warnings(job, outcome, bound.value)]
        if job.options.method != method and self._model_name is not None:
            warnings.append("The model was not used: the search alone plans such a job.")
        if max_metric_changes and model and not model.guide:
            warnings.append(
                "This model has no guide, so a rule ranked the metric changes. Train a new one."
            )
        if outcome.rollout and (self._reading.weight_rule or (job.topology.weights == 1).all()):
            warnings.append(
                "The new metrics suit only routers whose metrics are these weights. If the weights "
                "were assumed, plan again with the routers' own."
            )
        if deadline.interrupted:
            warnings.append("Interrupted: this is the best plan found so far.")
        plan = written_plan(planner, outcome, bound.value, unplaced)
        if ESTIMATED in series.notes:
            mlus = (outcome.loads.T / job.topology.capacities).max(axis=1)
            plan = replace(plan, estimate=Estimate(*np.quantile(mlus, [0, 0.5, 1]).tolist()))
        return replace(plan, model=origin, warnings=(*job.topology.notes, *warnings), advice=said)

    def _job(
        self, traffic: Any, options: Options, watch: Stopwatch
    ) -> tuple[Job, Series, Unplaced]:
        topology, routing, unplaced = self._topology, self._routing, Unplaced([], (), [])
        doing("Reading")
        with watch.timing("read"):
            series = as_series(traffic, topology, self._reading)
            stored = None if options.from_plan is None else read_plan(options.from_plan)
        options = options.for_matrices(len(series.volumes)).with_intact_goal()
        is_plain = len(series.volumes) == 1 and not (
            options.has_failures or options.max_metric_changes
        )
        sparse = is_plain and options.method in ("full", "search") and is_sparse(series.volumes)
        sparse = sparse and not (stored and stored.metrics.changes)
        doing("Finding the paths")
        with watch.timing("paths") if sparse or "_table" not in vars(self) else nullcontext():
            table = (
                PathTable.of(topology, routing, series.volumes[0] > 0) if sparse else self._table
            )
        deployed, metrics, rules = Tunnels(), Metrics(), None
        with watch.timing("read"):
            if stored:
                deployed, gone = stored.surviving(topology, table.distances)
                metrics, notes = stored.metrics.placed(topology, routing)
                idle = stored.metrics.on_links_that_are_down(topology, routing)
                unplaced = Unplaced([x for x in stored.tunnels if x.ends in gone], idle, notes)
                if gone:
                    cause = next(iter(gone.values())).removesuffix(" Remove the tunnel.")
                    notes.append(
                        f"Deployed tunnels that no longer work were removed: {len(gone)}. {cause}"
                    )
                if sparse:
                    table = PathTable.of(topology, routing, pairs_in_use(series.volumes, deployed))
            if options.constraints is not None:
                rules = read_constraints(options.constraints, topology, table.delays)
        inputs = topology, routing, table, series.volumes, deployed, metrics, rules
        outages = []
        if options.has_failures:
            usual = ("link", "scenario") if options.protect else None
            outages = chosen_outages(topology, options.fail or usual, options.scenarios)
        loses_nodes = any(x.nodes and x.kind in ("node", "scenario") for x in outages)
        if loses_nodes and not options.liveness and options.max_midpoints > 1:
            options = replace(options, max_midpoints=1)
            unplaced.notes.append(
                "Each tunnel has one midpoint, since a second one's failure would lose its "
                "traffic. Give --liveness if your head-ends run S-BFD."
            )
        return Job(*inputs, options, sparse, FailureGoal(outages)), series, unplaced

    @cached_property
    def _table(self) -> PathTable:
        return PathTable.of(self._topology, self._routing)

    @cached_property
    def _model(self) -> tuple[Model, str]:
        return find_model(self._model_name)


def _solve(
    job: Job, model: Model | None, deadline: Deadline, watch: Stopwatch
) -> tuple[TunnelPlanner, Outcome, Bound]:
    doing("Finding the lower bound")
    with watch.timing("bound"):
        started = time.perf_counter()
        igp_loads = job.table.series_loads(job.volumes)
        deadline = deadline.sooner(time.perf_counter() - started)  # for the plan's loads
        seconds, threads = _BOUND_SHARE * deadline.seconds_left(), int(job.options.threads)
        if target := job.options.failure_target:
            goal = job.failures.for_target(
                target, job.topology, job.routing, job.volumes, deadline.share(_BOUND_SHARE)
            )
            job = replace(job, failures=goal)
        bound = series_bound(
            job.topology, job.volumes, igp_loads, seconds, lambda: deadline.interrupted, threads
        )
    doing("Searching")
    outcome = plan_changes(
        planner := TunnelPlanner(job, bound.value, igp_loads, model, deadline, watch)
    )
    if not bound.converged:
        outcome.warnings.append("The lower bound did not converge. It holds, but may be loose.")
    value, doubts = checked_bound(bound.value, job.topology.mlu(outcome.loads.max(axis=1)))
    outcome.warnings += doubts
    return planner, outcome, bound._replace(value=value)


def plan_changes(planner: TunnelPlanner, finished: bool = True) -> Outcome:
    """All of planning that comes after the bound."""
    finish = planner.finish if finished else lambda *_: None
    share = _SHARE_BEFORE_SPLITS if planner.job.options.max_paths > 1 else 1.0
    if planner.job.options.max_metric_changes:
        from enero.planning.metrics import plan_with_metrics

        return plan_with_metrics(planner, finish, share)
    outcome = planner.plan(planner.job.deployed_metrics, planner.deadline.share(share))
    finish(outcome, planner.deadline)
    return outcome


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

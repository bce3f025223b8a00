"""The planning calls."""

import os
import time
from functools import cached_property
from typing import Any

import numpy as np

from enero.agents.catalogue import Model
from enero.formats.inputs import as_topology, as_traffic, place_of
from enero.formats.plans import PlanSource, read_tunnels
from enero.moves.state import Demands
from enero.network.errors import InputError
from enero.network.paths import PathTable, Tunnels
from enero.network.plan import Plan, changes_between, link_loads, named_tunnels
from enero.planning.methods import Outcome, solve
from enero.planning.models import find_model
from enero.planning.options import LEARNED, Options
from enero.planning.stopwatch import Stopwatch
from enero.planning.warmup import load_method, load_network_kernels
from enero.solvers.bound import lower_bound
from enero.solvers.problem import Problem
from enero.solvers.stopping import Deadline

_BOUND_SHARE = 0.25  # of a time limit, at most
# Of a time limit too. The rest is for starting up, pruning and writing the plan.
_SOLVING_SHARE, _RESERVE_SHARE = 0.88, 0.04


class Planner:
    """Plans for one topology. It keeps the path table and the model from matrix to matrix."""

    def __init__(
        self, topology: Any, *, routing: str = "ecmp", model: str | os.PathLike[str] | None = None
    ) -> None:
        self._routing, self._model_name, self._watch = routing, model, Stopwatch()
        with self._watch.timing("read"):
            self._topology = as_topology(topology)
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
    ) -> Plan:
        """Plan tunnels for one traffic matrix. docs/planning.md describes the options."""
        options = Options(
            method,
            max_tunnels,
            time_limit,
            from_plan,
            max_changes,
            target_mlu,
            gap,
            max_midpoints,
            seed,
        )
        topology, table = self._topology, self._table
        # The first plan also answers for reading the topology and building the table.
        watch, self._watch = self._watch, Stopwatch()
        with watch.timing("read"):
            demands = as_traffic(traffic, topology)
            deployed = {} if from_plan is None else read_tunnels(from_plan, topology, table)
        volumes = demands.volumes
        for source, destination in table.unroutable(volumes)[:1]:
            raise InputError(
                f"{place_of(traffic, 'traffic')}: The demand from {topology.labels[source]!r} to "
                f"{topology.labels[destination]!r} has no path. Remove it, or add links."
            )
        model, origin = self._model if method in LEARNED else (None, None)
        load_method(options, model)
        deadline = Deadline()
        if time_limit is not None:
            seconds = _SOLVING_SHARE * time_limit - sum(watch.seconds.values())
            deadline = Deadline(time.perf_counter() + seconds, _RESERVE_SHARE * time_limit)
        with deadline.catching_ctrl_c():
            outcome, bound = self._solve(volumes, deployed, options, model, deadline, watch)
            before, after = table.loads(volumes), table.loads(volumes, outcome.tunnels)
        if topology.mlu(after) > topology.mlu(before):
            if max_changes is None or len(deployed) <= max_changes:
                outcome.tunnels, after = {}, before
            else:
                outcome.warnings.append("IGP routing would be better, but is beyond --max-changes.")
        mlu = topology.mlu(after)
        if target_mlu is not None and mlu > target_mlu * (1 + 1e-9):
            why = "No plan can reach" if target_mlu < bound else "This plan does not reach"
            outcome.warnings.append(f"{why} the target MLU of {target_mlu:g}.")
        if any(len(via) > max_midpoints for via in outcome.tunnels.values()):
            outcome.warnings.append("Deployed tunnels with two midpoints were kept as they are.")
        if deadline.interrupted:
            outcome.warnings.append("Interrupted: this is the best plan found so far.")
        changes = None
        if from_plan is not None:
            changes = changes_between(topology, volumes, deployed, outcome.tunnels)
        return Plan(
            self._routing,
            method,
            origin,
            topology.mlu(before),
            mlu,
            min(bound, mlu),
            named_tunnels(topology, volumes, outcome.tunnels),
            link_loads(topology, before, after),
            watch.seconds,
            changes,
            (*topology.notes, *demands.notes, *outcome.warnings),
        )

    @cached_property
    def _model(self) -> tuple[Model, str]:
        return find_model(self._model_name)

    def _solve(
        self,
        volumes: np.ndarray,
        deployed: Tunnels,
        options: Options,
        model: Model | None,
        deadline: Deadline,
        watch: Stopwatch,
    ) -> tuple[Outcome, float]:
        with watch.timing("bound"):
            seconds = _BOUND_SHARE * deadline.seconds_left()
            bound = lower_bound(self._topology, volumes, seconds, lambda: deadline.interrupted)
        with watch.timing("search"):
            problem = pose_problem(self._table, volumes, deployed, options, bound.value, deadline)
        if volumes.any():
            outcome = solve(problem, options, model, watch)
        else:
            outcome = Outcome(dict(list(deployed.items())[problem.max_changes :]))
        if not bound.converged:
            outcome.warnings.append("The lower bound did not converge. It holds, but may be loose.")
        return outcome, bound.value


def optimize(
    topology: Any,
    traffic: Any,
    *,
    routing: str = "ecmp",
    model: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Plan:
    """Plan tunnels that lower the MLU. The other options are those of `Planner.optimize`."""
    return Planner(topology, routing=routing, model=model).optimize(traffic, **options)


def pose_problem(
    table: PathTable,
    volumes: np.ndarray,
    deployed: Tunnels,
    options: Options,
    bound: float,
    deadline: Deadline,
) -> Problem:
    demands = Demands.of(table, volumes, deployed)
    count = len(demands.volumes)
    max_tunnels, max_changes = (
        count if limit is None else int(min(limit, count))
        for limit in (options.max_tunnels, options.max_changes)
    )
    if len(deployed) - max_tunnels > max_changes:
        raise InputError(
            f"{len(deployed)} tunnels are deployed, so --max-tunnels {max_tunnels} takes at least "
            f"{len(deployed) - max_tunnels} changes. Raise it, or --max-changes."
        )
    limits = int(options.max_midpoints), max_tunnels, max_changes
    goal, seed = options.goal(bound), int(options.seed or 0)
    return Problem(table, demands, bound, goal, deadline, seed, *limits, demands.encode(deployed))

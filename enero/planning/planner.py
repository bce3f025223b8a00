"""The planning calls."""

import os
import time
from dataclasses import fields
from functools import cached_property
from typing import Any

from enero.agents.catalogue import Model
from enero.inputs.constraints import ConstraintsSource, read_constraints
from enero.inputs.options import Reading
from enero.inputs.plans import PlanSource, read_plan
from enero.inputs.sources import as_series, as_topology
from enero.inputs.values.units import mixed_units_warning
from enero.network.paths import PathTable
from enero.network.plan import Plan, changes_between, link_loads, named_tunnels
from enero.planning.job import Job
from enero.planning.methods import Stopwatch
from enero.planning.models import find_model
from enero.planning.options import LEARNED, Options
from enero.planning.warmup import load_method, load_network_kernels, load_scenarios
from enero.search.stopping import Deadline

# Of a time limit. The rest is for starting up, pruning and writing the plan.
_SOLVING_SHARE, _RESERVE_SHARE = 0.88, 0.04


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
    ) -> Plan:
        """Plan tunnels for a matrix, or one set for a series. docs/planning.md has the options."""
        limits = max_tunnels, time_limit, from_plan, max_changes, target_mlu, gap, max_midpoints
        options = Options(method, *limits, seed, protect, constraints)
        topology, table = self._topology, self._table
        # The first plan also answers for reading the topology and building the table.
        watch, self._watch = self._watch, Stopwatch()
        with watch.timing("read"):
            series = as_series(traffic, topology, self._reading)
            deployed = {}
            if from_plan is not None:
                deployed = read_plan(from_plan).placed(topology, table.distances)
            rules = None if constraints is None else read_constraints(constraints, topology)
        options = options.for_matrices(len(series.volumes))
        model, origin = self._model if options.method in LEARNED else (None, None)
        load_method(options, model)
        deadline = Deadline()
        if time_limit is not None:
            if protect or len(series.volumes) > 1:
                load_scenarios()
            seconds = _SOLVING_SHARE * time_limit - sum(watch.seconds.values())
            deadline = Deadline(time.perf_counter() + seconds, _RESERVE_SHARE * time_limit)
        job = Job(topology, self._routing, table, series.volumes, deployed, rules, options)
        with deadline.catching_ctrl_c():
            outcome, bound, before, after = job.solve(model, deadline, watch)
        tunnels, warnings = outcome.tunnels, outcome.warnings
        mlu, volumes = topology.mlu(after), series.volumes.max(axis=0)
        if target_mlu is not None and mlu > target_mlu * (1 + 1e-9):
            why = "No plan can reach" if target_mlu < bound else "This plan does not reach"
            warnings.append(f"{why} the target MLU of {target_mlu:g}.")
        if any(len(via) > max_midpoints for via in tunnels.values()):
            warnings.append("Deployed tunnels with two midpoints were kept as they are.")
        if options.method != method and self._model_name is not None:
            warnings.append("The model was not used: the search alone plans such a job.")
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
            link_loads(topology, before, after),
            watch.seconds,
            None if from_plan is None else changes_between(topology, volumes, deployed, tunnels),
            (*topology.notes, *series.notes, *mixed_units_warning(topology.mlu(before)), *warnings),
            len(series.volumes),
            outcome.protection,
        )

    @cached_property
    def _model(self) -> tuple[Model, str]:
        return find_model(self._model_name)


def optimize(
    topology: Any,
    traffic: Any,
    *,
    routing: str = "ecmp",
    model: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Plan:
    """Plan tunnels that lower the MLU. The other options are `Planner`'s and its `optimize`'s."""
    reading = {key.name: options.pop(key.name) for key in fields(Reading) if key.name in options}
    return Planner(topology, routing=routing, model=model, **reading).optimize(traffic, **options)

"""The planning calls: they read the inputs and the request, and hand a `Job` to `solve`."""

import inspect
import os
import time
from dataclasses import replace
from functools import cache
from typing import Any

from enero.inputs.constraints import read_constraints
from enero.inputs.failures import chosen_outages
from enero.inputs.options import READING_OPTIONS, Reading
from enero.inputs.plans import read_plan
from enero.inputs.sources import as_series, as_topology
from enero.model.constraints import Constraints, routers_without_sid
from enero.model.notes import Notes
from enero.model.plan import Plan
from enero.model.request import OPTIONS, Platform, Request, as_typed
from enero.model.topology import Topology, require_router_metrics
from enero.model.traffic import ESTIMATED, Series
from enero.routing.paths import PathTable
from enero.routing.snapshot import Snapshot
from enero.search.stopping import Deadline
from enero.solve.deployment import Deployment
from enero.solve.job import Job
from enero.solve.models import find_model, with_model
from enero.solve.solve import solve
from enero.solve.sparse import is_sparse, pairs_in_use
from enero.solve.stopwatch import Stopwatch
from enero.solve.warmup import load_for, load_network_kernels
from enero.support.activity import doing
from enero.support.errors import InputError
from enero.support.threads import count_cores

# Of a time limit. The reserve is for finishing, and the rest for starting and writing the plan.
_SOLVING_SHARE, _RESERVE_SHARE = 0.84, 0.08


class Planner:
    """Plans for one topology. It keeps the paths and the model from matrix to matrix.

    Its `optimize(traffic, **options)` takes the planning options. Its `nodes` are the labels, in
    the order that an array of traffic must follow.
    """

    def __init__(
        self,
        topology: Any,
        *,
        routing: str | None = None,
        model: str | os.PathLike[str] | None = None,
        **reading: Any,
    ) -> None:
        """The further keywords say how to read the inputs."""
        self._options = Request.of(routing=routing, model=model).given
        self._reading, self._watch = Reading(**reading), Stopwatch()
        with self._watch.timing("read"):
            self._topology = as_topology(topology, self._reading)
        load_network_kernels()
        self._igp, self._model = cache(self._new_igp), cache(find_model)
        self._table = cache(self._new_table)

    @property
    def nodes(self) -> tuple[str, ...]:
        """The labels, in the order that an array of traffic must follow."""
        return self._topology.labels

    def optimize(self, traffic: Any, **options: Any) -> Plan:
        """Plan for a matrix, or make one plan for a series.

        An option that is None is as `from_plan` has it, or else has its default.
        """
        return self.plan(traffic, Request.of(**{**self._options, **options}))

    def plan(self, traffic: Any, request: Request) -> Plan:
        """The same, for enero's own analyses."""
        try:
            return self._plan(traffic, request, self._watch)
        finally:
            self._watch = Stopwatch()  # only the first plan answers for reading the topology

    def _plan(self, traffic: Any, asked: Request, watch: Stopwatch) -> Plan:
        doing("Reading")
        with watch.timing("read"):
            source = asked.deployed.from_plan
            stored = None if source is None else read_plan(source)
            request = asked.following(stored) if stored else asked
            request.require_consistent()
            series = as_series(traffic, self._topology, self._reading.following(stored))
            job = self.job(series, request.as_planned(), stored)
        if request.method.learned:
            job = with_model(job, self._model)
        load_for(job)
        deadline = Deadline()
        if (limit := request.search.time_limit) is not None:
            seconds = _SOLVING_SHARE * limit - sum(watch.seconds.values())
            deadline = Deadline(time.perf_counter() + seconds, _RESERVE_SHARE * limit)
        plan, kept = solve(job, deadline), stored_options(request)
        notes = Notes([*job.topology.notes, *series.notes, *job.deployment.notes])
        if typed := as_typed({name: x for name, x in kept.items() if name not in asked.given}):
            notes.info("options-kept", f"These options are kept from the earlier plan: {typed}.")
        if job.constraints and job.constraints.unresolved is not None:
            start, end = divmod(int(job.constraints.unresolved.argmax()), len(self.nodes))
            notes.info(
                "unresolved-sids",
                f"No tunnel has a segment from {self.nodes[start]!r} to {self.nodes[end]!r}, or "
                "between other routers where the first cannot resolve the second's SID. Passing "
                "SIDs between areas would allow more tunnels.",
            )
        if kept.get("max_midpoints", 1) > job.request.routes.max_midpoints:
            notes.warn(
                "one-midpoint",
                "Each tunnel has one midpoint, since a second one's failure would lose its "
                "traffic. Give --liveness if your head-ends run S-BFD.",
            )
        return replace(plan, notes=(*notes, *plan.notes), request=kept, overhead=series.overhead)

    def job(self, series: Series, request: Request, stored: Plan | None) -> Job:
        watch = self._watch
        topology, volumes, routing = self._topology, series.volumes, request.platform.routing
        _require_plannable(topology, series, request)
        request = request.changed(threads=request.search.threads or count_cores())
        igp = replace(self._igp(routing), platform=request.platform)
        deployment = Deployment.of(stored, igp, request.deployed.take_over)
        config, failures = deployment.snapshot.config, request.failures
        if sparse := request.method.searches and is_sparse(volumes):
            with watch.timing("paths"):
                table = PathTable.of(topology, routing, pairs_in_use(volumes, config.tunnels))
        else:
            table = self._table(routing)
        rules = None
        if request.routes.constraints is not None:
            rules = read_constraints(request.routes.constraints, topology, table.delays)
        if routers_without_sid(topology) or (not topology.is_flat and igp.unresolved.any()):
            request.require("keeps_rules", {"plan with LANs, or with SIDs that some lack": True})
            rules, splits = rules or Constraints.none(topology), request.routes.max_paths > 1
            rules = rules.with_routers(topology, igp.unresolved, splits)
        return Job(
            deployment,
            volumes,
            request,
            table,
            deployment.holding(rules),
            is_sparse=sparse,
            is_estimate=ESTIMATED in series.notes,
            outages=tuple(chosen_outages(topology, None, failures.scenarios)),
            targeted=frozenset(chosen_outages(topology, failures.fail, failures.scenarios)),
            watch=watch,
        )

    def _new_igp(self, routing: Any) -> Snapshot:
        return Snapshot(self._topology, platform=Platform(routing))

    def _new_table(self, routing: str) -> PathTable:
        doing("Finding the paths")
        with self._watch.timing("paths"):
            return self._igp(routing).paths


def optimize(topology: Any, traffic: Any, **options: Any) -> Plan:
    """Plan changes that lower the MLU, and return the `Plan`.

    It takes the planning options, and those for reading.
    """
    reading = Reading.taken_from(options)
    return Planner(topology, **vars(reading)).optimize(traffic, **options)


def _require_plannable(topology: Topology, series: Series, request: Request) -> None:
    if request.budget.max_metric_changes:
        require_router_metrics(topology, request.platform.routing)
        if topology.has_assumed_weights:
            raise InputError(
                "The topology does not give every link's metric, so enero assumed them, and new "
                "ones would be wrong on the routers. Give their own metrics or, if they really "
                "follow a rule, name it with --weights."
            )
    count = len(series.volumes)
    request.require(
        "keeps_rules", {f"plan with {count} matrices at once (--matrix picks one)": count > 1}
    )


def stored_options(request: Request) -> dict[str, Any]:
    """As a plan holds them: with the contents of each file, and always with `liveness`."""
    stored: dict[str, Any] = {"liveness": False}
    for name, value in request.given.items():
        if OPTIONS[name].is_stored and OPTIONS[name].kind is dict:
            from enero.inputs.files.yaml_tree import document_of

            stored[name] = document_of(value, name).plain() or {}
        elif OPTIONS[name].is_stored:
            stored[name] = ",".join(value) if isinstance(value, list | tuple) else value
    return stored


def _show_keywords(function: Any, *names: str) -> None:
    """So that `help` and an editor's completion list the options."""
    *own, _ = inspect.signature(function).parameters.values()
    more = (inspect.Parameter(x, inspect.Parameter.KEYWORD_ONLY, default=None) for x in names)
    function.__signature__ = inspect.Signature([*own, *more], return_annotation=Plan)


_show_keywords(Planner.optimize, *OPTIONS)
_show_keywords(optimize, *OPTIONS, *READING_OPTIONS)

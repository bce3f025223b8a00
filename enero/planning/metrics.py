"""Plans the metric changes of one job, with the tunnels that go with them."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from enero.network.topology import Metrics
from enero.network.tunnels import Tunnels, by_segment
from enero.planning.methods import Outcome
from enero.planning.rollout import Rollout
from enero.planning.tunnels import TunnelPlanner
from enero.search.metrics.guide_weights import NO_GUIDE
from enero.search.metrics.limits import MetricLimits
from enero.search.metrics.parameters import DEFAULTS, GUIDED
from enero.search.metrics.solve import Judged, MetricProblem, search_metrics, usual_work
from enero.search.stopping import WORK_A_SECOND, Deadline
from enero.support.errors import InputError

_ROUND_SECONDS = 1e-7  # for each pair and matrix: roughly what a round costs before any search


def plan_with_metrics(
    planner: TunnelPlanner, finish: Callable[[Outcome, Deadline], None], time_share: float
) -> Outcome:
    """With no time limit, it is never worse than the plan that changes no metric.

    `time_share` is of the time that is left, and the rest goes to `finish`.
    """
    job, options = planner.job, planner.job.options
    share, guide = _unchanged_share(planner), planner.model.guide if planner.model else None
    unchanged = planner.plan(job.deployed_metrics, planner.deadline.share(share))
    is_unchecked = options.has_failures and unchanged.protection is None
    if is_unchecked or planner.deadline.seconds_left() <= _ROUND_SECONDS * job.volumes.size:
        unchanged.warnings.append("No time was left to look for metric changes.")
        finish(unchanged, planner.deadline)
        return unchanged
    with planner.watch.timing("search"):
        judge, limits, started = _Judge(planner), _limits(planner), time.perf_counter()
        rollout = Rollout(job, limits)  # it measures one state, which shows what ordering will cost
        steps = min(options.max_metric_changes, job.topology.link_count) + 2
        for_ordering = 1.5 * steps * (time.perf_counter() - started)
        deadline = planner.deadline.sooner(min(for_ordering, planner.deadline.seconds_left() / 2))
        problem = MetricProblem(
            topology=job.topology.with_metrics(job.deployed_metrics),
            volumes=job.volumes,
            limits=limits,
            budget=min(options.max_metric_changes, len(limits.circuits)),
            goal=options.goal(planner.bound),
            may_change_tunnels=options.max_changes != 0 and options.max_tunnels != 0,
            deployed=job.deployed if options.max_tunnels != 0 else {},
            fixed=job.fixed,
            worst_failure=unchanged.protection.mlu_before if unchanged.protection else 0.0,
            judge=judge,
            seed=int(options.seed or 0),
            parameters=GUIDED if guide else DEFAULTS,
            guide=guide.layers if guide else NO_GUIDE,
            effort=options.effort,
        )
        best = search_metrics(problem, judge.judged({}, unchanged), deadline.share(time_share))
        finish(outcome := best.outcome, replace(deadline, reserve=deadline.reserve / 2))
        if best.metrics:
            planner.deadline.extend()
            changes = limits.by_circuit(best.metrics)
            outcome.rollout, warnings = rollout.order(changes, outcome.tunnels, planner.deadline)
            outcome.warnings += warnings
    return outcome


def _unchanged_share(planner: TunnelPlanner) -> float:
    """Of the time, for the plan that changes no metric.

    With no limit on them, tunnels are the quicker way to a low MLU, so they take what they need.
    """
    job, options = planner.job, planner.job.options
    is_limited = options.max_tunnels is not None or options.max_changes is not None
    share_of_usual = (
        0.0 if is_limited else 1.0 if options.has_failures or len(job.volumes) > 1 else 0.4
    )
    needed = share_of_usual * usual_work(job.topology) / WORK_A_SECOND
    return min(max(needed / max(planner.deadline.seconds_left(), 1e-9), 0.15), 1.0)


def _limits(planner: TunnelPlanner) -> MetricLimits:
    job, pinned = planner.job, None
    if job.constraints:
        pinned = by_segment(job.volumes.max(axis=0) * job.constraints.pinned, job.fixed) > 0
    topology = job.topology.with_metrics(job.deployed_metrics)
    return MetricLimits.of(topology, job.options.asymmetric_metrics, job.constraints, pinned)


class _Judge:
    def __init__(self, planner: TunnelPlanner) -> None:
        self.planner = planner

    def __call__(
        self, metrics: Metrics, start: Tunnels, work: float | None, deadline: Deadline
    ) -> Judged | None:
        job = self.planner.job
        try:
            outcome = self.planner.plan(job.deployed_metrics | metrics, deadline, start, work)
        except InputError:  # under these metrics, deployed tunnels break the constraints
            return None
        if job.options.has_failures and outcome.protection is None:
            return None
        return self.judged(metrics, outcome)

    def judged(self, metrics: Metrics, outcome: Outcome) -> Judged:
        """Protection comes first, then the MLU down to the goal, then the changes to tunnels."""
        job, tunnels = self.planner.job, outcome.tunnels
        utilisation = outcome.loads / job.topology.capacities[:, None]
        failed = outcome.protection.mlu_after if outcome.protection else 0.0
        rank = (
            outcome.loses_traffic,
            failed if outcome.is_unprotected else 0.0,
            float(f"{max(np.max(utilisation), job.options.goal(self.planner.bound)):.10g}"),
            len(tunnels.items() - job.deployed.items()),
            len(tunnels),
        )
        return Judged(metrics, tunnels, utilisation, rank, outcome.unprotected_failure, outcome)

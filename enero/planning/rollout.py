"""An order for a plan's changes in which no step on the way is worse than the start."""

from functools import cache
from typing import NamedTuple

import numpy as np

from enero.network.ordering import safest_order
from enero.network.plan import Step, named_metrics
from enero.network.rerouting import ShortestPaths
from enero.network.topology import Metrics
from enero.network.tunnels import Tunnels, by_adjacency, by_segment
from enero.planning.job import Job
from enero.search.metrics.limits import MetricLimits
from enero.search.stopping import Deadline


class Strain(NamedTuple):
    """Of one state on the way, or the worst of several."""

    breaks_guard: bool
    mlu: float


class Rollout:
    """Each link's new metric is one step, and all the changes to tunnels together are another."""

    def __init__(self, job: Job, limits: MetricLimits) -> None:
        self._job, self._limits = job, limits
        self._topology = job.topology.with_metrics(job.deployed_metrics)
        loads, guarded = self._loads({}, job.deployed)
        self._start, self._ceilings = self._topology.mlu(loads), limits.ceilings(guarded)

    def order(
        self, changes: list[Metrics], tunnels: Tunnels, deadline: Deadline
    ) -> tuple[tuple[Step, ...], list[str]]:
        """The steps, and warnings. Where no order stays below the start, it has the lowest peak."""
        steps = changes + [{}] * (tunnels != self._job.deployed)
        everything = frozenset(range(len(steps)))

        @cache
        def after(done: frozenset[int]) -> Strain:
            metrics = {link: value for step in done for link, value in steps[step].items()}
            has_tunnels = any(not steps[step] for step in done)
            loads, guarded = self._loads(metrics, tunnels if has_tunnels else self._job.deployed)
            return Strain(bool((guarded > self._ceilings).any()), self._topology.mlu(loads))

        # A plan that was asked for fewer tunnels may end higher than it starts.
        allowed = Strain(False, max(self._start, after(everything).mlu) * (1 + 1e-9))
        order = safest_order(len(steps), after, allowed, lambda: not deadline.seconds_left())
        strains = [after(frozenset(order[: at + 1])) for at in range(len(order))]
        rollout = tuple(
            Step(named_metrics(self._topology, steps[step]), strain.mlu)
            for step, strain in zip(order, strains, strict=True)
        )
        return rollout, self._warnings(strains, allowed.mlu)

    def _loads(self, metrics: Metrics, tunnels: Tunnels) -> tuple[np.ndarray, np.ndarray]:
        """Each link's peak load, and its load under each guard."""
        job, matrices = self._job, len(self._job.volumes)
        paths = ShortestPaths.of(self._topology.with_metrics(metrics), job.routing)
        volumes = by_segment(np.moveaxis(job.volumes, 0, -1), tunnels)
        loads = paths.flows(np.concatenate([volumes, self._limits.guards], axis=2)).loads
        loads[:, :matrices] += by_adjacency(np.moveaxis(job.volumes, 0, -1), tunnels, len(loads))
        return loads[:, :matrices].max(axis=1), loads[:, matrices:]

    def _warnings(self, strains: list[Strain], allowed: float) -> list[str]:
        warnings = []
        if (peak := max(strain.mlu for strain in strains)) > allowed:
            warnings.append(
                "No order was found in which every step is no worse than the start. In this one "
                f"the MLU reaches {peak:.4f}, from {self._start:.4f}. Make the changes together, "
                "or at a quiet time."
            )
        if any(strain.breaks_guard for strain in strains):
            warnings.append(
                "Between two steps, a demand in never_move leaves its path or a costed-out link "
                "takes traffic. No order was found that avoids it. Make the changes together."
            )
        return warnings

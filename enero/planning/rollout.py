"""An order for a plan's changes in which no step on the way is worse than the start."""

from functools import cache

import numpy as np

from enero.network.paths import by_segment
from enero.network.plan import Step, named_metrics
from enero.network.rerouting import ShortestPaths
from enero.network.topology import Metrics, Tunnels
from enero.planning.job import Job
from enero.search.stopping import Deadline

_MOST_STATES = 2000


class Rollout:
    """Each link's new metric is one step, and all the changes to tunnels together are another."""

    def __init__(self, job: Job) -> None:
        self._job, self._topology = job, job.topology.with_metrics(job.deployed_metrics)

    def mlu(self, metrics: Metrics, tunnels: Tunnels) -> float:
        paths = ShortestPaths.of(self._topology.with_metrics(metrics), self._job.routing)
        flows = paths.flows(by_segment(np.moveaxis(self._job.volumes, 0, -1), tunnels))
        return self._topology.mlu(flows.loads.max(axis=1))

    def order(
        self, changes: list[Metrics], tunnels: Tunnels, deadline: Deadline
    ) -> tuple[tuple[Step, ...], list[str]]:
        """The steps, and a warning if no such order was found. The search is depth first."""
        steps = changes + [{}] * (tunnels != self._job.deployed)
        everything = frozenset(range(len(steps)))

        @cache
        def after(done: frozenset[int]) -> float:
            metrics = {link: value for step in done for link, value in steps[step].items()}
            has_tunnels = any(not steps[step] for step in done)
            return self.mlu(metrics, tunnels if has_tunnels else self._job.deployed)

        # A plan that was asked for fewer tunnels may end higher than it starts.
        ceiling = max(after(frozenset()), after(everything)) * (1 + 1e-9)
        path: list[int] = []
        longest, seen = path, set[frozenset[int]]()
        while len(path) < len(steps):
            if path != longest and (len(seen) > _MOST_STATES or not deadline.seconds_left()):
                break
            for step in sorted(everything.difference(path)):
                if (done := frozenset([*path, step])) not in seen:
                    seen.add(done)
                    if after(done) <= ceiling:
                        path = [*path, step]
                        longest = max(longest, path, key=len)
                        break
            else:
                if not path:
                    break
                path = path[:-1]
        order = [*longest, *sorted(everything.difference(longest))]
        rollout = tuple(
            Step(named_metrics(self._topology, steps[step]), after(frozenset(order[:count])))
            for count, step in enumerate(order, start=1)
        )
        if (peak := max(step.mlu for step in rollout)) <= ceiling:
            return rollout, []
        return rollout, [
            "No order was found in which every step is no worse than the start. In this one the "
            f"MLU reaches {peak:.4f}, from {after(frozenset()):.4f}. Make the changes together, or "
            "at a quiet time."
        ]

"""An outcome as a `Plan`, with nodes and links by the input's names and numbers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enero.network.plan import (
    Deployed,
    MetricChange,
    Plan,
    Tunnel,
    changes_between,
    link_loads,
    named_metrics,
    named_tunnels,
)
from enero.network.tunnels import Leg, Pair, Split, Via, all_paths, count_midpoints
from enero.planning.job import Job
from enero.planning.methods import Outcome
from enero.planning.tunnels import TunnelPlanner


class Unplaced(NamedTuple):
    """What is deployed, but on a node or a link that is not there."""

    tunnels: list[Tunnel]  # every path of such a demand
    metrics: tuple[MetricChange, ...]
    notes: list[str]


def written_plan(
    planner: TunnelPlanner, outcome: Outcome, bound: float, unplaced: Unplaced
) -> Plan:
    job, topology, table = planner.job, planner.job.topology, planner.table(outcome.metrics)

    def delays(pair: Pair, via: Via) -> tuple[float, float]:
        return round(job.table.delay(pair), 6), round(table.delay(pair, via), 6)

    before, after, volumes = (
        planner.igp_loads.max(axis=1),
        outcome.loads.max(axis=1),
        job.volumes.max(axis=0),
    )
    tunnels = named_tunnels(
        topology, volumes, outcome.tunnels, None if topology.delays is None else delays
    )
    broken, placed = (
        {x.ends for x in unplaced.tunnels},
        named_tunnels(topology, volumes, job.deployed),
    )
    earlier = (*(each for each in placed if each.ends not in broken), *unplaced.tunnels)
    # Those that are deployed, and then the others as the steps make them.
    turns = {x.link: turn for turn, step in enumerate(outcome.rollout) for x in step.metric_changes}
    changes = sorted(named_metrics(topology, outcome.metrics), key=lambda x: turns.get(x.link, -1))
    names_links = (
        outcome.metrics or outcome.rollout or any(x.needs_format_2 for x in tunnels + earlier)
    )
    plan = Plan(
        job.routing,
        job.options.method,
        None,
        topology.mlu(before),
        topology.mlu(after),
        bound,
        tunnels,
        link_loads(topology, before, after, with_loops=bool(names_links)),
        planner.watch.seconds,
        matrices=len(job.volumes),
        protection=outcome.protection,
        metric_changes=(*unplaced.metrics, *changes),
        rollout=outcome.rollout,
        down=topology.maintenance.names if topology.maintenance else (),
    )
    if job.options.from_plan is None:
        return plan
    loads = planner.table(job.deployed_metrics).peak_loads(job.volumes, job.deployed)
    return replace(
        plan,
        changes=changes_between(earlier, tunnels),
        mlu_deployed=topology.mlu(loads),
        deployed=Deployed(
            earlier, unplaced.metrics + named_metrics(topology, job.deployed_metrics)
        ),
    )


def job_warnings(job: Job, outcome: Outcome, bound: float) -> Iterator[str]:
    """Where the outcome is not what the options asked for."""
    options, target = job.options, job.options.target_mlu
    if target is not None and job.topology.mlu(outcome.loads.max(axis=1)) > target * (1 + 1e-9):
        why = "No plan can reach" if target < bound else "This plan does not reach"
        yield f"{why} the target MLU of {target:g}."
    kept = {pair: x for pair, x in outcome.tunnels.items() if pair in job.deployed}
    paths = list(all_paths(kept))
    beyond = {
        "more midpoints than --max-midpoints": any(
            count_midpoints(pair, via) > options.max_midpoints for pair, via, _ in paths
        ),
        "adjacency segments": not options.adjacency_segments
        and any(isinstance(stop, Leg) for _, via, _ in paths for stop in via),
        "more paths than --max-paths": any(
            isinstance(route, Split) and len(route) > options.max_paths for route in kept.values()
        ),
    }
    yield from (f"Deployed tunnels with {what} were kept." for what in beyond if beyond[what])
    if options.adjacency_segments and options.has_failures:
        yield "No adjacency segment was added: one loses its traffic when its link fails."
    if job.constraints:
        slow = (job.table.delays > job.constraints.max_delay * (1 + 1e-12)) & job.volumes.any(
            axis=0
        )
        if left := [
            pair for pair in map(tuple, np.argwhere(slow).tolist()) if pair not in outcome.tunnels
        ]:
            source, destination = (job.topology.labels[node] for node in left[0])
            yield (
                f"Demands whose IGP path is past max_delay, and which stay on it: {len(left)}, "
                f"such as {source!r} to {destination!r}."
            )

"""Says why a plan ends above its bound or leaves links overloaded, and what would help."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from enero.bounds.causes import bottleneck, least_alone
from enero.bounds.lower_bound import Bound
from enero.network.topology import Topology
from enero.network.tunnels import MOST_MIDPOINTS, all_paths, count_tunnels, paths_of
from enero.planning.methods import Outcome
from enero.planning.tunnels import TunnelPlanner

_NOTABLE_GAP = 0.01
_NAMED, _DEMANDS_TRIED = 5, 6
_PATHS_TRIED, _MOST_NODES_TRIED = 3, 99


def advice(planner: TunnelPlanner, outcome: Outcome, bound: Bound) -> tuple[str, ...]:
    job, options = planner.job, planner.job.options
    utilisation = outcome.loads.max(axis=1) / job.topology.capacities
    mlu, limit, said = float(utilisation.max()), options.overload * (1 + 1e-9), []
    if limit < bound.value <= mlu:
        links, is_cut = bottleneck(
            job.topology, job.volumes[bound.matrix], bound.prices, bound.value
        )
        fact = (
            f"are a cut that is {bound.value:.1%} full"
            if is_cut
            else (f"carry so much together that one is at least {bound.value:.1%} full")
        )
        said.append(f"No routing can help: these links {fact}. {_links(job.topology, links)}.")
    is_short = mlu > options.goal(bound.value) and mlu > bound.value * (1 + _NOTABLE_GAP)
    if is_short and options.method in ("full", "search") and not planner.deadline.interrupted:
        said.append(next(_causes(planner, outcome, utilisation)))
    if len(over := np.flatnonzero(utilisation > limit)):
        links = over[np.argsort(-utilisation[over], kind="stable")].tolist()
        listing = _links(job.topology, links, utilisation)
        said.append(f"Links that remain above {options.overload:.1%}: {len(over)}. {listing}.")
    return tuple(said)


def _causes(planner: TunnelPlanner, outcome: Outcome, utilisation: np.ndarray) -> Iterator[str]:
    """The surest first. Each is looked into only if none before it applies."""
    job, options, mlu = planner.job, planner.job.options, float(utilisation.max())
    if options.max_tunnels is not None and count_tunnels(outcome.tunnels) >= options.max_tunnels:
        yield f"Raise --max-tunnels: the plan has all {options.max_tunnels} that it allows."
    changes = {pair for pair, _ in outcome.tunnels.items() ^ job.deployed.items()}
    if options.max_changes is not None and len(changes) >= options.max_changes:
        yield f"Raise --max-changes: the plan makes all {options.max_changes} that it allows."
    if len(job.volumes) == 1 and not job.is_sparse:
        yield from _too_large(planner, outcome, int(utilisation.argmax()), mlu)
    if job.constraints:
        yield "The bound takes no account of the constraints. Plan without them to see their cost."
    if options.has_failures:
        flag = "--protect" if options.protect else "--failure-target"
        yield f"The bound takes no account of {flag}. Plan without it to see its cost."
    if len(job.volumes) > 1:
        yield "One plan must serve every matrix, and the bound is for the worst one alone."
    if _can_try(planner):
        yield from _tried(planner, outcome, mlu)
    yield "The search found no more. A longer --time-limit may, or wider routes: see --max-paths."


def _too_large(planner: TunnelPlanner, outcome: Outcome, link: int, mlu: float) -> Iterator[str]:
    job, options = planner.job, planner.job.options
    table, volumes = planner.table(outcome.metrics), job.volumes[0]
    large = [
        (s, d) for s, d in np.argwhere(volumes >= 0.97 * mlu * table.capacities[link]).tolist()
    ]
    routes = {pair: outcome.tunnels.get(pair, ()) for pair in large}
    crossing = {
        pair: float(volumes[pair])
        for pair, via, _ in all_paths(routes)
        if link in table.links_of(pair, via) and len(paths_of(routes[pair])) == 1
    }
    if not crossing:
        return
    tried = dict(sorted(crossing.items(), key=lambda each: -each[1])[:_DEMANDS_TRIED])
    alone = least_alone(table, tried, options.max_midpoints, options.adjacency_segments)
    pair = max(alone, key=alone.__getitem__)
    if alone[pair] >= 0.97 * mlu and options.max_paths == 1:
        source, destination = (job.topology.labels[node] for node in pair)
        paths = min(max(math.ceil(alone[pair] / planner.bound - 1e-6), 2), options.MOST_PATHS)
        remedy = f"Try --max-paths {paths}."
        if _can_try(planner) and not _helps(planner, outcome, mlu, {"max_paths": paths}):
            remedy = next(_tried(planner, outcome, mlu), remedy)
        yield f"{source} → {destination} alone fills {alone[pair]:.0%} of its best path. {remedy}"


def _can_try(planner: TunnelPlanner) -> bool:
    """A trial knows no failures, and on a large network a short one shows nothing."""
    job, options = planner.job, planner.job.options
    has_time = planner.deadline.seconds_left() > 0.1 * (options.time_limit or 0)
    return has_time and job.topology.node_count <= _MOST_NODES_TRIED and not options.has_failures


def _helps(planner: TunnelPlanner, outcome: Outcome, mlu: float, changes: dict[str, Any]) -> float:
    """The MLU that a short search reaches with them if that closes half of the gap, or else 0."""
    reached = planner.trial(outcome, replace(planner.job.options, **changes))
    return reached if reached <= (mlu + planner.bound) / 2 else 0.0


def _tried(planner: TunnelPlanner, outcome: Outcome, mlu: float) -> Iterator[str]:
    """A short search with each freedom that is off, until one closes half of the gap."""
    options = planner.job.options
    freedoms: dict[str, dict[str, Any]] = {
        "--max-midpoints 2": {"max_midpoints": 2},
        f"--max-paths {_PATHS_TRIED}": {"max_paths": _PATHS_TRIED},
        "--adjacency-segments": {"adjacency_segments": True},
        f"--max-midpoints {MOST_MIDPOINTS}": {"max_midpoints": MOST_MIDPOINTS},
    }
    off = {k: x for k, x in freedoms.items() if all(getattr(options, n) < x[n] for n in x)}
    together = {key: x for key, x in off.items() if key != "--max-midpoints 2"}
    if len(together) > 1:
        off[" ".join(together)] = {n: x[n] for x in together.values() for n in x}
    # First with none, so that no freedom gets the credit for more work.
    for flags, changes in {"a --time-limit": {}, **off}.items():
        if reached := _helps(planner, outcome, mlu, changes):
            yield f"Try {flags}: a short search that way reached an MLU of {reached:.4f}."


def _links(topology: Topology, links: list[int], utilisation: np.ndarray | None = None) -> str:
    names = [
        " → ".join(topology.ends(link))
        + ("" if utilisation is None else f" ({utilisation[link]:.1%})")
        for link in links[:_NAMED]
    ]
    return ", ".join(names) + f" and {len(links) - _NAMED} more" * (len(links) > _NAMED)

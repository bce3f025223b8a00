"""Baseline: ENERO's second stage, steepest descent on the MLU over the critical demands."""

import numpy as np

from enero.agents.episode.batch import EpisodeRules, critical_demands
from enero.search.candidates import by_midpoint
from enero.search.problem import Problem
from enero.search.segments import NO_ROUTE, Moves, Route, footprint, is_tunnel
from enero.search.state import State, added_utilisation, apply, igp_route, mlu_of, route_of
from enero.support.compiled import inline_kernel, kernel

_LEAST_GAIN = 1e-4  # absolute, as in ENERO


def steepest_descent(problem: Problem) -> Moves:
    state, volumes = problem.new_state(), problem.instance.matrix()
    pairs = critical_demands(problem.table, volumes, problem.table.loads(volumes), EpisodeRules())
    critical = problem.instance.moves(dict.fromkeys(map(tuple, pairs.tolist()), ()))[:, 0].copy()
    while not problem.is_enough(state.mlu):
        demand, route = _steepest(state, critical, problem.max_tunnels)
        if demand < 0:
            break
        apply(state, demand, route)
    return state.moves()


@kernel
def _steepest(state: State, critical: np.ndarray, limit: int) -> tuple[int, Route]:
    load, busiest = state.utilisation.copy(), state.utilisation.argmax()
    best_demand, best, lowest = -1, NO_ROUTE, mlu_of(state) - _LEAST_GAIN
    for demand in critical:
        now = route_of(state, demand)
        if not is_tunnel(now) and state.scalars[0].tunnels >= limit:
            continue
        _add(state, load, demand, now, -1.0)
        floor = load.max() if load[busiest] < lowest else np.inf
        for node in range(-1, state.segments.node_count if floor < lowest else -1):
            route = igp_route(state, demand) if node < 0 else by_midpoint(state, demand, node)
            if route != NO_ROUTE:
                mlu = max(floor, _add(state, load, demand, route, 1.0))
                _add(state, load, demand, route, -1.0)
                if mlu < lowest - 1e-12:
                    best_demand, best, lowest = demand, route, mlu
        _add(state, load, demand, now, 1.0)
    return best_demand, best


@inline_kernel
def _add(state: State, load: np.ndarray, demand: int, route: Route, sign: float) -> float:
    """Returns the highest utilisation on the route."""
    highest = 0.0
    for segment in route:
        for entry in footprint(state.segments, segment):
            link = state.segments.links[entry]
            load[link] += added_utilisation(
                state, demand, entry, sign * state.traffic.volumes[demand]
            )
            highest = max(highest, load[link])
    return highest

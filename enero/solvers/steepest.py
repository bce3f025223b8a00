"""Baseline: ENERO's second stage, steepest descent on the MLU over the critical demands."""

import numpy as np

from enero.episode.batch import EpisodeRules, critical_demands
from enero.moves.state import (
    DIRECT,
    Demands,
    Routes,
    State,
    added,
    entries,
    is_routable,
    move,
    route_by,
    segments,
    top,
)
from enero.network.compiled import inline_kernel, kernel
from enero.solvers.problem import Problem

_LEAST_GAIN = 1e-4  # absolute, as in ENERO


def steepest_descent(problem: Problem) -> Routes:
    demands, state = problem.demands, problem.new_state()
    volumes = demands.matrix()
    pairs = critical_demands(problem.table, volumes, problem.table.loads(volumes), EpisodeRules())
    critical = demands.encode(dict.fromkeys(map(tuple, pairs.tolist()), ()))[:, 0].copy()
    while not problem.is_enough(state.mlu):
        demand, route = _steepest(demands, state, critical, problem.max_tunnels)
        if demand < 0:
            break
        move(demands, state, demand, route)
    return state.routes()


@kernel
def _steepest(demands: Demands, state: State, critical: np.ndarray, limit: int) -> tuple[int, int]:
    load, busiest = state.utilisation.copy(), state.utilisation.argmax()
    best_demand, best_route, lowest = -1, -1, top(state) - _LEAST_GAIN
    for demand in critical:
        now = state.route[demand]
        if now == DIRECT and state.tally[0].tunnels >= limit:
            continue
        _add(demands, load, demand, now, -1.0)
        floor = load.max() if load[busiest] < lowest else np.inf
        for node in range(-1, len(demands.first) if floor < lowest else -1):
            route = route_by(node, -1)
            if is_routable(demands, demand, route):
                mlu = max(floor, _add(demands, load, demand, route, 1.0))
                _add(demands, load, demand, route, -1.0)
                if mlu < lowest - 1e-12:
                    best_demand, best_route, lowest = demand, route, mlu
        _add(demands, load, demand, now, 1.0)
    return best_demand, best_route


@inline_kernel
def _add(demands: Demands, load: np.ndarray, demand: int, route: int, sign: float) -> float:
    """Returns the highest utilisation on the route."""
    highest = 0.0
    for start, end in segments(demands, demand, route):
        for entry in entries(demands, start, end):
            link = demands.links[entry]
            load[link] += added(demands, demand, entry, sign * demands.volumes[demand])
            highest = max(highest, load[link])
    return highest

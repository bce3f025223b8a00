"""Baseline: plain simulated annealing, one random move at a time, on the potential."""

import math

import numpy as np

from enero.search.candidates import by_midpoint
from enero.search.incumbent import Incumbent, offer
from enero.search.problem import Problem
from enero.search.segments import (
    NO_ROUTE,
    Moves,
    is_tunnel,
)
from enero.search.state import (
    State,
    apply,
    delta,
    draw,
    igp_route,
    mlu_of,
    route_of,
    set_prices,
    within_budget,
)
from enero.search.stopping import allow, usual_work
from enero.support.compiled import tight_kernel

# From first to last, on the scale of the MLU.
_SHARPNESS = 16.0, 1000.0
_TEMPERATURE = 3e-3, 1e-6


def anneal(problem: Problem) -> Moves:
    """It gets the search's usual work, and one midpoint."""
    state = problem.new_state()
    state.set(max_tunnels=problem.max_tunnels, max_changes=problem.max_changes)
    work = math.inf if problem.deadline.is_set else usual_work(problem.instance)
    best, allowance = Incumbent.of(state, problem.goal), allow(state, problem.deadline, work)
    while best.mlu > problem.goal and (spent := allowance.spent(state)) < 1:
        sharpness, temperature = (a * (b / a) ** spent for a, b in (_SHARPNESS, _TEMPERATURE))
        until, mlu = allowance.next_stop(state), state.mlu
        _run(state, best, until, sharpness / mlu, temperature * mlu)
    return best.moves()


@tight_kernel
def _run(state: State, best: Incumbent, until: int, sharpness: float, temperature: float) -> None:
    scalars, potential = state.scalars[0], set_prices(state, sharpness)
    while scalars.work < until:
        scalars.work += 4
        if scalars.listed and (draw(state) < 0.3 or scalars.tunnels >= scalars.max_tunnels):
            demand = state.listed[int(draw(state) * scalars.listed)]
        else:
            demand = int(draw(state) ** 3 * len(state.routes))  # large demands more often
        now = route_of(state, demand)
        route = by_midpoint(state, demand, int(draw(state) * state.segments.node_count))
        if is_tunnel(now) and draw(state) < 0.3:
            route = igp_route(state, demand)
        if route in (now, NO_ROUTE) or not within_budget(state, demand, route):
            continue
        ratio = 1 + delta(state, demand, route) / potential
        # A tunnel costs a little, or moves that change nothing would fill the budget.
        penalty = 8 * temperature * (int(is_tunnel(route)) - int(is_tunnel(now)))
        change = np.log(max(ratio, 1e-300)) / sharpness + penalty
        if change < -temperature * np.log(1 - draw(state)):
            apply(state, demand, route)
            potential = set_prices(state, sharpness)
            if mlu_of(state) < best.scalars[0].mlu and offer(best, state):
                return

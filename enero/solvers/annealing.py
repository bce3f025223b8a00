"""Baseline: plain simulated annealing, one random move at a time, on the potential."""

import math

import numpy as np

from enero.moves.costs import move_gain, use_potential
from enero.moves.state import DIRECT, Demands, Routes, State, draw, is_routable, move, route_by, top
from enero.network.compiled import tight_kernel
from enero.solvers.problem import Problem
from enero.solvers.stopping import allow, usual_work
from enero.solvers.walk import Walk, affordable, remember

# From first to last, on the scale of the MLU.
_SHARPNESS = 16.0, 1000.0
_TEMPERATURE = 3e-3, 1e-6


def anneal(problem: Problem) -> Routes:
    """It gets the search's usual work, and one midpoint."""
    state = problem.new_state()
    walk = Walk.start(state, problem.max_tunnels, problem.max_changes, 1, problem.goal)
    work = math.inf if problem.deadline.is_set else usual_work(problem.demands)
    allowance = allow(state, problem.deadline, work)
    while walk.best_mlu > problem.goal and (spent := allowance.spent(state)) < 1:
        sharpness, temperature = (a * (b / a) ** spent for a, b in (_SHARPNESS, _TEMPERATURE))
        until, mlu = allowance.next_stop(state), state.mlu
        _run(problem.demands, state, walk, until, sharpness / mlu, temperature * mlu)
    return walk.best_routes()


@tight_kernel
def _run(
    demands: Demands, state: State, walk: Walk, until: int, sharpness: float, temperature: float
) -> None:
    tally = state.tally[0]
    potential = use_potential(state, sharpness)
    while tally.work < until:
        tally.work += 4
        if tally.listed and (draw(state) < 0.3 or tally.tunnels >= walk.record[0].tunnels):
            demand = state.listed[int(draw(state) * tally.listed)]
        else:
            demand = int(draw(state) ** 3 * len(demands.volumes))  # large demands more often
        route = route_by(int(draw(state) * len(demands.first)), -1)
        if state.route[demand] != DIRECT and draw(state) < 0.3:
            route = DIRECT
        if route == state.route[demand] or not is_routable(demands, demand, route):
            continue
        if not affordable(state, walk, demand, route):
            continue
        ratio = 1 - move_gain(demands, state, demand, route) / potential
        # A tunnel costs a little, or moves that change nothing would fill the budget.
        fee = 8 * temperature * (int(route != DIRECT) - int(state.route[demand] != DIRECT))
        if np.log(max(ratio, 1e-300)) / sharpness + fee < -temperature * np.log(1 - draw(state)):
            move(demands, state, demand, route)
            potential = use_potential(state, sharpness)
            if top(state) < walk.record[0].best_mlu and remember(state, walk):
                return

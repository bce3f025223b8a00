"""The local search: its phases, and how they share the effort."""

import math

import numpy as np

from enero.moves.costs import move_gain, use_potential
from enero.moves.state import DIRECT, Routes, State, adopt, move
from enero.solvers.descent import descend
from enero.solvers.exchange import exchange
from enero.solvers.problem import Problem
from enero.solvers.pruning import prune
from enero.solvers.stopping import Allowance, allow, longest_work, usual_work
from enero.solvers.walk import Walk, remember

_POLISH = 0.7  # of the usual work goes to fewer changes at most, however long the time limit
_FEW = 60  # within a smaller budget, descent finds nothing that exchanges do not


def search(problem: Problem, state: State, effort: float | None = None) -> Routes:
    """Improve the state's routing: first the MLU, down to the goal, then the number of changes.

    Each phase tries one midpoint before two, so two appear only where they gain something.
    An `effort` caps the work at that share of the usual, even under a time limit.
    """
    demands, usual = problem.demands, usual_work(problem.demands)
    work = usual if problem.is_limited else longest_work(demands)
    whole = allow(state, problem.deadline, work)
    if effort is not None:
        whole.work, usual = effort * work, effort * usual
    _meet_tunnel_limit(problem, state)
    walk = Walk.start(state, problem.max_tunnels, problem.max_changes, 1, problem.goal)
    rounds = [(1, 1.0)] if problem.max_midpoints == 1 else [(1, 0.25), (2, 1.0)]
    for midpoints, share in rounds:
        walk.record["midpoints"] = midpoints
        if min(problem.max_tunnels, problem.max_changes) > _FEW:
            descend(demands, state, walk, problem.bound, whole.share(state, 0.6))
            adopt(demands, state, walk.best_routes())
        # A budget leaves little to remove, so it keeps nothing back for that.
        allowance = whole.share(state, share * (1.0 if problem.is_limited else 0.85))
        _anneal(problem, state, walk, allowance, until_goal=True)

    walk.record["goal"] = max(problem.goal, walk.best_mlu * (1 + 1e-11))
    prune(demands, state, problem.max_changes)
    rest = whole.share(state, 1.0)
    rest.work = min(rest.work, _POLISH * usual)
    for midpoints, share in rounds:
        walk.record["midpoints"] = midpoints
        _anneal(problem, state, walk, rest.share(state, share), until_goal=False)
    prune(demands, state, problem.max_changes)
    return state.routes()


def _anneal(
    problem: Problem, state: State, walk: Walk, allowance: Allowance, until_goal: bool
) -> None:
    """Cool from hot to cold over the allowance, and leave the state at the best routing."""
    remember(state, walk)
    while (
        not (until_goal and walk.best_mlu <= problem.goal) and (spent := allowance.spent(state)) < 1
    ):
        if not exchange(problem.demands, state, walk, allowance.next_stop(state), 1 - spent):
            break
    adopt(problem.demands, state, walk.best_routes())


def _meet_tunnel_limit(problem: Problem, state: State) -> None:
    """More tunnels may be deployed than are now allowed: drop the least useful."""
    while (surplus := state.count("tunnels") - problem.max_tunnels) > 0:
        use_potential(state, 32 / (state.mlu or 1))
        tunnelled = [demand for demand, route in state.routes() if route != DIRECT]
        gains = [move_gain(problem.demands, state, demand, DIRECT) for demand in tunnelled]
        for row in np.argsort(gains)[::-1][: math.ceil(surplus / 4)]:
            move(problem.demands, state, tunnelled[row], DIRECT)

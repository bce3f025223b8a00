"""The local search: its phases, and how they share the effort."""

import math

import numpy as np
from numba import int64

from enero.moves.costs import move_gain, use_potential
from enero.moves.state import DIRECT, Demands, Routes, State, adopt, move
from enero.network.compiled import kernel
from enero.solvers.descent import descend
from enero.solvers.exchange import exchange
from enero.solvers.problem import Problem
from enero.solvers.pruning import prune
from enero.solvers.stopping import Allowance, allow, longest_work, usual_work
from enero.solvers.walk import Walk, remember

_FEW = 40  # within this budget, descent finds nothing that exchanges do not
_OPENING_BUDGET, _OPENING_WORK = 28, 2e6
_SHRINKING = 0.7  # of the usual work at most, however long the time limit
_GROWTH = 4


def search(problem: Problem, state: State, effort: float | None = None) -> Routes:
    """Improve the state's routing: first the MLU, down to the goal, then the number of changes.

    Under a time limit it repeats with ever more work, so that a good plan is there whenever it
    stops. An `effort` instead caps the work at that share of the usual.
    """
    demands, deadline, scale = problem.demands, problem.deadline, effort or 1
    work = scale * (usual_work if problem.budget <= _FEW else longest_work)(demands)
    _meet_tunnel_limit(problem, state)
    walk = Walk.start(state, problem.max_tunnels, problem.max_changes, 1, problem.goal)
    rounds = _rounds(problem)
    allowance = allow(state, deadline, work)
    if problem.budget > _FEW:
        _open(problem, state, walk, allowance.share(state, 0.5, _OPENING_WORK))
    repeats = deadline.is_set and not effort
    while problem.budget:
        # Descent ends by itself, and on a large network gains most, so time alone may limit it.
        descents = allow(state, deadline, math.inf) if repeats else allowance
        _lower(problem, state, walk, allowance, descents, rounds)
        rest = allowance.share(state, 1.0, scale * _SHRINKING * usual_work(demands))
        _shrink(problem, state, walk, rest)
        if not repeats or problem.is_enough(walk.best_mlu):
            break
        work *= _GROWTH
        allowance, rounds = allow(state, deadline, work), rounds[-1:]
    prune(demands, state, problem.max_changes, problem.goal)
    return state.routes()


def _rounds(problem: Problem) -> list[tuple[int, float]]:
    """Midpoints, and their share of what is left. One comes first: two must gain something."""
    return [(1, 1.0)] if problem.max_midpoints == 1 else [(1, 0.12), (2, 1.0)]


def _open(problem: Problem, state: State, walk: Walk, allowance: Allowance) -> None:
    """Place the few largest moves first. Once many small ones fit round them, they hardly shift."""
    walk.record["changes"] = max(_OPENING_BUDGET, state.count("changes"))
    for midpoints, share in _rounds(problem):
        walk.record["midpoints"] = midpoints
        _anneal(problem, state, walk, allowance.share(state, share), until_goal=True)


def _lower(
    problem: Problem,
    state: State,
    walk: Walk,
    allowance: Allowance,
    descents: Allowance,
    rounds: list[tuple[int, float]],
) -> None:
    walk.record["goal"], walk.record["changes"] = problem.goal, problem.max_changes
    for midpoints, share in rounds:
        walk.record["midpoints"] = midpoints
        if problem.budget > _FEW:
            descend(
                problem.demands,
                state,
                walk,
                problem.bound,
                descents.share(state, 0.6 if descents.work < math.inf else 0.9),
            )
            adopt(problem.demands, state, walk.best_routes())
            share *= 0.85  # keeps some for shrinking
        _anneal(problem, state, walk, allowance.share(state, share), until_goal=True)


def _shrink(problem: Problem, state: State, walk: Walk, allowance: Allowance) -> None:
    """Fewer changes at the goal or, where that was out of reach, at the MLU that was reached."""
    walk.record["goal"] = max(problem.goal, walk.best_mlu * (1 + 1e-11))
    if not len(problem.deployed):  # removing a deployed tunnel is a change, so that comes last
        prune(problem.demands, state, problem.max_changes, problem.goal)
    for midpoints, share in _rounds(problem):
        walk.record["midpoints"] = midpoints
        _anneal(problem, state, walk, allowance.share(state, share), until_goal=False)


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
        routes = state.routes()
        tunnelled = routes[routes[:, 1] != DIRECT, 0]
        gains = _gains_of_removal(problem.demands, state, tunnelled)
        _remove(
            problem.demands, state, tunnelled[np.argsort(gains)[::-1][: math.ceil(surplus / 4)]]
        )


@kernel
def _gains_of_removal(demands: Demands, state: State, tunnelled: np.ndarray) -> np.ndarray:
    return np.array([move_gain(demands, state, demand, int64(DIRECT)) for demand in tunnelled])


@kernel
def _remove(demands: Demands, state: State, tunnelled: np.ndarray) -> None:
    for demand in tunnelled:
        move(demands, state, demand, int64(DIRECT))

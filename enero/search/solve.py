"""The local search from start to end: its phases, and how they share the work."""

import math

from enero.search.descent import descend
from enero.search.incumbent import Incumbent, offer
from enero.search.problem import Problem
from enero.search.pruning import prune, remove_surplus
from enero.search.ruin_recreate import ruin_and_recreate
from enero.search.segments import Moves
from enero.search.state import State, restore
from enero.search.stopping import Allowance, allow, longest_work, usual_work


def search(problem: Problem, state: State, effort: float | None = None) -> Moves:
    """Improve the state's routing: first the MLU, down to the goal, then the number of changes.

    Under a time limit it repeats with ever more work, so that a good plan is there whenever it
    stops. An `effort` instead caps the work at that share of the usual.
    """
    parameters, deadline, scale = state.parameters, problem.deadline, effort or 1
    is_large, repeats = problem.budget > parameters.small_budget, deadline.is_set and not effort
    work = scale * (longest_work if is_large else usual_work)(problem.instance)
    shrinking_work = scale * parameters.shrinking_share * usual_work(problem.instance)
    # One midpoint comes first, with its share of the work: a second must gain something.
    rounds = [(1, parameters.one_midpoint_share), (2, 1.0)]
    rounds = rounds if problem.max_midpoints > 1 else [(1, 1.0)]

    def anneal(allowance: Allowance, until_goal: bool) -> None:
        """Cool from hot to cold over the allowance, and leave the state at the best routing."""
        offer(best, state)
        while not (until_goal and best.mlu <= problem.goal) and allowance.spent(state) < 1:
            heat = 1 - allowance.spent(state)
            if not ruin_and_recreate(state, best, allowance.next_stop(state), heat):
                break
        restore(state, best.moves())

    remove_surplus(state, problem.max_tunnels)
    state.set(max_tunnels=problem.max_tunnels, typical_gain=0.005 * state.mlu)
    best, allowance = Incumbent.of(state, problem.goal), allow(state, deadline, work)

    # 1. Place the few largest moves. Once many small ones fit round them, they hardly shift.
    if is_large:
        state.set(max_changes=max(parameters.opening_budget, state.count("changes")))
        opening = allowance.share(state, 0.5, parameters.opening_work)
        for midpoints, share in rounds:
            state.set(max_midpoints=midpoints)
            anneal(opening.share(state, share), until_goal=True)

    lowering = rounds
    while problem.budget:
        # 2. Lower the MLU. Descent ends by itself, so under a time limit only time limits it.
        descents = allow(state, deadline, math.inf) if repeats else allowance
        best.scalars["goal"] = problem.goal
        state.set(max_changes=problem.max_changes)
        for midpoints, share in lowering:
            state.set(max_midpoints=midpoints)
            if is_large:
                descend(state, best, problem.bound, descents.share(state, 0.9 if repeats else 0.6))
                restore(state, best.moves())
                share *= 0.85  # keeps some for shrinking
            anneal(allowance.share(state, share), until_goal=True)

        # 3. Make fewer changes do, at the goal or else at the MLU that was reached.
        shrinking = allowance.share(state, 1.0, shrinking_work)
        best.scalars["goal"] = max(problem.goal, best.mlu * (1 + 1e-11))
        if not len(problem.deployed):  # removing a deployed tunnel is a change, so that comes last
            prune(state, problem.max_changes, problem.goal)
        for midpoints, share in rounds:
            state.set(max_midpoints=midpoints)
            anneal(shrinking.share(state, share), until_goal=False)

        if not repeats or problem.is_enough(best.mlu):
            break
        work *= parameters.work_growth
        allowance, lowering = allow(state, deadline, work), rounds[-1:]

    # 4. Remove what the MLU does not need.
    prune(state, problem.max_changes, problem.goal)
    return state.moves()

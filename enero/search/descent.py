"""Descent on the potential, in sweeps over all demands. It is fast, but generous with tunnels."""

from enero.search.candidates import best_route, max_gain
from enero.search.incumbent import Incumbent, offer
from enero.search.segments import NO_ROUTE
from enero.search.state import State, apply, delta, deployed_route, has_room, route_of, set_prices
from enero.search.stopping import Allowance
from enero.support.compiled import tight_kernel


def descend(state: State, incumbent: Incumbent, bound: float, allowance: Allowance) -> None:
    """A change must gain more than a penalty. That falls from sweep to sweep, and the sharpness
    rises, so large gains are taken first."""
    goal, count = incumbent.scalars["goal"][0], len(state.routes)
    # A penalty far above what the present tunnels gained would only take them out again.
    penalty = (state.mlu - bound) / max(state.count("changes") / 4, 10)
    sharpness, lowest, stalled = 0.0, state.mlu, 0
    while state.mlu > goal and penalty > 1e-9 * bound and stalled < 2:
        sharpness = max(1.15 * sharpness, 4 / (state.mlu - bound))
        sharpness, demand = min(sharpness, state.parameters.max_sharpness / bound), 0
        while demand < count and state.mlu > goal:
            if allowance.spent(state) >= 1:
                return
            demand = _sweep(state, goal, demand, allowance.next_stop(state), sharpness, penalty)
            offer(incumbent, state)
        penalty /= 2.5
        # A high penalty can hide gains, so only a sweep with next to none counts as stalled.
        free = 0.1 * penalty * count < state.mlu - bound
        stalled = stalled + 1 if free and state.mlu > lowest - 0.003 * (lowest - bound) else 0
        lowest = min(lowest, state.mlu)


@tight_kernel
def _sweep(
    state: State, goal: float, start: int, until: int, sharpness: float, penalty: float
) -> int:
    """Give each demand in turn its best route. `penalty` is in units of the MLU.

    Returns the next demand, when the work clock reaches `until` or the MLU reaches the goal.
    """
    scalars, cost = state.scalars[0], penalty * sharpness * set_prices(state, sharpness)
    for demand in range(start, len(state.routes)):
        if scalars.work >= until or scalars.level <= goal:
            return demand
        if not has_room(state, demand):
            continue
        now, deployed, route = route_of(state, demand), deployed_route(state, demand), NO_ROUTE
        needed = cost if now == deployed else 0.01 * cost
        if now != deployed and delta(state, demand, deployed) < 0.5 * cost:
            route = deployed
        elif max_gain(state, demand) > needed:
            route, _ = best_route(state, demand, needed)
        if route != NO_ROUTE:
            apply(state, demand, route)
            cost = penalty * sharpness * set_prices(state, sharpness)
    return len(state.routes)

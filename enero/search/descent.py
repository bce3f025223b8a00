"""Descent on the potential, in sweeps over all demands. It is fast, but generous with tunnels."""

from enero.search.candidates import best_route, max_gain
from enero.search.incumbent import Incumbent, offer
from enero.search.segments import exists, is_same
from enero.search.state import (
    State,
    apply,
    delta,
    deployed_route,
    has_room,
    note_move,
    route_of,
    set_prices,
)
from enero.search.stopping import Allowance
from enero.search.team import Team
from enero.support.activity import doing
from enero.support.compiled import tight_kernel


def descend(team: Team, incumbent: Incumbent, bound: float, allowance: Allowance) -> None:
    """A change must gain more than a penalty. That falls from sweep to sweep, and the sharpness
    rises, so large gains are taken first."""
    state, goal = team.leader, incumbent.scalars["goal"][0]
    count, sharpest = len(state.routes), state.parameters.max_sharpness / bound
    # A penalty far above what the present tunnels gained would only take them out again.
    penalty = (state.mlu - bound) / max(state.count("changes") / 4, 10)
    sharpness, lowest, stalled = 0.0, state.mlu, 0

    def is_done() -> bool:
        doing(f"Searching, at an MLU of {incumbent.mlu:.4f}")
        return offer(incumbent, state)

    while state.mlu > goal and penalty > 1e-9 * bound and stalled < 2:
        sharpness = min(max(1.15 * sharpness, 4 / (state.mlu - bound)), sharpest)
        if not team.sweep(
            sweep_demands, count, allowance, goal, sharpness, penalty, is_done=is_done
        ):
            return
        penalty /= 2.5
        # A high penalty can hide gains, so only a sweep with next to none counts as stalled.
        free = 0.1 * penalty * count < state.mlu - bound
        stalled = stalled + 1 if free and state.mlu > lowest - 0.003 * (lowest - bound) else 0
        lowest = min(lowest, state.mlu)


@tight_kernel
def sweep_demands(
    state: State, start: int, stride: int, until: int, goal: float, sharpness: float, penalty: float
) -> int:
    """Give each demand in turn its best route. `penalty` is in units of the MLU.

    Returns the next demand, when the work clock reaches `until` or the MLU reaches the goal.
    """
    scalars, unit = state.scalars[0], sharpness * set_prices(state, sharpness)
    for demand in range(start, len(state.routes), stride):
        if scalars.work >= until or scalars.level <= goal:
            return demand
        if not has_room(state, demand):
            continue
        now, route, cost = route_of(state, demand), deployed_route(state, demand), penalty * unit
        needed = cost if is_same(now, route) else 0.01 * cost
        if not is_same(now, route) and delta(state, demand, route) < 0.5 * cost:
            needed = -0.5 * cost
        elif max_gain(state, demand) > needed:
            route, _ = best_route(state, demand, needed)
        else:
            continue
        if exists(route):
            note_move(state, demand, now, route, sharpness, -needed / unit)
            apply(state, demand, route)
            unit = sharpness * set_prices(state, sharpness)
    return len(state.routes)

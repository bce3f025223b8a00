"""Descent on the smooth potential, sweeping over all demands: fast, but generous with tunnels."""

from enero.moves.costs import best_move, move_gain, relief, use_potential
from enero.moves.state import Demands, State, move
from enero.network.compiled import tight_kernel
from enero.solvers.stopping import Allowance
from enero.solvers.walk import Walk, affordable, remember

_SHARPEST = 3000.0  # times the bound


def descend(demands: Demands, state: State, walk: Walk, bound: float, allowance: Allowance) -> None:
    """Sweep with a falling fee and a rising sharpness, so that large gains are taken first."""
    goal = walk.record["goal"][0]
    # A fee far above what the present tunnels gained would only take them out again.
    fee = (state.mlu - bound) / max(state.count("changes") / 4, 10)
    sharpness, lowest, stalled = 0.0, state.mlu, 0
    while state.mlu > goal and fee > 1e-9 * bound and stalled < 2:
        sharpness = min(max(1.15 * sharpness, 4 / (state.mlu - bound)), _SHARPEST / bound)
        demand = 0
        while demand < len(demands.volumes) and state.mlu > goal:
            if allowance.is_over(state):
                return
            until = allowance.next_stop(state)
            demand = _sweep(demands, state, walk, demand, until, sharpness, fee)
            remember(state, walk)
        fee /= 2.5
        # A high fee can hide gains, so only a sweep with next to none counts as stalled.
        free = 0.1 * fee * len(demands.volumes) < state.mlu - bound
        stalled = stalled + 1 if free and state.mlu > lowest - 0.003 * (lowest - bound) else 0
        lowest = min(lowest, state.mlu)


@tight_kernel
def _sweep(
    demands: Demands, state: State, walk: Walk, start: int, until: int, sharpness: float, fee: float
) -> int:
    """Give each demand in turn its best route. A change must gain `fee`, in units of the MLU.

    Returns the next demand, when the work clock reaches `until` or the MLU reaches the goal.
    """
    tally, record = state.tally[0], walk.record[0]
    price = fee * sharpness * use_potential(state, sharpness)
    for demand in range(start, len(demands.volumes)):
        if tally.work >= until or tally.level <= record.goal:
            return demand
        now, deployed = state.route[demand], state.deployed[demand]
        if not affordable(state, walk, demand, -1):
            continue
        needed = price if now == deployed else 0.01 * price
        route = -1
        if now != deployed and move_gain(demands, state, demand, deployed) > -0.5 * price:
            route = deployed
        elif relief(demands, state, demand) > needed:
            route, _ = best_move(demands, state, demand, record.midpoints, needed)
        if route >= 0:
            move(demands, state, demand, route)
            price = fee * sharpness * use_potential(state, sharpness)
    return len(demands.volumes)

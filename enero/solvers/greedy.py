"""Baseline: add the one-midpoint tunnel that most lowers the potential, again and again."""

from collections.abc import Callable

from numba import int64

from enero.moves.costs import best_move, relief, use_potential
from enero.moves.state import DIRECT, Demands, Routes, State, move, top
from enero.network.compiled import tight_kernel

# Times the MLU. Of 4 to 64, the best on the training topologies over 5 to 40 tunnels.
_SHARPNESS = 64.0


def greedy(
    demands: Demands, budget: int, enough: Callable[[float], bool] = lambda mlu: False
) -> Routes:
    """The shortest run of additions that has the lowest MLU, or whose MLU is `enough`."""
    state = State.of(demands)
    lowest, kept = state.mlu, 0
    while state.count("tunnels") < budget and not enough(lowest) and _add_best(demands, state):
        if state.mlu < lowest * (1 - 1e-10):
            lowest, kept = state.mlu, state.count("tunnels")
    return state.routes()[:kept]


@tight_kernel
def _add_best(demands: Demands, state: State) -> bool:
    best_gain = 1e-9 * use_potential(state, _SHARPNESS / top(state))
    best_demand, best_route = -1, -1
    for demand in range(len(demands.volumes)):
        if state.route[demand] == DIRECT and relief(demands, state, demand) > best_gain:
            route, gain = best_move(demands, state, demand, int64(1), best_gain)
            if route >= 0:
                best_demand, best_route, best_gain = demand, route, gain
    if best_route >= 0:
        move(demands, state, best_demand, best_route)
    return best_route >= 0

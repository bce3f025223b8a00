"""Baseline: add the one-midpoint tunnel that most lowers the potential, again and again."""

from collections.abc import Callable

from enero.search.candidates import best_route, max_gain
from enero.search.instance import Instance
from enero.search.segments import NO_ROUTE, Moves, is_tunnel
from enero.search.state import State, apply, mlu_of, route_of, set_prices
from enero.support.compiled import tight_kernel

# Times the MLU. Of 4 to 64, the best on the training topologies over 5 to 40 tunnels.
_SHARPNESS = 64.0


def greedy(
    instance: Instance, budget: int, enough: Callable[[float], bool] = lambda mlu: False
) -> Moves:
    """The shortest run of additions that has the lowest MLU, or whose MLU is `enough`."""
    state = State.of(instance)
    lowest, kept = state.mlu, 0
    while state.count("tunnels") < budget and not enough(lowest) and _add_best(state):
        if state.mlu < lowest * (1 - 1e-10):
            lowest, kept = state.mlu, state.count("tunnels")
    return state.moves()[:kept]


@tight_kernel
def _add_best(state: State) -> bool:
    best_demand = -1
    best = NO_ROUTE
    best_gain = 1e-9 * set_prices(state, _SHARPNESS / mlu_of(state))
    for demand in range(len(state.routes)):
        if not is_tunnel(route_of(state, demand)) and max_gain(state, demand) > best_gain:
            route, gain = best_route(state, demand, best_gain)
            if route != NO_ROUTE:
                best_demand, best, best_gain = demand, route, gain
    if best_demand >= 0:
        apply(state, best_demand, best)
    return best_demand >= 0

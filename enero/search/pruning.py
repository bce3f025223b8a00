"""Removes the tunnels and second midpoints that the MLU does not need, or that exceed a limit."""

import math

import numpy as np

from enero.search.candidates import by_midpoint
from enero.search.segments import EMPTY, NO_ROUTE, Route, end_of, footprint, is_tunnel
from enero.search.state import (
    State,
    apply,
    delta,
    deployed_route,
    igp_route,
    mlu_of,
    route_of,
    set_prices,
    shift,
)
from enero.support.compiled import tight_kernel


@tight_kernel
def prune(state: State, max_changes: int, goal: float) -> None:
    """The MLU may rise only to the goal. It repeats, as one removal can allow another."""
    scalars, again = state.scalars[0], True
    while again:
        again, ceiling = False, max(mlu_of(state) * (1 + 1e-11), goal)
        for slot in range(scalars.listed - 1, -1, -1):
            demand = state.listed[slot]
            now, deployed = route_of(state, demand), deployed_route(state, demand)
            if not is_tunnel(now):
                continue
            may_change = now != deployed or scalars.changes < max_changes
            if may_change and _try(state, demand, igp_route(state, demand), ceiling):
                again = True
            elif now != deployed and is_tunnel(deployed):
                again |= _try(state, demand, deployed, ceiling)
            for segment in now[:2]:  # either of two midpoints may do alone
                if route_of(state, demand) == now != deployed and now[2] != EMPTY:
                    route = by_midpoint(state, demand, end_of(state.segments, segment))
                    again |= route != NO_ROUTE and _try(state, demand, route, ceiling)


@tight_kernel
def _try(state: State, demand: int, route: Route, ceiling: float) -> bool:
    """Make the move if no link then passes the ceiling."""
    now, fits = route_of(state, demand), True
    shift(state, demand, now, -1.0)
    shift(state, demand, route, 1.0)
    for segment in route:
        for entry in footprint(state.segments, segment):
            fits &= state.utilisation[state.segments.links[entry]] <= ceiling
    shift(state, demand, route, -1.0)
    shift(state, demand, now, 1.0)
    if fits:
        apply(state, demand, route)
    return fits


def remove_surplus(state: State, max_tunnels: int) -> None:
    """More tunnels may be deployed than are now allowed. The least useful go, a quarter at once."""
    while (surplus := state.count("tunnels") - max_tunnels) > 0:
        set_prices(state, 32 / (state.mlu or 1))
        moves = state.moves()
        demands = moves[moves[:, 2] != EMPTY, 0]
        _price_removals(state, demands, gains := np.empty(len(demands)))
        _remove(state, demands[np.argsort(gains)[::-1][: math.ceil(surplus / 4)]])


@tight_kernel
def _price_removals(state: State, demands: np.ndarray, gains: np.ndarray) -> None:
    for row in range(len(demands)):
        gains[row] = -delta(state, demands[row], igp_route(state, demands[row]))


@tight_kernel
def _remove(state: State, demands: np.ndarray) -> None:
    for demand in demands:
        apply(state, demand, igp_route(state, demand))

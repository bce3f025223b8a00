"""The last pass: remove every tunnel, and every second midpoint, that the MLU does not need."""

from numba import int64

from enero.moves.state import (
    DIRECT,
    Demands,
    State,
    entries,
    has_two_midpoints,
    move,
    permitted,
    route_by,
    segments,
    shift,
    top,
)
from enero.network.compiled import tight_kernel


@tight_kernel
def prune(demands: Demands, state: State, max_changes: int, goal: float) -> None:
    """The MLU may rise only to the goal. It repeats, as one removal can allow another."""
    tally, again = state.tally[0], True
    while again:
        again, ceiling = False, max(top(state) * (1 + 1e-11), goal)
        for slot in range(tally.listed - 1, -1, -1):
            demand = state.listed[slot]
            now, deployed = state.route[demand], state.deployed[demand]
            if now == DIRECT:
                continue
            may_change = now != deployed or tally.changes < max_changes
            if may_change and _try(demands, state, demand, int64(DIRECT), ceiling):
                again = True
            elif now != deployed and deployed != DIRECT:
                again |= _try(demands, state, demand, deployed, ceiling)
            if state.route[demand] != deployed and has_two_midpoints(state.route[demand]):
                (_, one), (_, two), _ = segments(demands, demand, now)
                again |= _try(demands, state, demand, route_by(one, -1), ceiling) or _try(
                    demands, state, demand, route_by(two, -1), ceiling
                )


@tight_kernel
def _try(demands: Demands, state: State, demand: int, route: int, ceiling: float) -> bool:
    """Make the move, and keep it where no link passes the ceiling."""
    if route != DIRECT and not permitted(demands, demand, route):
        return False
    now = state.route[demand]
    shift(demands, state, demand, now, -1.0)
    shift(demands, state, demand, route, 1.0)
    fits = True
    for start, end in segments(demands, demand, route):
        for entry in entries(demands, start, end):
            fits &= state.utilisation[demands.links[entry]] <= ceiling
    shift(demands, state, demand, route, -1.0)
    shift(demands, state, demand, now, 1.0)
    if fits:
        move(demands, state, demand, route)
    return fits

"""Ruin and recreate: remove a few tunnels, add the best ones back, and accept as annealing does.

Once the MLU reaches the goal, the budget shrinks by one and the search goes on. So the same loop
finds the lowest MLU for a budget, and the smallest budget for an MLU.
"""

import numpy as np
from numba import int64

from enero.search.candidates import best_route, by_midpoint, max_gain
from enero.search.incumbent import Incumbent, offer
from enero.search.segments import (
    NO_ROUTE,
    Route,
    count_segments,
    exists,
    footprint,
    is_same,
    is_tunnel,
    route_in,
    set_move,
)
from enero.search.state import (
    State,
    apply,
    delta,
    deployed_route,
    draw,
    has_room,
    igp_route,
    mlu_of,
    note_move,
    route_of,
    set_prices,
    soft_mlu,
    within_budget,
)
from enero.support.compiled import tight_kernel


@tight_kernel
def ruin_and_recreate(
    state: State, incumbent: Incumbent, until: int, heat: float, shrinks: bool
) -> bool:
    """Repeat until the work clock reaches `until`. False where nothing is left to improve.

    `heat` scales the temperature, and falls from 1 to 0 over a phase.
    """
    scalars, parameters = state.scalars[0], state.parameters
    while scalars.work < until:
        scalars.undoable = 0
        sharpness = _sharpness(state, parameters.sharpness)
        before = soft_mlu(state, sharpness)
        reached = offer(incumbent, state)
        if reached and not shrinks:
            return False
        if reached:
            scalars.max_changes = scalars.changes - 1
            if not _remove_one(state, parameters.shrinking_sample, True, -1):
                return False
            continue
        _ruin(state)
        _recreate(state, incumbent)
        tolerance = -parameters.temperature * heat * scalars.typical_gain * np.log(1 - draw(state))
        rise = soft_mlu(state, sharpness) - before
        if rise > tolerance and mlu_of(state) > incumbent.scalars[0].goal:
            for row in range(scalars.undoable - 1, -1, -1):
                apply(state, state.undo_log[row, 0], route_in(state.undo_log, row))
        elif len(state.notes.moves) and abs(rise) > 1e-13:
            _note_moves(state, sharpness, max(rise, 0.5 * rise))
    return True


@tight_kernel
def _note_moves(state: State, sharpness: float, allowed: float) -> None:
    """Each move's new route is the old one of the demand's next move, or else its present one."""
    log, count = state.undo_log, state.scalars[0].undoable
    for row in range(count):
        demand, new = log[row, 0], route_of(state, log[row, 0])
        for later in range(count - 1, row, -1):
            new = route_in(log, later) if log[later, 0] == demand else new
        note_move(
            state, demand, route_in(log, row), new, sharpness if row == count - 1 else -1.0, allowed
        )


@tight_kernel
def _ruin(state: State) -> None:
    link = _busy_link(state)
    for turn in range(1 + int(draw(state) * state.parameters.max_removed)):
        crossing = link if draw(state) < state.parameters.remove_from_busy else -1
        sample = 1 + int(draw(state) * 0.3 * state.scalars[0].changes ** 0.4)
        _remove_one(state, sample, turn == 0 or draw(state) < 0.5, crossing)


@tight_kernel
def _recreate(state: State, incumbent: Incumbent) -> None:
    removed = state.scalars[0].undoable
    sharpness = state.parameters.sharpness * np.exp(2 * draw(state) - 1)
    if draw(state) < state.parameters.perturb_chance:
        _perturb(state)
    for _ in range(removed + state.parameters.extra_added):
        if not _add_one(state, removed, sharpness) or offer(incumbent, state):
            break


@tight_kernel
def _remove_one(state: State, sample: int, to_deployed: bool, crossing: int) -> bool:
    """Send the least useful of a sample of demands back to its deployed route, or to the IGP's.

    Unless `crossing` is -1, the sample is of demands that cross that link.
    """
    count = state.scalars[0].listed
    best_demand, best, lowest = -1, NO_ROUTE, np.inf
    offset = int(draw(state) * count)
    for turn in range(count if crossing < 0 else min(count, 200)):
        demand = state.listed[(offset + turn) % count]
        route = deployed_route(state, demand) if to_deployed else igp_route(state, demand)
        if is_same(route, route_of(state, demand)) or not within_budget(state, demand, route):
            continue
        if crossing >= 0 and not crosses(state, demand, crossing):
            continue
        change = delta(state, demand, route)
        if change < lowest:
            best_demand, best, lowest = demand, route, change
        sample -= 1
        if not sample:
            break
    if best_demand >= 0:
        _apply_and_log(state, best_demand, best)
    return best_demand >= 0


@tight_kernel
def _perturb(state: State) -> None:
    """Move a large demand off a busy link at any price. The moves that follow may make room."""
    sharpness = _sharpness(state, state.parameters.sharpness)
    set_prices(state, sharpness * (0.02 + 0.3 * draw(state) ** 2))
    link = _busy_link(state)
    start, stop = state.traffic.cross_at[link], state.traffic.cross_at[link + 1]
    if start == stop:
        return
    rank = int(min(stop - start, state.parameters.demands_tried) * draw(state) ** 2)
    demand = int64(state.traffic.crossing[start + rank])
    if not has_room(state, demand):
        return
    route = by_midpoint(state, demand, int(draw(state) * state.segments.node_count))
    if draw(state) < 0.6 or not exists(route):
        route, _ = best_route(state, demand, -1e300)
    if exists(route) and within_budget(state, demand, route):
        _apply_and_log(state, demand, route)


@tight_kernel
def _add_one(state: State, removed: int, sharpness: float) -> bool:
    """Make the best move among the demands just removed and the largest on a busy link."""
    scalars, most = state.scalars[0], state.parameters.demands_tried
    if scalars.changes >= scalars.max_changes and scalars.tunnels >= scalars.max_tunnels:
        return False
    potential = set_prices(state, _sharpness(state, sharpness))
    link = _busy_link(state)
    best_demand, best, best_gain = -1, NO_ROUTE, 1e-9 * potential
    start, stop = state.traffic.cross_at[link], state.traffic.cross_at[link + 1]
    position, tried, passed = start - removed, 0, 0
    while position < stop and (tried < most or (best_demand < 0 and tried < 4 * most)):
        if position < start:
            demand = state.undo_log[start - position - 1, 0]
        else:
            demand = int64(state.traffic.crossing[position])
        position += 1
        if is_tunnel(route_of(state, demand)) or not has_room(state, demand):
            continue
        if position > start:  # large demands matter most, so the scan skips more as it goes on
            passed += 1
            position += int(draw(state) * state.parameters.skip_growth * passed)
        if draw(state) < state.parameters.skip_chance or max_gain(state, demand) <= best_gain:
            continue
        tried += position > start
        route, gain = best_route(state, demand, best_gain)
        if exists(route):
            best_demand, best, best_gain = demand, route, gain
    if best_demand >= 0:
        gained = best_gain / (potential * scalars.sharpness)
        gained = min(gained, 30 * scalars.typical_gain)  # a settled link's would swamp all
        scalars.typical_gain += 0.02 * (gained - scalars.typical_gain)
        _apply_and_log(state, best_demand, best)
    return best_demand >= 0


@tight_kernel
def _apply_and_log(state: State, demand: int, route: Route) -> None:
    set_move(state.undo_log, state.scalars[0].undoable, demand, route_of(state, demand))
    state.scalars[0].undoable += 1
    apply(state, demand, route)


@tight_kernel
def _sharpness(state: State, factor: float) -> float:
    """Smaller moves need a sharper potential to be told apart."""
    mlu = mlu_of(state)
    return factor / mlu * (0.01 * mlu / max(state.scalars[0].typical_gain, 1e-5 * mlu)) ** 0.7


@tight_kernel
def _busy_link(state: State) -> int:
    """A link at random, in proportion to the square of its price."""
    total = 0.0
    for link in range(len(state.prices)):
        total += state.prices[link] ** 2
    total *= draw(state)
    for link in range(len(state.prices)):
        total -= state.prices[link] ** 2
        if total < 0:
            return link
    return len(state.prices) - 1


@tight_kernel
def crosses(state: State, demand: int, link: int) -> bool:
    route = route_of(state, demand)
    for position in range(count_segments(route)):
        for entry in footprint(state.segments, route[position]):
            state.scalars[0].work += 1
            if state.segments.links[entry] == link:
                return True
    return False

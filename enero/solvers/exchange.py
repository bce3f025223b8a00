"""Search within a budget: take a few tunnels out, add the best back, and anneal on the result.

Once the MLU reaches the goal, the budget shrinks by one and the search goes on, so the same walk
finds the lowest MLU for a budget and the smallest budget for an MLU.
"""

import numpy as np
from numba import boolean, int64

from enero.moves.costs import best_move, move_gain, relief, use_potential
from enero.moves.state import (
    DIRECT,
    Demands,
    State,
    draw,
    entries,
    is_routable,
    move,
    route_by,
    segments,
    top,
)
from enero.network.compiled import inline_kernel, tight_kernel
from enero.solvers.walk import EXTRA_ADDED, MOST_REMOVED, Walk, affordable, remember

# Tuned on networks outside the held-out and test splits.
_REMOVE_FROM_BUSY = 0.35  # the chance that a removed tunnel is one on a busy link
_SHRINK_RIVALS = 24  # tunnels compared for removal when the budget shrinks
_TRIED = 20  # demands priced in full for each added tunnel
_BLINK = 0.4  # the chance of overlooking one, so that the same tunnels do not come back
_SKIPPING = 0.05
_FORCED = 0.25  # the chance that an exchange starts with a move that need not gain
_SHARPNESS = 60.0  # times the MLU, where a tunnel gains 1% of the MLU
_TEMPERATURE = 0.2  # in strides


@tight_kernel
def exchange(demands: Demands, state: State, walk: Walk, until: int, heat: float) -> bool:
    """Walk until the work clock reaches `until`. False where there is nothing left to improve."""
    record, tally = walk.record[0], state.tally[0]
    while tally.work < until:
        record.moves = 0
        judging = _sharpness(state, walk, _SHARPNESS)
        before = _soft_mlu(state, judging)
        if remember(state, walk):
            record.changes = tally.changes - 1
            use_potential(state, _sharpness(state, walk, _SHARPNESS))
            if not _undo_one(demands, state, walk, int64(_SHRINK_RIVALS), boolean(True), int64(-1)):
                return False
            continue
        use_potential(state, _sharpness(state, walk, _SHARPNESS))
        link = _busy_link(state)
        for turn in range(1 + int(draw(state) * MOST_REMOVED)):
            crossing = link if draw(state) < _REMOVE_FROM_BUSY else -1
            rivals = 1 + int(draw(state) * 0.3 * tally.changes**0.4)
            _undo_one(demands, state, walk, rivals, turn == 0 or draw(state) < 0.5, crossing)
        removed = record.moves
        building = _SHARPNESS * np.exp(2 * draw(state) - 1)
        if draw(state) < _FORCED:
            _force_one(demands, state, walk)
        for _ in range(removed + EXTRA_ADDED):
            if not _add_one(demands, state, walk, removed, building) or remember(state, walk):
                break
        allowance = -_TEMPERATURE * heat * record.stride * np.log(1 - draw(state))
        if _soft_mlu(state, judging) > before + allowance and top(state) > record.goal:
            for row in range(record.moves - 1, -1, -1):
                move(demands, state, walk.journal[row, 0], walk.journal[row, 1])
    return True


@inline_kernel
def _sharpness(state: State, walk: Walk, factor: float) -> float:
    """Smaller moves need a sharper potential to be told apart."""
    mlu = top(state)
    return factor / mlu * (0.01 * mlu / max(walk.record[0].stride, 1e-5 * mlu)) ** 0.7


@inline_kernel
def _soft_mlu(state: State, sharpness: float) -> float:
    return np.log(use_potential(state, sharpness)) / sharpness + state.tally[0].level


@inline_kernel
def _busy_link(state: State) -> int:
    """A link at random, in proportion to the square of its term of the potential."""
    total = 0.0
    for link in range(len(state.prices)):
        total += state.prices[link] ** 2
    total *= draw(state)
    for link in range(len(state.prices)):
        total -= state.prices[link] ** 2
        if total < 0:
            return link
    return len(state.prices) - 1


@inline_kernel
def _journalled_move(demands: Demands, state: State, walk: Walk, demand: int, route: int) -> None:
    record = walk.record[0]
    walk.journal[record.moves, 0], walk.journal[record.moves, 1] = demand, state.route[demand]
    record.moves += 1
    move(demands, state, demand, route)


@tight_kernel
def _undo_one(
    demands: Demands, state: State, walk: Walk, rivals: int, to_deployed: bool, crossing: int
) -> bool:
    """Send the least useful of a few demands back to its deployed route, or to the IGP's."""
    count = state.tally[0].listed
    best_demand, best_route, best_gain = -1, DIRECT, -np.inf
    offset = int(draw(state) * count)
    for turn in range(count if crossing < 0 else min(count, 200)):
        demand = state.listed[(offset + turn) % count]
        route = state.deployed[demand] if to_deployed else int64(DIRECT)
        if route == state.route[demand] or not affordable(state, walk, demand, route):
            continue
        if crossing >= 0 and not _crosses(demands, state, demand, crossing):
            continue
        gain = move_gain(demands, state, demand, route)
        if gain > best_gain:
            best_demand, best_route, best_gain = demand, route, gain
        rivals -= 1
        if not rivals:
            break
    if best_demand >= 0:
        _journalled_move(demands, state, walk, best_demand, best_route)
    return best_demand >= 0


@inline_kernel
def _crosses(demands: Demands, state: State, demand: int, link: int) -> bool:
    for start, end in segments(demands, demand, state.route[demand]):
        for entry in entries(demands, start, end):
            state.tally[0].work += 1
            if demands.links[entry] == link:
                return True
    return False


@tight_kernel
def _force_one(demands: Demands, state: State, walk: Walk) -> None:
    """Move a large demand off a busy link at any price; the moves that follow may make room."""
    use_potential(state, _sharpness(state, walk, _SHARPNESS) * (0.02 + 0.3 * draw(state) ** 2))
    link = _busy_link(state)
    start, stop = demands.cross_at[link], demands.cross_at[link + 1]
    if start == stop:
        return
    demand = int64(demands.crossing[start + int(min(stop - start, _TRIED) * draw(state) ** 2)])
    if not affordable(state, walk, demand, -1):
        return
    route = route_by(int(draw(state) * len(demands.first)), -1)
    if draw(state) < 0.6 or not is_routable(demands, demand, route):
        route, _ = best_move(demands, state, demand, walk.record[0].midpoints, -1e300)
    if route >= 0 and affordable(state, walk, demand, route):
        _journalled_move(demands, state, walk, demand, route)


@tight_kernel
def _add_one(demands: Demands, state: State, walk: Walk, removed: int, sharpness: float) -> bool:
    """The best move among the demands just removed and the largest on a busy link."""
    record, tally = walk.record[0], state.tally[0]
    if tally.changes >= record.changes and tally.tunnels >= record.tunnels:
        return False
    potential = use_potential(state, _sharpness(state, walk, sharpness))
    link = _busy_link(state)
    best_demand, best_route, best_gain = -1, -1, 1e-9 * potential
    start, stop = demands.cross_at[link], demands.cross_at[link + 1]
    position, tried, passed = start - removed, 0, 0
    while position < stop and (tried < _TRIED or (best_route < 0 and tried < 4 * _TRIED)):
        if position < start:
            demand = walk.journal[start - position - 1, 0]
        else:
            demand = int64(demands.crossing[position])
        position += 1
        if state.route[demand] != DIRECT or not affordable(state, walk, demand, -1):
            continue
        # Large demands matter most, so the scan skips more the further it gets.
        passed += position > start
        position += int(draw(state) * _SKIPPING * passed) if position > start else 0
        if draw(state) < _BLINK or relief(demands, state, demand) <= best_gain:
            continue
        tried += position > start
        route, gain = best_move(demands, state, demand, record.midpoints, best_gain)
        if route >= 0:
            best_demand, best_route, best_gain = demand, route, gain
    if best_route >= 0:
        gained = best_gain / (potential * tally.sharpness)
        record.stride += 0.02 * (gained - record.stride)
        _journalled_move(demands, state, walk, best_demand, best_route)
    return best_route >= 0

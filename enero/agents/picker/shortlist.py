"""The few moves that the picker chooses from, found by the potential."""

import numpy as np
from numba import int64

from enero.search.candidates import best_route, max_gain
from enero.search.segments import MAX_SEGMENTS, NO_ROUTE, Moves, is_tunnel, route_in, set_move
from enero.search.state import State, apply, mlu_of, route_of, set_prices
from enero.support.compiled import kernel, tight_kernel

# A sharp potential finds moves that lower the MLU now; a blunt one, moves that leave room for more.
_SHARPNESSES = (64.0, 12.0)
_KEPT = 6
_BUSY_LINKS = 3
MOST_MOVES = _KEPT * len(_SHARPNESSES)


@kernel
def shortlist(state: State) -> Moves:
    """The best one-midpoint moves of demands that have no tunnel."""
    moves = np.empty((MOST_MOVES, 1 + MAX_SEGMENTS), np.int64)
    found, gains = np.empty((_KEPT, 1 + MAX_SEGMENTS), np.int64), np.empty(_KEPT)
    count = 0
    for sharpness in _SHARPNESSES:
        _find_best(state, sharpness, found, gains)
        for rank in range(_KEPT):
            new = found[rank, 0] >= 0
            for row in range(count):
                new &= route_in(moves, row) != route_in(found, rank)
            if new:
                set_move(moves, count, found[rank, 0], route_in(found, rank))
                count += 1
    return moves[:count]


@kernel
def finish_greedily(state: State, left: int, enough: float) -> float:
    """Take the head of the shortlist until the budget is spent. Returns the lowest MLU seen."""
    found, gains, lowest = np.empty((1, 1 + MAX_SEGMENTS), np.int64), np.empty(1), mlu_of(state)
    for _ in range(left):
        _find_best(state, _SHARPNESSES[0], found, gains)
        if lowest <= enough or found[0, 0] < 0:
            break
        apply(state, found[0, 0], route_in(found, 0))
        lowest = min(lowest, mlu_of(state))
    return lowest


@kernel
def _find_best(state: State, sharpness: float, found: np.ndarray, gains: np.ndarray) -> None:
    """Fill `found` with moves, best first; a demand of -1 marks an empty row."""
    least = 1e-9 * set_prices(state, sharpness / mlu_of(state))
    for rank in range(len(gains)):
        found[rank, 0], gains[rank] = -1, least
    for link in _busiest(state.utilisation):
        if state.prices[link] > 0.1:
            _scan(state, link, found, gains)


@kernel
def _busiest(utilisation: np.ndarray) -> np.ndarray:
    left, links = utilisation.copy(), np.empty(min(_BUSY_LINKS, len(utilisation)), np.int64)
    for rank in range(len(links)):
        links[rank] = left.argmax()
        left[links[rank]] = -1.0
    return links


@tight_kernel
def _scan(state: State, link: int, found: np.ndarray, gains: np.ndarray) -> None:
    """Merge the link's demands into the best so far, skipping more of them as they get small."""
    position, passed = state.traffic.cross_at[link], 0
    while position < state.traffic.cross_at[link + 1]:
        demand = int64(state.traffic.crossing[position])
        position += 1
        known = is_tunnel(route_of(state, demand))
        for rank in range(len(gains)):
            known |= found[rank, 0] == demand
        if known:
            continue
        passed += 1
        position += max(passed - 32, 0) // 4
        # A move that gains far less than the best is not worth pricing in full.
        least = max(gains[-1], 0.3 * gains[0])
        if max_gain(state, demand) <= least:
            continue
        route, gain = best_route(state, demand, least)
        if route == NO_ROUTE:
            continue
        rank = len(gains) - 1
        while rank and gains[rank - 1] < gain:
            set_move(found, rank, found[rank - 1, 0], route_in(found, rank - 1))
            gains[rank] = gains[rank - 1]
            rank -= 1
        set_move(found, rank, demand, route)
        gains[rank] = gain

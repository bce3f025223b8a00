"""The few moves that are worth a closer look."""

import numpy as np
from numba import int64

from enero.moves.costs import best_move, relief, use_potential
from enero.moves.state import DIRECT, Demands, State, move, top
from enero.network.compiled import kernel, tight_kernel

# A sharp potential finds moves that lower the MLU now; a blunt one, moves that leave room for more.
_SHARPNESSES = (64.0, 12.0)
_KEPT = 6
_BUSY_LINKS = 3
MOST_MOVES = _KEPT * len(_SHARPNESSES)


@kernel
def shortlist(demands: Demands, state: State) -> np.ndarray:
    """Rows of (demand, route): the best one-midpoint moves of demands that have no tunnel."""
    moves = np.empty((MOST_MOVES, 2), np.int64)
    found, gains = np.empty((_KEPT, 2), np.int64), np.empty(_KEPT)
    count = 0
    for sharpness in _SHARPNESSES:
        _find_best(demands, state, sharpness, found, gains)
        for rank in range(_KEPT):
            new = found[rank, 0] >= 0
            for row in range(count):
                new &= moves[row, 0] != found[rank, 0] or moves[row, 1] != found[rank, 1]
            if new:
                moves[count, 0], moves[count, 1] = found[rank, 0], found[rank, 1]
                count += 1
    return moves[:count]


@kernel
def finish_greedily(demands: Demands, state: State, left: int, enough: float) -> float:
    """Take the head of the shortlist until the budget is spent. Returns the lowest MLU seen."""
    found, gains, lowest = np.empty((1, 2), np.int64), np.empty(1), top(state)
    for _ in range(left):
        _find_best(demands, state, _SHARPNESSES[0], found, gains)
        if lowest <= enough or found[0, 0] < 0:
            break
        move(demands, state, found[0, 0], found[0, 1])
        lowest = min(lowest, top(state))
    return lowest


@kernel
def _find_best(
    demands: Demands, state: State, sharpness: float, found: np.ndarray, gains: np.ndarray
) -> None:
    """Fill `found` with moves, best first; a demand of -1 marks an empty row."""
    least = 1e-9 * use_potential(state, sharpness / top(state))
    for rank in range(len(gains)):
        found[rank, 0], gains[rank] = -1, least
    for link in _busiest(state.utilisation):
        if state.prices[link] > 0.1:
            _scan(demands, state, link, found, gains)


@kernel
def _busiest(utilisation: np.ndarray) -> np.ndarray:
    left, links = utilisation.copy(), np.empty(min(_BUSY_LINKS, len(utilisation)), np.int64)
    for rank in range(len(links)):
        links[rank] = left.argmax()
        left[links[rank]] = -1.0
    return links


@tight_kernel
def _scan(demands: Demands, state: State, link: int, found: np.ndarray, gains: np.ndarray) -> None:
    """Merge the link's demands into the best so far, skipping more of them as they get small."""
    position, passed = demands.cross_at[link], 0
    while position < demands.cross_at[link + 1]:
        demand = int64(demands.crossing[position])
        position += 1
        known = state.route[demand] != DIRECT
        for rank in range(len(gains)):
            known |= found[rank, 0] == demand
        if known:
            continue
        passed += 1
        position += max(passed - 32, 0) // 4
        # A move that gains far less than the best is not worth pricing in full.
        least = max(gains[-1], 0.3 * gains[0])
        if relief(demands, state, demand) <= least:
            continue
        route, gain = best_move(demands, state, demand, int64(1), least)
        if route < 0:
            continue
        rank = len(gains) - 1
        while rank and gains[rank - 1] < gain:
            found[rank, 0], found[rank, 1] = found[rank - 1, 0], found[rank - 1, 1]
            gains[rank] = gains[rank - 1]
            rank -= 1
        found[rank, 0], found[rank, 1], gains[rank] = demand, route, gain

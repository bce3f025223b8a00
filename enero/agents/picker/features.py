"""The picker's input features.

Most are divided by what the best move takes off the busiest link. In that unit, a network of many
small demands looks the same as one of a few large ones.
"""

import numpy as np

from enero.search.segments import Moves, footprint, route_in
from enero.search.state import State, igp_route, mlu_of
from enero.support.compiled import fast_kernel

LINK_FEATURES = 8
MOVE_FEATURES = 13
_POTENTIALS = 5


@fast_kernel
def observe(
    state: State, moves: Moves, left: int, bound: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[link, feature], [move, feature], and [move, link] changes of utilisation."""
    load, mlu, segments = state.utilisation, mlu_of(state), state.segments
    changes = np.zeros((len(moves), len(load)), np.float32)
    for row in range(len(moves)):
        demand = moves[row, 0]
        for route, sign in ((igp_route(state, demand), -1.0), (route_in(moves, row), 1.0)):
            for segment in route:
                for entry in footprint(segments, segment):
                    link = segments.links[entry]
                    share = segments.shares[entry] * state.links.inverse_capacities[link]
                    changes[row, link] += sign * state.traffic.volumes[demand] * share
    unit = 1e-4 * mlu
    for link in range(len(load)):
        unit = max(unit, -changes[0, link] - (mlu - load[link]))
    moved = _move_features(load, mlu, changes, left, unit, bound)
    links = np.empty((len(load), LINK_FEATURES), np.float32)
    for link in range(len(load)):
        below, pull, push = (mlu - load[link]) / unit, 0.0, 0.0
        for row in range(len(moves)):
            changes[row, link] = max(min(changes[row, link] / unit, 4.0), -4.0)
            pull += max(-changes[row, link], 0.0) / len(moves)
            push += max(changes[row, link], 0.0) / len(moves)
        links[link, 0] = load[link] / mlu
        links[link, 1] = 1 / (1 + below)
        links[link, 2] = 1 / (1 + 0.25 * below)
        links[link, 3] = 1 / (1 + 3 * below / left)
        links[link, 4] = _squash((load[link] - bound) / (2 * unit))
        links[link, 5] = pull
        links[link, 6] = push
        links[link, 7] = 1 / np.sqrt(left)
    return links, moved, changes


@fast_kernel
def _move_features(
    load: np.ndarray, mlu: float, changes: np.ndarray, left: int, unit: float, bound: float
) -> np.ndarray:
    """The gain in five potentials, in the MLU and in the load above the bound; then the context."""
    features = np.zeros((len(changes), MOVE_FEATURES), np.float32)
    sharpnesses = (64 / mlu, 8 / mlu, 24 / mlu, 2 / unit, 4 / (left * unit))
    for row in range(len(changes)):
        highest, added = 0.0, 0.0
        for link in range(len(load)):
            change = changes[row, link]
            highest = max(highest, load[link] + change)
            if change == 0:
                continue
            added += change
            features[row, 6] += max(load[link] - bound, 0.0) - max(load[link] + change - bound, 0.0)
            for i in range(_POTENTIALS):
                before = sharpnesses[i] * (load[link] - mlu)
                after = min(before + sharpnesses[i] * change, 20.0)
                if max(before, after) > -9:
                    features[row, i] += np.exp(np.float32(before)) - np.exp(np.float32(after))
        features[row, 5] = _squash((mlu - highest) / unit)
        features[row, 6] = _squash(features[row, 6] / (2 * unit))
        features[row, 7] = _squash(added / (8 * unit))
        features[row, 8] = 1 / left
        features[row, 9] = np.log(left) / 3
        features[row, 10] = _squash(3 * (mlu - bound) / (left * unit))
        features[row, 11] = np.log(unit / mlu) / 3 + 1
        features[row, 12] = _squash((mlu - bound) / (2 * unit))
    for i in range(_POTENTIALS):
        best = 1e-6
        for row in range(len(changes)):
            best = max(best, features[row, i])
        for row in range(len(changes)):
            features[row, i] = 2 * _squash(2 * (features[row, i] / best - 1)) + 1
    return features


@fast_kernel
def _squash(value: float) -> float:
    return value / (1 + abs(value))

"""The smooth potential, Σ exp(sharpness × (utilisation − level)), and each move's gain in it.

The MLU is flat under most moves. The potential has nearly the same minimum, and a slope everywhere.
"""

import numpy as np
from numba import int64

from enero.moves.state import (
    DIRECT,
    Demands,
    State,
    added,
    entries,
    joined,
    permitted,
    pressure,
    route_by,
    segments,
    shift,
    top,
)
from enero.network.compiled import inline_kernel, tight_kernel

_FIRST_MIDPOINTS = 8


@tight_kernel
def use_potential(state: State, sharpness: float) -> float:
    """Price links by the potential, scaled so that the busiest has 1. Returns the potential."""
    tally, total = state.tally[0], 0.0
    tally.sharpness, tally.level = sharpness, top(state)
    for link in range(len(state.prices)):
        state.prices[link] = pressure(state, state.utilisation[link])
        total += state.prices[link]
    tally.work += 4 * len(state.prices)
    return total


@inline_kernel
def link_cost(state: State, link: int, extra: float) -> float:
    """The change in cost when a link's utilisation changes by `extra`, up or down."""
    power = state.tally[0].sharpness * extra
    if abs(power) < 0.1:
        return state.prices[link] * power * (1 + power * (0.5 + power * (1 / 6 + power / 24)))
    return pressure(state, state.utilisation[link] + extra) - state.prices[link]


@inline_kernel
def segment_cost(
    demands: Demands, state: State, demand: int, start: int, end: int, volume: float, limit: float
) -> float:
    """Gives up, and returns infinity, once the cost reaches `limit`."""
    cost, read, sharpness = 0.0, 2, state.tally[0].sharpness
    for entry in entries(demands, start, end):
        link = demands.links[entry]
        extra = added(demands, demand, entry, volume)
        # The tangent lies below the potential, and often rules a route out with no exponential.
        if cost + state.prices[link] * sharpness * extra >= limit:
            cost = np.inf
            break
        cost += link_cost(state, link, extra)
        read += 1
    state.tally[0].work += read
    return cost


@inline_kernel
def route_cost(demands: Demands, state: State, demand: int, route: int, sign: float) -> float:
    """The cost of adding the demand's load to a route or, with a negative sign, of lifting it."""
    cost = 0.0
    for start, end in segments(demands, demand, route):
        if start != end:
            cost += segment_cost(
                demands, state, demand, start, end, sign * demands.volumes[demand], np.inf
            )
    return cost


@inline_kernel
def relief(demands: Demands, state: State, demand: int) -> float:
    """What lifting the demand would save: no move of it can gain more."""
    return -route_cost(demands, state, demand, state.route[demand], -1.0)


@tight_kernel
def move_gain(demands: Demands, state: State, demand: int, route: int) -> float:
    now = state.route[demand]
    shift(demands, state, demand, now, -1.0)
    gain = route_cost(demands, state, demand, now, 1.0) - route_cost(
        demands, state, demand, route, 1.0
    )
    shift(demands, state, demand, now, 1.0)
    return gain


@tight_kernel
def best_move(
    demands: Demands, state: State, demand: int, midpoints: int, least_gain: float
) -> tuple[int, float]:
    """The demand's best other route and its gain; -1 where none gains more than `least_gain`.

    Segments are priced apart, so a link that two of them share is a little underpriced.
    """
    source, destination = demands.sources[demand], demands.destinations[demand]
    volume, now = demands.volumes[demand], state.route[demand]
    shift(demands, state, demand, now, -1.0)
    present = route_cost(demands, state, demand, now, 1.0)
    best, limit = -1, present - least_gain
    # A route must win by more than rounding, so that of equal routes the simplest stays.
    margin = 1 - 1e-9
    if now != DIRECT:
        cost = segment_cost(demands, state, demand, source, destination, volume, limit)
        if cost < limit:
            best, limit = DIRECT, cost * margin
    out, back = state.scratch[0], state.scratch[1]
    for node in range(len(out)):
        out[node] = back[node] = np.inf
        if not permitted(demands, demand, route_by(node, -1)):
            continue
        if joined(demands, node, destination) and node != source:
            back[node] = segment_cost(demands, state, demand, node, destination, volume, limit)
        room = limit if midpoints == 2 else limit - back[node]
        if room > 0 and joined(demands, source, node) and node != destination:
            out[node] = segment_cost(demands, state, demand, source, node, volume, room)
        cost = out[node] + back[node]
        if cost < limit and route_by(node, -1) != now and abs(cost - present) > 1e-9 * present:
            best, limit = route_by(node, -1), cost * margin
    # All pairs would take too long. The two ends of a link force traffic over it, and the nodes
    # that are cheapest to reach steer it away early: those are the pairs tried.
    link_count, size = len(demands.tails), len(out)
    for turn in range(link_count + _FIRST_MIDPOINTS if midpoints == 2 else 0):
        if turn < link_count:
            one, start = int64(demands.tails[turn]), int64(demands.heads[turn])
            stop = start + 1
        else:
            one, start, stop = _cheapest(out), 0, size
        state.tally[0].work += (stop - start + turn % 2) // 2
        for two in range(start, stop):
            ends = out[one] + back[two]
            if ends < limit and joined(demands, one, two) and route_by(one, two) != now:
                cost = ends + segment_cost(demands, state, demand, one, two, volume, limit - ends)
                better = cost < limit and abs(cost - present) > 1e-9 * present
                if better and permitted(demands, demand, route_by(one, two)):
                    best, limit = route_by(one, two), cost * margin
        if turn >= link_count:
            if out[one] >= limit:
                break
            out[one] = np.inf
    shift(demands, state, demand, now, 1.0)
    return best, present - limit / margin


@inline_kernel
def _cheapest(costs: np.ndarray) -> int:
    cheapest = 0
    for node in range(len(costs)):
        cheapest = node if costs[node] < costs[cheapest] else cheapest
    return cheapest

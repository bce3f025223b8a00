"""The routes that are worth pricing for a demand, and the best of them."""

import numpy as np
from numba import int64

from enero.search.limits import permitted
from enero.search.segments import EMPTY, NO_ROUTE, Route, between, has_path, is_tunnel
from enero.search.state import State, igp_route, route_cost, route_of, segment_cost, shift
from enero.support.compiled import inline_kernel, tight_kernel


@inline_kernel
def is_permitted(state: State, demand: int, route: Route) -> bool:
    return permitted(state.limits, state.segments, demand, igp_route(state, demand)[0], route)


@inline_kernel
def by_midpoint(state: State, demand: int, node: int) -> Route:
    """`NO_ROUTE` where the node is an end of the demand, has no path, or breaks a limit."""
    out = between(state.segments, state.traffic.sources[demand], node)
    back = between(state.segments, node, state.traffic.destinations[demand])
    route = out, back, int64(EMPTY)
    exists = has_path(state.segments, out) and has_path(state.segments, back)
    return route if exists and is_permitted(state, demand, route) else NO_ROUTE


@inline_kernel
def max_gain(state: State, demand: int) -> float:
    """What taking the demand off the network would save. No move of it can gain more."""
    return -route_cost(state, demand, route_of(state, demand), -1.0)


@tight_kernel
def best_route(state: State, demand: int, least_gain: float) -> tuple[Route, float]:
    """The demand's best other route and its gain, or `NO_ROUTE` if none gains over `least_gain`."""
    segments, links, volume = state.segments, state.links, state.traffic.volumes[demand]
    source, destination = state.traffic.sources[demand], state.traffic.destinations[demand]
    now, two_midpoints = route_of(state, demand), state.scalars[0].max_midpoints > 1
    shift(state, demand, now, -1.0)
    present = route_cost(state, demand, now, 1.0)
    best, limit = NO_ROUTE, present - least_gain
    # A route must win by more than rounding, so that of equal routes the simplest stays.
    margin = 1 - 1e-9
    if is_tunnel(now):
        cost = segment_cost(state, demand, between(segments, source, destination), volume, limit)
        if cost < limit:
            best, limit = igp_route(state, demand), cost * margin

    # Every single midpoint. The costs of the way out to each, and back from it, are kept.
    out, back = state.scratch[0], state.scratch[1]
    for node in range(len(out)):
        out[node] = back[node] = np.inf
        route = between(segments, source, node), between(segments, node, destination), int64(EMPTY)
        if node in (source, destination) or not is_permitted(state, demand, route):
            continue
        if has_path(segments, route[1]):
            back[node] = segment_cost(state, demand, route[1], volume, limit)
        room = limit if two_midpoints else limit - back[node]
        if room > 0 and has_path(segments, route[0]):
            out[node] = segment_cost(state, demand, route[0], volume, room)
        cost = out[node] + back[node]
        if cost < limit and route != now and abs(cost - present) > 1e-9 * present:
            best, limit = route, cost * margin

    # All pairs would take too long. The two ends of a link force traffic over it, and the nodes
    # that are cheapest to reach steer it away early: those are the pairs tried.
    link_count = len(links.tails)
    for turn in range(link_count + state.parameters.first_midpoints if two_midpoints else 0):
        if turn < link_count:
            one, start = int64(links.tails[turn]), int64(links.heads[turn])
            stop = start + 1
        else:
            one, start, stop = _cheapest(out), 0, len(out)
        state.scalars[0].work += (stop - start + turn % 2) // 2
        for two in range(start, stop):
            ends = out[one] + back[two]
            if ends >= limit:
                continue
            middle = between(segments, one, two)
            route = between(segments, source, one), middle, between(segments, two, destination)
            if has_path(segments, middle) and route != now:
                cost = ends + segment_cost(state, demand, middle, volume, limit - ends)
                better = cost < limit and abs(cost - present) > 1e-9 * present
                if better and is_permitted(state, demand, route):
                    best, limit = route, cost * margin
        if turn >= link_count:
            if out[one] >= limit:
                break
            out[one] = np.inf
    shift(state, demand, now, 1.0)
    return best, present - limit / margin


@inline_kernel
def _cheapest(costs: np.ndarray) -> int:
    cheapest = 0
    for node in range(len(costs)):
        cheapest = node if costs[node] < costs[cheapest] else cheapest
    return cheapest

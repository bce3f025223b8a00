"""Gives each tunnel its shortest route on which no link passes a ceiling."""

import numpy as np

from enero.search.candidates import is_permitted
from enero.search.pruning import fits
from enero.search.segments import (
    EMPTY,
    Route,
    between,
    count_segments,
    delay_of,
    end_of,
    exists,
    footprint,
    has_path,
    is_plain,
    is_same,
    is_tunnel,
    route_of_segments,
    shortcut,
    spliced,
    start_of,
)
from enero.search.state import (
    State,
    added_utilisation,
    apply,
    deployed_route,
    igp_route,
    note_move,
    route_of,
    shift,
)
from enero.search.stopping import Allowance
from enero.search.team import Team
from enero.support.compiled import tight_kernel


def shorten(team: Team, ceiling: float, allowance: Allowance) -> None:
    """The largest demands choose first. It repeats, as one move can make room for another."""
    state, before = team.leader, None
    while before is None or not np.array_equal(before, state.moves()):
        demands = np.sort((before := state.moves())[:, 0])
        if not team.sweep(_sweep, len(demands), allowance, demands, ceiling):
            return


@tight_kernel
def _sweep(
    state: State, start: int, stride: int, until: int, demands: np.ndarray, ceiling: float
) -> int:
    for position in range(start, len(demands), stride):
        if state.scalars[0].work >= until:
            return position
        demand = demands[position]
        now = route_of(state, demand)
        if is_tunnel(now) and not is_same(now, deployed_route(state, demand)):
            shift(state, demand, now, -1.0)
            route = _shortest(state, demand, now, ceiling)
            shift(state, demand, now, 1.0)
            if exists(route):
                note_move(state, demand, now, route, 0.0, ceiling)
                apply(state, demand, route)
    return len(demands)


@tight_kernel
def _shortest(state: State, demand: int, now: Route, ceiling: float) -> Route:
    """No tunnel is best, then a plain one, then one that crosses no link both ways."""
    segments, igp = state.segments, igp_route(state, demand)
    if fits(state, demand, igp, ceiling):
        return igp
    delay, turns = delay_of(segments, now) * (1 - 1e-9), _turns_back(state, now)
    room = min(state.scalars[0].max_midpoints, 2)
    route = route_of_segments(EMPTY, EMPTY, EMPTY)
    for may_turn in range(1 + turns):
        is_rival = is_plain(segments, now) and may_turn == turns
        route = _detour(
            state, demand, igp, 0, room, delay if is_rival else np.inf, ceiling, may_turn
        )
        if exists(route):
            return route
    count = 0 if is_plain(segments, now) else count_segments(now)
    for start in range(count):
        for stop in range(start + 2, min(start + 3, count) + 1):
            frame = shortcut(segments, now, start, stop)
            if exists(frame):
                room = count - count_segments(frame)
                route = _detour(state, demand, frame, start, room, delay, ceiling, int(turns))
                if exists(route):
                    return route
    return route


@tight_kernel
def _detour(
    state: State,
    demand: int,
    frame: Route,
    at: int,
    room: int,
    limit: float,
    ceiling: float,
    may_turn: int,
) -> Route:
    """The shortest below `limit`, of all ways to go the frame's segment `at` by more midpoints."""
    segments, delays = state.segments, state.segments.delays
    source, destination = start_of(segments, frame[at]), end_of(segments, frame[at])
    limit -= delay_of(segments, frame) - delays[frame[at]]
    best = route_of_segments(EMPTY, EMPTY, EMPTY)
    out, back = state.scratch.costs[0], state.scratch.costs[1]
    for node in range(len(out)):
        out[node] = back[node] = np.inf
        if node != source and node != destination:
            out[node] = _delay(state, demand, between(segments, source, node), limit, ceiling)
            back[node] = _delay(state, demand, between(segments, node, destination), limit, ceiling)
    for midpoints in range(1, min(room, 2) + 1):
        for first in range(len(out)):
            if out[first] >= limit:
                continue
            start, stop = (first, first + 1) if midpoints == 1 else (0, len(out))
            row = between(segments, first, 0)
            state.scalars[0].work += (stop - start) // 4
            for second in range(start, stop):
                delay = out[first] + delays[row + second] + back[second]
                if delay >= limit:
                    continue
                one, two = between(segments, source, first), between(segments, second, destination)
                part = route_of_segments(one, two, EMPTY)
                if midpoints == 2:
                    if _delay(state, demand, row + second, np.inf, ceiling) == np.inf:
                        continue
                    part = route_of_segments(one, row + second, two)
                route = spliced(frame, at, at + 1, part)
                is_good = is_permitted(state, demand, route) and fits(state, demand, route, ceiling)
                if is_good and (may_turn or not _turns_back(state, route)):
                    best, limit = route, delay * (1 - 1e-9)
    return best


@tight_kernel
def _delay(state: State, demand: int, segment: int, limit: float, ceiling: float) -> float:
    """Infinite where the segment is too long, or has no room for the demand."""
    delay, volume = state.segments.delays[segment], state.traffic.volumes[demand]
    state.scalars[0].work += 1
    if delay >= limit or not has_path(state.segments, segment):
        return np.inf
    for entry in footprint(state.segments, segment):
        state.scalars[0].work += 1
        link = state.segments.links[entry]
        if state.utilisation[link] + added_utilisation(state, demand, entry, volume) > ceiling:
            return np.inf
    return delay


@tight_kernel
def _turns_back(state: State, route: Route) -> bool:
    """Whether it goes from one node to a neighbour, and elsewhere from that neighbour to it."""
    segments, tails, heads = state.segments, state.segments.tails, state.segments.heads
    for later in range(1, count_segments(route)):
        for entry in footprint(segments, route[later]):
            back = segments.links[entry]
            for earlier in range(later if back < len(tails) else 0):
                for other in footprint(segments, route[earlier]):
                    link = segments.links[other]
                    if (
                        link < len(tails)
                        and tails[link] == heads[back]
                        and heads[link] == tails[back]
                    ):
                        return True
    return False

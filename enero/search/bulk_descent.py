"""Descent for thousands of demands, most of them too small to change a price by themselves.

A segment then costs the sum of its links' prices, and one table of those costs serves many
demands. Two vectorised passes over it give the best route of two midpoints from every source to
one destination. The table ages as moves are made, so each move is still priced exactly.
"""

from typing import NamedTuple

import numpy as np

from enero.network.paths import PathTable
from enero.search.candidates import is_permitted
from enero.search.incumbent import Incumbent, offer
from enero.search.problem import Problem
from enero.search.segments import (
    EMPTY,
    Route,
    between,
    count_segments,
    footprint,
    has_path,
    is_same,
    is_tunnel,
    route_of_segments,
    spliced,
)
from enero.search.state import (
    State,
    apply,
    delta,
    deployed_route,
    note_move,
    route_of,
    set_prices,
    within_budget,
)
from enero.search.stopping import Allowance
from enero.search.team import Team
from enero.support.activity import doing
from enero.support.compiled import tight_kernel

FEWEST_DEMANDS = 4000
_SLOWING, _SHARPENING = 1.3, 1.05  # from sweep to sweep, of the penalty and the sharpness
_TOLL = 1e-5  # of the highest price, for a link of the mean delay


class _Trees(NamedTuple):
    """Every destination's next hops, each node after those that it sends to."""

    links: np.ndarray
    shares: np.ndarray
    starts: np.ndarray  # [destination + 1]
    demands: np.ndarray  # by destination, the largest first
    demands_at: np.ndarray
    tolls: np.ndarray  # [link]

    @classmethod
    def of(cls, table: PathTable, state: State) -> "_Trees":
        size, destinations = len(table.first), state.traffic.destinations
        order = np.argsort(table.distances.T, axis=1, kind="stable")
        links = np.empty(size * len(table.tails), np.int32)
        shares, starts = np.empty(len(links), np.float32), np.zeros(size + 1, np.int64)
        _list_next_hops(state, order, links, shares, starts)
        demands = np.argsort(destinations, kind="stable")
        demands_at = np.searchsorted(destinations[demands], np.arange(size + 1))
        tolls = _TOLL * (table.link_delays / table.link_delays.mean() + 0.1)
        return cls(links, shares, starts, demands, demands_at, tolls)


def suits(problem: Problem) -> bool:
    """It knows of no scenarios, walls or segments that the table leaves out."""
    segments, traffic, links, _ = problem.instance
    is_plain = len(links.igp_utilisation) == len(segments.tails) and not len(links.matrices)
    count = len(traffic.volumes)
    is_dense = count >= max(FEWEST_DEMANDS, 0.2 * segments.node_count**2)
    return is_plain and is_dense and problem.walls is None and problem.max_midpoints > 1


def descend_in_bulk(
    problem: Problem, team: Team, incumbent: Incumbent, allowance: Allowance
) -> None:
    """As in `descend`, the penalty for a change falls and the sharpness rises."""
    state, bound, size = team.leader, problem.bound, problem.instance.segments.node_count
    trees, lowest, stalled = _Trees.of(problem.table, state), state.mlu, 0
    tables = np.empty((team.size, size + 3, size), np.float32)
    largest = state.traffic.volumes[0] * state.links.inverse_capacities.max()
    penalty, sharpness = min(largest, (state.mlu - bound) / 10) / 8, 0.0
    while state.mlu > problem.goal and stalled < 8:
        sharpness = max(_SHARPENING * sharpness, 4 / (state.mlu - bound))
        sharpness = min(sharpness, state.parameters.max_sharpness / bound)
        is_whole = team.sweep(
            _sweep,
            size,
            allowance,
            trees,
            tables,
            sharpness,
            penalty,
            is_done=lambda: state.mlu <= problem.goal,
        )
        offer(incumbent, state)
        doing(f"Searching, at an MLU of {incumbent.mlu:.4f}")
        if not is_whole:
            return
        penalty /= _SLOWING
        stalled = stalled + 1 if state.mlu > lowest - 0.01 * (lowest - bound) else 0
        lowest = min(lowest, state.mlu)


@tight_kernel
def _list_next_hops(
    state: State, order: np.ndarray, links: np.ndarray, shares: np.ndarray, starts: np.ndarray
) -> None:
    segments, used = state.segments, 0
    for destination in range(len(order)):
        for node in order[destination]:
            for entry in footprint(segments, between(segments, node, destination)):
                if segments.tails[segments.links[entry]] == node:
                    links[used], shares[used] = segments.links[entry], segments.shares[entry]
                    used += 1
        starts[destination + 1] = used


@tight_kernel
def _sweep(
    state: State,
    start: int,
    stride: int,
    until: int,
    trees: _Trees,
    tables: np.ndarray,
    sharpness: float,
    penalty: float,
) -> int:
    scalars, size, table, due = (
        state.scalars[0],
        state.segments.node_count,
        tables[start % stride],
        0,
    )
    unit = sharpness * set_prices(state, sharpness)
    for destination in range(start, size, stride):
        if scalars.work >= due:  # so that pricing takes a steady share of the work
            if scalars.work >= until:
                return destination
            unit = sharpness * set_prices(state, sharpness)
            _price_segments(state, trees, table)
            due = scalars.work + trees.starts[-1] // 2
        # The least cost from each node with up to one midpoint, and then with up to two.
        _one_more_midpoint(state, table, destination, size)
        _one_more_midpoint(state, table, size, size + 1)
        for demand in trees.demands[
            trees.demands_at[destination] : trees.demands_at[destination + 1]
        ]:
            now, route = route_of(state, demand), deployed_route(state, demand)
            scale, cost = state.traffic.volumes[demand] * sharpness, penalty * unit
            present, is_changed = _cost(table, size, now), not is_same(now, route)
            needed = 0.05 * cost if is_changed else cost
            if is_changed and (_cost(table, size, route) - present) * scale < 0.5 * cost:
                needed = -0.5 * cost
            elif (present - table[size + 1, state.traffic.sources[demand]]) * scale > needed:
                route = _cheapest_route(state, table, state.traffic.sources[demand], destination)
            else:
                continue
            is_new = not is_same(route, now) and within_budget(state, demand, route)
            if (
                is_new
                and delta(state, demand, route) < -needed
                and (not is_tunnel(route) or is_permitted(state, demand, route))
            ):
                note_move(state, demand, now, route, sharpness, -needed / unit)
                apply(state, demand, route)
        scalars.work += 4 * (trees.demands_at[destination + 1] - trees.demands_at[destination])
    return size


@tight_kernel
def _price_segments(state: State, trees: _Trees, table: np.ndarray) -> None:
    """`table[end, start]` is what a unit of traffic on that segment adds to the potential."""
    segments, inverse = state.segments, state.links.inverse_capacities
    prices, scale = state.scratch.keys, 0.0
    for link in range(len(inverse)):
        scale = max(scale, state.prices[link] * inverse[link])
    for link in range(len(inverse)):
        prices[link] = state.prices[link] * inverse[link] + scale * trees.tolls[link]
    for end in range(segments.node_count):
        row, last = table[end], -1
        for node in range(len(row)):
            row[node] = np.inf
        row[end] = 0.0
        for hop in range(trees.starts[end], trees.starts[end + 1]):
            link = trees.links[hop]
            tail, cost = (
                segments.tails[link],
                trees.shares[hop] * (prices[link] + row[segments.heads[link]]),
            )
            row[tail], last = row[tail] + cost if tail == last else cost, tail
    state.scalars[0].work += trees.starts[-1] // 2


@tight_kernel
def _one_more_midpoint(state: State, table: np.ndarray, onward: int, result: int) -> None:
    size, barred, least = state.segments.node_count, state.limits.barred, table[result]
    for node in range(size):
        least[node] = table[onward, node]
    for midpoint in range(size):
        rest, row = table[onward, midpoint], table[midpoint]
        for node in range(0 if len(barred) and barred[midpoint] else size):
            cost = row[node] + rest
            least[node] = cost if cost < least[node] else least[node]
    state.scalars[0].work += size * size // 40


@tight_kernel
def _cost(table: np.ndarray, size: int, route: Route) -> float:
    cost = 0.0
    for position in range(count_segments(route)):
        # An adjacency segment is not in the table, and so its demand is left to other moves.
        if route[position] < size * size:
            cost += table[route[position] % size, route[position] // size]
    return cost


@tight_kernel
def _cheapest_route(state: State, table: np.ndarray, source: int, destination: int) -> Route:
    """A midpoint must gain more than rounding does."""
    segments, size, barred = state.segments, state.segments.node_count, state.limits.barred
    route, here = route_of_segments(EMPTY, EMPTY, EMPTY), source
    for onward in (size, destination):
        stop, least = here, table[onward, here] * (1 - 1e-5)
        for node in range(size):
            cost = table[node, here] + table[onward, node]
            if cost < least and not (len(barred) and barred[node]):
                stop, least = node, cost
        if stop != destination and has_path(segments, between(segments, here, stop)):
            part = route_of_segments(between(segments, here, stop), EMPTY, EMPTY)
            route, here = spliced(route, count_segments(route), count_segments(route), part), stop
    state.scalars[0].work += size // 2
    part = route_of_segments(between(segments, here, destination), EMPTY, EMPTY)
    return spliced(route, count_segments(route), count_segments(route), part)

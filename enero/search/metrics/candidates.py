"""The few values of each metric that change the routing, and a first-order estimate of their gain.

Towards a destination, a link's slack is how much longer than the shortest the best path that starts
with it is. Its tail starts to use it once its metric falls by the slack, or once a link that only
the present path has rises by as much. At equality the traffic splits, and one step on it all moves.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from enero.network.repair import Tree, next_hops
from enero.search.metrics.state import MetricState, cost, draw, matrix_count, tree_of
from enero.support.compiled import inline_kernel, tight_kernel

# A link's diversions are grouped in bands by their slack: zero, and then each twice as wide.
BANDS = 6
_PRICED_FROM = 0.9  # of the level: a link just below it has no room for more
RAISE, LOWER = 0, 1
# A band sums its diversions' gain and traffic, and keeps the slack and gain of the best one.
GAIN, TRAFFIC, SLACK, LARGEST = 0, 1, 2, 3


class Candidates(NamedTuple):
    """The first `size[0]` rows are in use."""

    circuits: np.ndarray
    values: np.ndarray
    gains: np.ndarray
    size: np.ndarray
    prices: np.ndarray  # [link]: what a unit of load adds to the overload
    path_prices: np.ndarray  # [node]: the same for its paths to one destination
    orders: np.ndarray  # [destination, node]: nearest first, when it was last looked at
    bands: np.ndarray  # [circuit, RAISE or LOWER, band, GAIN to LARGEST]

    @classmethod
    def of(cls, state: MetricState) -> "Candidates":
        circuits, distances = len(state.values), state.routing.distances[0]
        most = circuits * 2 * BANDS * 2
        return cls(
            np.zeros(most, np.int64),
            np.zeros(most, np.int64),
            np.zeros(most),
            np.zeros(1, np.int64),
            np.zeros(len(state.graph.tails)),
            np.zeros(len(distances)),
            distances.argsort(axis=1, kind="stable"),
            np.zeros((circuits, 2, BANDS, 4)),
        )


@tight_kernel
def set_prices(state: MetricState, candidates: Candidates) -> tuple[int, int]:
    """Draw one scenario and matrix by its share of the overload, and price the links there.

    So a ranking costs the same however many there are.
    """
    loads, total, scenario, matrix = state.routing.loads, 0.0, 0, 0
    for each in range(len(loads) * matrix_count(state)):
        row, column, part = each // matrix_count(state), each % matrix_count(state), 0.0
        for link in range(loads.shape[1]):
            part += cost(state, link, loads[row, link, column] * state.scales[row, link])
        total += part
        if draw(state) * total < part:
            scenario, matrix = row, column
    for link in range(loads.shape[1]):
        scale = state.scales[scenario, link]
        above = loads[scenario, link, matrix] * scale - _PRICED_FROM * state.scalars[0].level
        candidates.prices[link] = state.importance[link] * scale * max(above, 0.0)
    state.scalars[0].work += loads.size
    return scenario, matrix


@tight_kernel
def estimate(
    state: MetricState, candidates: Candidates, scenario: int, matrix: int, most: int
) -> None:
    """List the candidates. A gain is the difference in price, over the traffic that would move.

    The mean ranks better than the sum, which favours changes that move far too much. It is taken
    over a sample of about `most` destinations.
    """
    bands, lengths = candidates.bands, state.routing.lengths[0]
    for index in range(bands.size):
        bands.flat[index] = 0.0
    # The bands' edges vary, so that in time every useful value is a candidate.
    width = lengths[int(draw(state) * len(lengths))] * 2 ** (draw(state) - 2)
    for destination in range(len(candidates.orders)):
        if draw(state) * len(candidates.orders) > most:
            continue
        state.scalars[0].work += 3 * len(lengths)
        tree = tree_of(state, scenario, destination)
        through = state.routing.through[scenario, destination, :, matrix]
        _price_paths(state, candidates, tree, candidates.orders[destination])
        for node in range(len(through)):
            if through[node] > 0 and 0 < tree.distances[node] < np.inf:
                _divert(state, candidates, tree, node, through[node], width)
    state.scalars[0].work += bands.size // 4

    candidates.size[0] = 0
    for circuit in range(len(bands)):
        for way in (RAISE, LOWER):
            traffic, gain, sign = 0.0, 0.0, 1 if way == RAISE else -1
            now = lengths[state.limits.circuits[circuit, 0]]
            for band in range(BANDS):
                sums = bands[circuit, way, band]
                if sums[TRAFFIC] > 0:
                    tie = int(now + sign * sums[SLACK])
                    if band:
                        _offer(
                            state,
                            candidates,
                            circuit,
                            tie,
                            (gain + sums[GAIN] / 2) / (traffic + sums[TRAFFIC] / 2),
                        )
                    gain += sums[GAIN]
                    traffic += sums[TRAFFIC]
                    _offer(state, candidates, circuit, tie + sign, gain / traffic)


@inline_kernel
def _price_paths(state: MetricState, candidates: Candidates, tree: Tree, order: np.ndarray) -> None:
    distances, prices, hops = tree.distances, candidates.path_prices, state.buffers.hops[0]
    for position in range(1, len(order)):  # an insertion sort, as the order is nearly right
        node = order[position]
        while position and distances[order[position - 1]] > distances[node]:
            order[position], position = order[position - 1], position - 1
        order[position] = node
    for node in order:
        total, count = 0.0, next_hops(tree, node, hops)
        for link in hops[:count]:
            total += candidates.prices[link] + prices[tree.graph.heads[link]]
        prices[node] = total / max(count, 1)


@inline_kernel
def _divert(
    state: MetricState, candidates: Candidates, tree: Tree, node: int, traffic: float, width: float
) -> None:
    """Count each other way that the node could send its traffic."""
    graph, distances, prices = tree.graph, tree.distances, candidates.path_prices
    hops = state.buffers.hops[0]
    count = next_hops(tree, node, hops)
    for link in graph.leaving[graph.leave_at[node] : graph.leave_at[node + 1]]:
        other, slack = graph.heads[link], slack_of(tree, link)
        turns_back = distances[other] > 0 and graph.heads[tree.next_links[other]] == node
        if slack == np.inf or turns_back or (count == 1 and slack == 0):
            continue
        gain = traffic * (prices[node] - candidates.prices[link] - prices[other])
        band = 0
        while band < BANDS - 1 and slack > (width * (1 << band) if band else 0):
            band += 1
        if slack < tree.lengths[link]:
            _count(state, candidates, link, int64(LOWER), band, slack, traffic, gain)
        raised = int64(tree.next_links[node])
        if slack == 0:  # raising one of several next hops leaves its share to the others
            raised, other, gain = link, graph.heads[hops[int(hops[0] == link)]], -gain / (count - 1)
        while True:  # along the present way, until the other one joins it
            _count(state, candidates, raised, int64(RAISE), band, slack, traffic, gain)
            here = graph.heads[raised]
            while other != here and distances[other] >= distances[here]:
                other = graph.heads[tree.next_links[other]]
            if other == here:
                break
            raised = int64(tree.next_links[here])


@inline_kernel
def slack_of(tree: Tree, link: int) -> float:
    ahead, here = tree.distances[tree.graph.heads[link]], tree.distances[tree.graph.tails[link]]
    return tree.lengths[link] + ahead - here if here < np.inf else np.inf


@inline_kernel
def _count(
    state: MetricState,
    candidates: Candidates,
    link: int,
    way: int,
    band: int,
    slack: float,
    traffic: float,
    gain: float,
) -> None:
    circuit = state.limits.circuit_of[link]
    if circuit >= 0:
        sums = candidates.bands[circuit, way, band]
        sums[GAIN] += gain
        sums[TRAFFIC] += traffic
        if gain > sums[LARGEST] or not sums[SLACK]:
            sums[LARGEST], sums[SLACK] = gain, slack


@inline_kernel
def _offer(
    state: MetricState, candidates: Candidates, circuit: int, value: int, gain: float
) -> None:
    if state.limits.lowest <= value <= state.limits.highest:
        row = candidates.size[0]
        candidates.circuits[row], candidates.values[row] = circuit, value
        candidates.gains[row] = gain
        candidates.size[0] += 1

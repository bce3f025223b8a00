"""Rules that choose the next change to try. Each returns a circuit and a value, or `NO_CHANGE`."""

import numpy as np
from numba import int64

from enero.search.metrics.candidates import Candidates
from enero.search.metrics.diversions import slack_of
from enero.search.metrics.parameters import MetricParameters
from enero.search.metrics.prices import NEAR, Prices
from enero.search.metrics.state import MetricState, draw, tree_of
from enero.support.compiled import inline_kernel, tight_kernel

NO_CHANGE = (-1, 0)
_MOST_DRAWS = 40


@tight_kernel
def by_merit(
    state: MetricState, candidates: Candidates, parameters: MetricParameters
) -> tuple[int, int]:
    """The untried candidate with the highest merit, give or take a few."""
    merits, best = candidates.merits[: candidates.size[0]], -1
    for row in range(len(merits)):
        if merits[row] > (merits[best] if best >= 0 else 0.0):
            if draw(state) < parameters.skip_chance:
                merits[row] *= draw(state)
            else:
                best = row
    if best < 0:
        return NO_CHANGE
    for row in range(len(merits)):
        if candidates.circuits[row] == candidates.circuits[best]:
            merits[row] *= parameters.same_circuit_factor
    merits[best] = 0.0
    state.scalars[0].work += len(merits) // 4
    return candidates.circuits[best], candidates.values[best]


@tight_kernel
def by_busy_link(state: MetricState, prices: Prices, stray_chance: float) -> tuple[int, int]:
    """Turn some of a busy link's traffic away, at its tail or at a node before it.

    That raises the busy link. By `stray_chance`, it raises a link before or after it, or lowers
    the other way, which moves other traffic with it.
    """
    graph, limits, case = state.graph, state.limits, prices.scalars[0]
    loads, nodes = state.routing.loads[case.scenario, :, case.matrix], len(graph.leave_at) - 1
    busy = _busy_link(state, prices.links[:, NEAR], loads)
    if draw(state) < stray_chance / 4:  # so that no change is out of reach
        busy = int64(draw(state) * len(graph.tails))
    for _ in range(_MOST_DRAWS):
        tree = tree_of(state, case.scenario, int(draw(state) * nodes))
        if slack_of(tree, busy) != 0:
            continue
        node, link = graph.tails[busy], busy
        while draw(state) < 0.4:
            before = _one_of(state, graph.entering, graph.enter_at, node)
            if before >= 0 and slack_of(tree, before) == 0:
                node, link = graph.tails[before], before if draw(state) < stray_chance else link
        after = int64(tree.next_links[graph.heads[busy]])
        if link == busy and after >= 0 and draw(state) < stray_chance / 2:
            link = after
        other = _one_of(state, graph.leaving, graph.leave_at, node)
        step = slack_of(tree, other)
        if other == busy or step == np.inf:
            continue
        step += step == 0 or draw(state) < 0.5
        if tree.lengths[other] > limits.lowest and draw(state) < stray_chance:
            link, step = other, -step
        value = min(max(int64(tree.lengths[link] + step), limits.lowest), limits.highest)
        if limits.circuit_of[link] >= 0 and value != tree.lengths[link]:
            return limits.circuit_of[link], value
    return NO_CHANGE


@inline_kernel
def _busy_link(state: MetricState, prices: np.ndarray, loads: np.ndarray) -> int:
    """A link at random, in proportion to what its load costs."""
    total = 0.0
    for link in range(len(loads)):
        total += prices[link] * loads[link]
    total *= draw(state)
    state.scalars[0].work += len(loads) // 2
    for link in range(len(loads)):
        total -= prices[link] * loads[link]
        if total < 0:
            return link
    return len(loads) - 1


@inline_kernel
def _one_of(state: MetricState, links: np.ndarray, at: np.ndarray, node: int) -> int:
    count = at[node + 1] - at[node]
    return links[at[node] + int(draw(state) * count)] if count else -1

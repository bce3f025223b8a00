"""A trained picker, on exported weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from enero.agents.exported import TrunkWeights, affine, trunk_states, with_bias
from enero.agents.picker.features import MOVE_FEATURES, observe
from enero.agents.picker.shortlist import shortlist
from enero.formats.stored import Arrays
from enero.moves.state import Demands, Routes, State, move, top
from enero.network.compiled import kernel
from enero.network.paths import PathTable

PREFIX = "picker_"
# The network corrects the greedy rule's ranking, which is the first move feature.
GREEDY_WEIGHT = 2.0
LONGEST_HORIZON = 40  # a larger budget looks like this one
CLOSE_ENOUGH = 1.0001  # times the bound


class PickerWeights(NamedTuple):
    trunk: TrunkWeights
    prices: np.ndarray
    hidden: np.ndarray
    score: np.ndarray

    @classmethod
    def of(cls, weights: Arrays) -> "PickerWeights":
        layers = (with_bias(weights, PREFIX + name) for name in cls._fields[1:])
        return cls(TrunkWeights.of(weights, PREFIX), *layers)


@kernel
def move_scores(
    weights: PickerWeights,
    seen: tuple[np.ndarray, np.ndarray, np.ndarray],
    tails: np.ndarray,
    heads: np.ndarray,
) -> np.ndarray:
    links, moves, changes = seen
    prices = affine(trunk_states(weights.trunk, links, tails, heads), weights.prices)
    inputs = np.zeros((len(moves), MOVE_FEATURES + prices.shape[1]), np.float32)
    for row in range(len(moves)):
        for i in range(MOVE_FEATURES):
            inputs[row, i] = moves[row, i]
        for link in range(len(links)):
            for i in range(prices.shape[1] if changes[row, link] else 0):
                inputs[row, MOVE_FEATURES + i] += changes[row, link] * prices[link, i]
    hidden = affine(inputs, weights.hidden)
    for row in range(len(moves)):
        for i in range(hidden.shape[1]):
            hidden[row, i] = max(hidden[row, i], 0)
    scores = affine(hidden, weights.score).ravel()
    for row in range(len(moves)):
        scores[row] += GREEDY_WEIGHT * moves[row, 0]
    return scores


@kernel
def pick(
    weights: PickerWeights,
    demands: Demands,
    state: State,
    ends: tuple[np.ndarray, np.ndarray],
    left: int,
    bound: float,
    steps: int,
) -> float:
    """Add up to `steps` of the `left` tunnels. Returns the lowest MLU on the way."""
    lowest = top(state)
    for step in range(steps):
        if lowest <= bound * CLOSE_ENOUGH:
            break
        moves = shortlist(demands, state)
        if not len(moves):
            break
        seen = observe(demands, state, moves, min(left - step, LONGEST_HORIZON), bound)
        row = move_scores(weights, seen, ends[0], ends[1]).argmax()
        move(demands, state, moves[row, 0], moves[row, 1])
        lowest = min(lowest, top(state))
    return lowest


class Picker:
    def __init__(self, weights: Arrays) -> None:
        self.weights = {name: array for name, array in weights.items() if name.startswith(PREFIX)}
        self.layers = PickerWeights.of(weights)

    def play(
        self, table: PathTable, demands: Demands, state: State, left: int, bound: float, steps: int
    ) -> float:
        """Add up to `steps` of the `left` tunnels. Returns the lowest MLU on the way."""
        return pick(self.layers, demands, state, (table.tails, table.heads), left, bound, steps)

    def spend(
        self,
        table: PathTable,
        demands: Demands,
        state: State,
        budget: int,
        bound: float,
        enough: Callable[[float], bool] = lambda mlu: False,
    ) -> Routes:
        """The best routing on the way to the end of the budget, or until its MLU is `enough`."""
        lowest, kept = state.mlu, state.count("listed")
        for left in range(budget, 0, -1):
            listed = state.count("listed")
            if enough(lowest):
                break
            mlu = self.play(table, demands, state, left, bound, 1)
            if state.count("listed") == listed:
                break
            if mlu < lowest * (1 - 1e-10):
                lowest, kept = mlu, listed + 1
        return state.routes()[:kept]  # tunnels are listed in the order of their adding

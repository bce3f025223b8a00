"""The picker: a trained network that chooses the next tunnel, knowing how many are left."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from enero.agents.picker.features import MOVE_FEATURES, observe
from enero.agents.picker.shortlist import shortlist
from enero.search.inference import EncoderWeights, affine, encoder_states, with_bias
from enero.search.segments import Moves, route_in
from enero.search.state import State, apply, mlu_of
from enero.support.compiled import kernel
from enero.support.stored import Arrays

PREFIX = "picker_"
# The network corrects the greedy rule's ranking, which is the first move feature.
GREEDY_WEIGHT = 2.0
LONGEST_HORIZON = 40  # a larger budget looks like this one
CLOSE_ENOUGH = 1.0001  # times the bound


class PickerWeights(NamedTuple):
    encoder: EncoderWeights
    prices: np.ndarray
    hidden: np.ndarray
    score: np.ndarray

    @classmethod
    def of(cls, weights: Arrays) -> "PickerWeights":
        layers = (with_bias(weights, PREFIX + name) for name in cls._fields[1:])
        return cls(EncoderWeights.of(weights, PREFIX), *layers)


@kernel
def move_scores(
    weights: PickerWeights,
    obs: tuple[np.ndarray, np.ndarray, np.ndarray],
    tails: np.ndarray,
    heads: np.ndarray,
) -> np.ndarray:
    links, moves, changes = obs
    prices = affine(encoder_states(weights.encoder, links, tails, heads), weights.prices)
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
def pick(weights: PickerWeights, state: State, left: int, bound: float, steps: int) -> float:
    """Add up to `steps` of the `left` tunnels. Returns the lowest MLU on the way."""
    lowest = mlu_of(state)
    for step in range(steps):
        if lowest <= bound * CLOSE_ENOUGH:
            break
        moves = shortlist(state)
        if not len(moves):
            break
        obs = observe(state, moves, min(left - step, LONGEST_HORIZON), bound)
        row = int(move_scores(weights, obs, state.segments.tails, state.segments.heads).argmax())
        apply(state, moves[row, 0], route_in(moves, row))
        lowest = min(lowest, mlu_of(state))
    return lowest


class Picker:
    def __init__(self, weights: Arrays) -> None:
        self.weights = {name: array for name, array in weights.items() if name.startswith(PREFIX)}
        self.layers = PickerWeights.of(weights)

    def add_tunnels(
        self,
        state: State,
        budget: int,
        bound: float,
        enough: Callable[[float], bool] = lambda mlu: False,
    ) -> Moves:
        """The best routing on the way to the end of the budget, or until its MLU is `enough`."""
        lowest, kept = state.mlu, state.count("listed")
        for left in range(budget, 0, -1):
            listed = state.count("listed")
            if enough(lowest):
                break
            mlu = pick(self.layers, state, left, bound, 1)
            if state.count("listed") == listed:
                break
            if mlu < lowest * (1 - 1e-10):
                lowest, kept = mlu, listed + 1
        return state.moves()[:kept]  # tunnels are listed in the order of their adding

"""Compiled message passing, up to the sum over links. Each distinct link state is computed once.

A level holds the activations after one round, as [tensor, row, padded width], with a row for each
distinct state. Kernels take the levels `before` and `after` a round, the [graph, link] `rows` of
`before`, and the `origins` of the rows of `after`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from enero.agents.zoo.enero.graphs import FEATURE_COUNT, Graphs, Sharing, share_states
from enero.agents.zoo.enero.simd import (
    EXP_LIMIT,
    SELU_ALPHA,
    SELU_SCALE,
    TILE_ROWS,
    VECTOR_SIZE,
    Vector,
    aligned_zeros,
    exp,
    filled,
    larger,
    load,
    product,
    sigmoid,
    smaller,
    store,
    tanh,
)
from enero.support.compiled import fast_kernel, inline_kernel, tight_kernel

# Products of the level's states. Splitting the message layer saves a product for each pair.
SEND, RECEIVE, OLD_UPDATE, OLD_RESET, OLD_CANDIDATE = range(5)
# Products of the messages that made those states, which the GRU's gates then overwrite.
UPDATE, RESET, CANDIDATE = range(5, 8)
MESSAGE, STATE, EXP_SEND, EXP_RECEIVE = range(8, 12)
MATRICES, TENSORS = 8, 12

WEIGHT_NAMES = ("message.kernel", "message.bias", "gru.kernel", "gru.recurrent_kernel", "gru.bias")


@inline_kernel
def add(array: np.ndarray, index: tuple[int, ...], value: Vector) -> None:
    store(array, index, load(array, index) + value)


def joined(weights: Sequence[Any], concatenate: Callable[..., Any]) -> Any:
    """`WEIGHT_NAMES` as [input, tensor × output], with the biases as one more row."""
    message, message_bias, kernel, recurrent, bias = weights
    width = kernel.shape[0]
    kernels = concatenate([message[:width], message[width:], recurrent, kernel], 1)
    biases = concatenate([0 * message_bias, message_bias, bias[1], bias[0]], 0)
    return concatenate([kernels, biases[None]], 0)


def padded(weights: np.ndarray) -> np.ndarray:
    """From `joined`, to [tensor, input or bias, padded output]."""
    width = len(weights) - 1
    matrices = aligned_zeros(MATRICES, width + 1, -(-width // VECTOR_SIZE) * VECTOR_SIZE)
    matrices[:, :, :width] = weights.reshape(width + 1, MATRICES, width).swapaxes(0, 1)
    return matrices


class Trace(NamedTuple):
    """One forward pass, with all that its gradient needs."""

    graphs: Graphs
    sharing: Sharing
    levels: np.ndarray  # [row, padded width]
    starts: np.ndarray  # [level + 1]: where each begins in `levels`
    moderate: np.ndarray  # [level], from `exponentiate`


class Tape:
    """Keeps its memory between passes: fresh pages would cost more than the arithmetic."""

    def __init__(self, rounds: int) -> None:
        self.rounds = rounds
        self.traces: list[Trace] = []
        self._memory = aligned_zeros(0, 0)

    def record(self, matrices: np.ndarray, steps: Sequence[Graphs]) -> np.ndarray:
        """The sum of each graph's final states, as [graph, width]."""
        sharings = [share_states(graphs, self.rounds) for graphs in steps]
        tiles = -(-np.stack([sharing.counts for sharing in sharings]) // TILE_ROWS)
        starts = np.append(0, np.cumsum(tiles * TILE_ROWS * TENSORS))
        self.traces = []
        if starts[-1] > len(self._memory):
            self._memory = aligned_zeros(starts[-1] * 5 // 4, matrices.shape[2])
        for step, (graphs, sharing) in enumerate(zip(steps, sharings, strict=True)):
            own = starts[step * (self.rounds + 1) :][: self.rounds + 2]
            self.traces.append(Trace(graphs, sharing, self._memory, own, np.zeros(len(own), bool)))
        sums = np.concatenate([_forward(matrices, trace) for trace in self.traces])
        return np.ascontiguousarray(sums[:, : matrices.shape[1] - 1])


@fast_kernel
def level_of(trace: Trace, level: int) -> np.ndarray:
    rows = trace.levels[trace.starts[level] : trace.starts[level + 1]]
    return rows.reshape(TENSORS, len(rows) // TENSORS, rows.shape[1])


@fast_kernel
def _forward(matrices: np.ndarray, trace: Trace) -> np.ndarray:
    graphs, (rows, origins, counts) = trace.graphs, trace.sharing
    width, columns = matrices.shape[1] - 1, matrices.shape[2]
    after = level_of(trace, int64(0))
    for row in range(counts[0]):
        graph, link = origins[0, row, 0], origins[0, row, 1]
        for j in range(columns):
            after[STATE, row, j] = graphs.features[graph, link, j] if j < FEATURE_COUNT else 0
    for level in range(1, len(counts)):
        before, after = after, level_of(trace, level)
        for tensor in range(UPDATE):
            matrix = matrices[tensor]
            product(before[tensor], matrix[width:], before[STATE], matrix, counts[level - 1], width)
        made = origins[level, : counts[level]]
        moderate = trace.moderate[level] = exponentiate(before, counts[level - 1])
        sum_messages(before, after, graphs, rows[level - 1], made, moderate)
        for tensor in range(UPDATE, MATRICES):
            matrix = matrices[tensor]
            product(after[tensor], matrix[width:], after[MESSAGE], matrix, counts[level], width)
        update_states(before, after, rows[level - 1], made)
    sums = np.zeros((rows.shape[1], columns), np.float32)
    for graph in range(rows.shape[1]):
        for row in rows[-1, graph]:
            for j in range(0, columns, VECTOR_SIZE):
                add(sums, (graph, j), load(after, (STATE, row, j)))
    return sums


@fast_kernel
def exponentiate(level: np.ndarray, rows: int) -> bool:
    """Whether every value was moderate enough for the result to be exact."""
    largest = filled(0.0)
    for j in range(0, level.shape[2], VECTOR_SIZE):
        for row in range(rows):
            sent, own = load(level, (SEND, row, j)), load(level, (RECEIVE, row, j))
            store(level, (EXP_SEND, row, j), exp(sent))
            store(level, (EXP_RECEIVE, row, j), exp(own))
            largest = larger(largest, sent * sent + own * own)
    squares = np.empty(VECTOR_SIZE, np.float32)
    store(squares, (0,), largest)
    return bool(squares.max() < EXP_LIMIT**2)


@inline_kernel
def _exp_of_pair(level: np.ndarray, sender: int, own: int, j: int, moderate: bool) -> Vector:
    if moderate:
        return load(level, (EXP_SEND, sender, j)) * load(level, (EXP_RECEIVE, own, j))
    return exp(load(level, (SEND, sender, j)) + load(level, (RECEIVE, own, j)))


@tight_kernel
def sum_messages(
    before: np.ndarray,
    after: np.ndarray,
    graphs: Graphs,
    rows: np.ndarray,
    origins: np.ndarray,
    moderate: bool,
) -> None:
    _, first, senders = graphs
    for j in range(0, after.shape[2], VECTOR_SIZE):
        for row in range(len(origins)):
            graph, link = origins[row, 0], origins[row, 1]
            own, positive, negative = rows[graph, link], filled(0.0), filled(0.0)
            received = load(before, (RECEIVE, own, j))
            for entry in range(np.uint64(first[link]), np.uint64(first[link + np.uint32(1)])):
                sender = rows[graph, np.uint64(senders[entry])]
                positive += larger(received + load(before, (SEND, sender, j)), 0.0)
                negative += smaller(_exp_of_pair(before, sender, own, j, moderate) - 1.0, 0.0)
            store(after, (MESSAGE, row, j), (positive + negative * SELU_ALPHA) * SELU_SCALE)


@tight_kernel
def update_states(
    before: np.ndarray, after: np.ndarray, rows: np.ndarray, origins: np.ndarray
) -> None:
    # Two short loops let the processor overlap rows; one long one would wait on each `exp`.
    for j in range(0, after.shape[2], VECTOR_SIZE):
        for row in range(len(origins)):
            own = rows[origins[row, 0], origins[row, 1]]
            for gate, old in ((UPDATE, OLD_UPDATE), (RESET, OLD_RESET)):
                total = load(after, (gate, row, j)) + load(before, (old, own, j))
                store(after, (gate, row, j), sigmoid(total))
        for row in range(len(origins)):
            own = rows[origins[row, 0], origins[row, 1]]
            recalled = load(after, (RESET, row, j)) * load(before, (OLD_CANDIDATE, own, j))
            candidate = tanh(load(after, (CANDIDATE, row, j)) + recalled)
            kept = load(after, (UPDATE, row, j)) * (load(before, (STATE, own, j)) - candidate)
            store(after, (CANDIDATE, row, j), candidate)
            store(after, (STATE, row, j), candidate + kept)

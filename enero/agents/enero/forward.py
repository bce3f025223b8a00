"""Message passing up to the sum over links, compiled. Each distinct state is computed once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from enero.agents.enero.arithmetic import TILE_ROWS, aligned_zeros, product
from enero.agents.enero.gates import update_states
from enero.agents.enero.graphs import FEATURE_COUNT, Graphs, Sharing, share_states
from enero.agents.enero.lanes import LANES, load
from enero.agents.enero.messages import exponentiate, sum_messages
from enero.agents.enero.planes import MATRICES, MESSAGE, PLANES, STATE, UPDATE, add
from enero.network.compiled import fast_kernel

WEIGHT_NAMES = ("message.kernel", "message.bias", "gru.kernel", "gru.recurrent_kernel", "gru.bias")


def joined(weights: Sequence[Any], concatenate: Callable[..., Any]) -> Any:
    """`WEIGHT_NAMES` as [input, plane × output], with the biases as one more row."""
    message, message_bias, kernel, recurrent, bias = weights
    width = kernel.shape[0]
    kernels = concatenate([message[:width], message[width:], recurrent, kernel], 1)
    biases = concatenate([0 * message_bias, message_bias, bias[1], bias[0]], 0)
    return concatenate([kernels, biases[None]], 0)


def padded(weights: np.ndarray) -> np.ndarray:
    """From `joined`, to [plane, input or bias, padded output]."""
    width = len(weights) - 1
    matrices = aligned_zeros(MATRICES, width + 1, -(-width // LANES) * LANES)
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
        starts = np.append(0, np.cumsum(tiles * TILE_ROWS * PLANES))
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
    return rows.reshape(PLANES, len(rows) // PLANES, rows.shape[1])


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
        for plane in range(UPDATE):
            matrix = matrices[plane]
            product(before[plane], matrix[width:], before[STATE], matrix, counts[level - 1], width)
        made = origins[level, : counts[level]]
        moderate = trace.moderate[level] = exponentiate(before, counts[level - 1])
        sum_messages(before, after, graphs, rows[level - 1], made, moderate)
        for plane in range(UPDATE, MATRICES):
            matrix = matrices[plane]
            product(after[plane], matrix[width:], after[MESSAGE], matrix, counts[level], width)
        update_states(before, after, rows[level - 1], made)
    sums = np.zeros((rows.shape[1], columns), np.float32)
    for graph in range(rows.shape[1]):
        for row in rows[-1, graph]:
            for j in range(0, columns, LANES):
                add(sums, (graph, j), load(after, (STATE, row, j)))
    return sums

"""The gradient of `forward.py`'s sums with respect to its weights. A slope is a gradient's row."""

from collections.abc import Sequence

import numpy as np

from enero.agents.enero.arithmetic import (
    SELU_SCALE,
    add,
    aligned_zeros,
    product,
    unscaled_selu_slope,
)
from enero.agents.enero.forward import (
    MATRICES,
    MESSAGE,
    OLD_PROPOSAL,
    OLD_RESET,
    OLD_UPDATE,
    PLANES,
    PROPOSAL,
    RECEIVE,
    RESET,
    SEND,
    STATE,
    UPDATE,
    Trace,
    level_of,
)
from enero.agents.enero.graphs import Graphs
from enero.agents.enero.lanes import LANES, filled, load, store
from enero.network.compiled import fast_kernel, tight_kernel

# So many rows of a layer's inputs and slopes stay in the first-level cache.
_BLOCK_ROWS = 64


def gradient(matrices: np.ndarray, traces: Sequence[Trace], upstream: np.ndarray) -> np.ndarray:
    """Laid out as `joined` is. `upstream` is the gradient of `Tape.record`'s result."""
    width, columns = matrices.shape[1] - 1, matrices.shape[2]
    transposed = aligned_zeros(MATRICES, width, columns)
    transposed[:, :, :width] = matrices[:, :width, :width].swapaxes(1, 2)
    totals = aligned_zeros(MATRICES, columns + 1, columns)
    most = max(trace.starts[-1] - trace.starts[-2] for trace in traces) // PLANES
    slopes = aligned_zeros(PLANES + 1, most, columns)
    upstream = np.pad(upstream, ((0, 0), (0, columns - width)))
    for trace in traces:
        _backward(transposed, trace, upstream, slopes, totals)
        upstream = upstream[len(trace.graphs.features) :]
    return totals[:, [*range(width), columns], :width].swapaxes(0, 1).reshape(width + 1, -1)


@fast_kernel
def _backward(
    transposed: np.ndarray,
    trace: Trace,
    upstream: np.ndarray,
    slopes: np.ndarray,
    totals: np.ndarray,
) -> None:
    rows, origins, counts = trace.sharing
    new, old = slopes[STATE], slopes[PLANES]
    _clear(new, counts[-1])
    for graph in range(rows.shape[1]):
        for row in rows[-1, graph]:
            for j in range(0, new.shape[1], LANES):
                add(new, (row, j), load(upstream, (graph, j)))
    for level in range(len(counts) - 1, 0, -1):
        before, after = level_of(trace, level - 1), level_of(trace, level)
        made = origins[level, : counts[level]]
        for plane in range(UPDATE):
            _clear(slopes[plane], counts[level - 1])
        _clear(old, counts[level - 1])
        _clear(slopes[MESSAGE], counts[level])
        _through_gates(before, after, rows[level - 1], made, new, old, slopes)
        planes, inputs = range(UPDATE, MATRICES), after[MESSAGE, : counts[level]]
        _through_products(transposed, planes, inputs, slopes[MESSAGE], slopes, totals)
        _through_messages(before, trace.graphs, rows[level - 1], made, slopes)
        planes, inputs = range(UPDATE), before[STATE, : counts[level - 1]]
        _through_products(transposed, planes, inputs, old, slopes, totals)
        new, old = old, new


@tight_kernel
def _clear(plane: np.ndarray, rows: int) -> None:
    for j in range(0, plane.shape[1], LANES):
        for row in range(rows):
            store(plane, (row, j), 0.0)


@tight_kernel
def _through_gates(
    before: np.ndarray,
    after: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    new: np.ndarray,
    old: np.ndarray,
    slopes: np.ndarray,
) -> None:
    for j in range(0, after.shape[2], LANES):
        for row in range(len(origins)):
            own = rows[origins[row, 0], origins[row, 1]]
            slope, update = load(new, (row, j)), load(after, (UPDATE, row, j))
            add(old, (own, j), slope * update)
            slope, proposal = slope * (1.0 - update), load(after, (PROPOSAL, row, j))
            of_update = slope * update * (load(before, (STATE, own, j)) - proposal)
            store(slopes, (UPDATE, row, j), of_update)
            add(slopes, (OLD_UPDATE, own, j), of_update)
            slope, reset = slope * (1.0 - proposal * proposal), load(after, (RESET, row, j))
            store(slopes, (PROPOSAL, row, j), slope)
            add(slopes, (OLD_PROPOSAL, own, j), slope * reset)
            of_reset = slope * reset * (1.0 - reset) * load(before, (OLD_PROPOSAL, own, j))
            store(slopes, (RESET, row, j), of_reset)
            add(slopes, (OLD_RESET, own, j), of_reset)


@tight_kernel
def _through_messages(
    before: np.ndarray, graphs: Graphs, rows: np.ndarray, origins: np.ndarray, slopes: np.ndarray
) -> None:
    for j in range(0, before.shape[2], LANES):
        for row in range(len(origins)):
            graph, link = np.uint32(origins[row, 0]), np.uint32(origins[row, 1])
            own, total = load(before, (RECEIVE, rows[graph, link], j)), filled(0.0)
            slope = load(slopes, (MESSAGE, row, j)) * SELU_SCALE
            for sender in graphs.senders[graphs.first[link] : graphs.first[link + 1]]:
                sent = SEND, rows[graph, np.uint32(sender)], j
                of_pair = slope * unscaled_selu_slope(own + load(before, sent))
                add(slopes, sent, of_pair)
                total += of_pair
            add(slopes, (RECEIVE, rows[graph, link], j), total)


@tight_kernel
def _through_products(
    transposed: np.ndarray,
    planes: range,
    inputs: np.ndarray,
    of_inputs: np.ndarray,
    slopes: np.ndarray,
    totals: np.ndarray,
) -> None:
    width, columns = transposed.shape[1:]
    for start in range(0, len(inputs), _BLOCK_ROWS):
        count, out = min(_BLOCK_ROWS, len(inputs) - start), of_inputs[start:]
        for plane in planes:
            block, total = slopes[plane, start:], totals[plane]
            product(out, out, block, transposed[plane], count, width)
            product(total, total, inputs[start:].T, block, width, count)
            for j in range(0, columns, LANES):
                of_bias = filled(0.0)
                for row in range(count):
                    of_bias += load(block, (row, j))
                add(total, (columns, j), of_bias)

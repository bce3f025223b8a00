"""The gradient of `forward.py`'s sums with respect to its weights. A slope is a gradient's row."""

from collections.abc import Sequence

import numpy as np

from enero.agents.enero.arithmetic import aligned_zeros, product
from enero.agents.enero.forward import Trace, level_of
from enero.agents.enero.gates import through_gates
from enero.agents.enero.lanes import LANES, filled, load, store
from enero.agents.enero.messages import through_messages
from enero.agents.enero.planes import MATRICES, MESSAGE, PLANES, STATE, UPDATE, add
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
    slopes = aligned_zeros(STATE + 2, most, columns)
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
    new, old = slopes[STATE], slopes[STATE + 1]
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
        through_gates(before, after, rows[level - 1], made, new, old, slopes)
        planes, inputs = range(UPDATE, MATRICES), after[MESSAGE, : counts[level]]
        _through_products(transposed, planes, inputs, slopes[MESSAGE], slopes, totals)
        through_messages(before, slopes, trace.graphs, rows[level - 1], made, trace.moderate[level])
        planes, inputs = range(UPDATE), before[STATE, : counts[level - 1]]
        _through_products(transposed, planes, inputs, old, slopes, totals)
        new, old = old, new


@tight_kernel
def _clear(plane: np.ndarray, rows: int) -> None:
    for j in range(0, plane.shape[1], LANES):
        for row in range(rows):
            store(plane, (row, j), 0.0)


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

"""Back-propagation through `forward.py`, and the two as one TensorFlow operation."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from enero.agents.zoo.enero.forward import (
    CANDIDATE,
    MATRICES,
    MESSAGE,
    OLD_CANDIDATE,
    OLD_RESET,
    OLD_UPDATE,
    RECEIVE,
    RESET,
    SEND,
    STATE,
    TENSORS,
    UPDATE,
    Tape,
    Trace,
    _exp_of_pair,
    add,
    level_of,
    padded,
)
from enero.agents.zoo.enero.graphs import FEATURE_COUNT, Graphs
from enero.agents.zoo.enero.simd import (
    SELU_ALPHA,
    SELU_SCALE,
    VECTOR_SIZE,
    aligned_zeros,
    filled,
    if_less,
    load,
    product,
    store,
)
from enero.support.compiled import fast_kernel, tight_kernel

# So many rows of a layer's inputs and grads stay in the first-level cache.
_BLOCK_ROWS = 64


def unpacked(
    features: np.ndarray, layout: np.ndarray, first: np.ndarray, senders: np.ndarray
) -> list[Graphs]:
    """A row of `layout` is a step's graph count, its link count, and its place in `first`."""
    steps = []
    for graphs, links, start in layout.tolist():
        own, features = features[: graphs * links], features[graphs * links :]
        shaped = own.reshape(graphs, links, FEATURE_COUNT)
        steps.append(Graphs(shaped, first[start : start + links + 1], senders))
    return steps


class MessagePassing:
    def __init__(self, rounds: int) -> None:
        self._tape, self._passes = Tape(rounds), 0
        # TensorFlow may run two calls at once, and they share the tape.
        self._lock = threading.RLock()

    def __call__(self, weights: tf.Tensor, batch: tuple[tf.Tensor, ...]) -> tf.Tensor:
        """[graph, width], from `joined` weights and the arguments of `unpacked`."""

        @tf.custom_gradient
        def summed(weights: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
            sums, number = tf.numpy_function(
                self._forward, [weights, *batch], [tf.float32, tf.int64]
            )

            def backward(upstream: tf.Tensor) -> tf.Tensor:
                arguments = [upstream, number, weights, *batch]
                grads = tf.numpy_function(self._backward, arguments, tf.float32)
                return tf.ensure_shape(grads, weights.shape)

            return tf.ensure_shape(sums, [None, weights.shape[0] - 1]), backward

        return summed(weights)

    def _forward(self, weights: np.ndarray, *batch: np.ndarray) -> tuple[np.ndarray, np.int64]:
        # The tape outlives this call, so it must not point into TensorFlow's memory.
        steps = unpacked(*(array.copy() for array in batch))
        with self._lock:
            self._passes += 1
            return self._tape.record(padded(weights), steps), np.int64(self._passes)

    def _backward(
        self, upstream: np.ndarray, number: int, weights: np.ndarray, *batch: np.ndarray
    ) -> np.ndarray:
        with self._lock:
            if number != self._passes:  # a later pass has overwritten the tape
                self._forward(weights, *batch)
            return gradient(padded(weights), self._tape.traces, upstream)


def gradient(matrices: np.ndarray, traces: Sequence[Trace], upstream: np.ndarray) -> np.ndarray:
    """Laid out as `joined` is. `upstream` is the gradient of `Tape.record`'s result."""
    width, columns = matrices.shape[1] - 1, matrices.shape[2]
    transposed = aligned_zeros(MATRICES, width, columns)
    transposed[:, :, :width] = matrices[:, :width, :width].swapaxes(1, 2)
    totals = aligned_zeros(MATRICES, columns + 1, columns)
    most = max(trace.starts[-1] - trace.starts[-2] for trace in traces) // TENSORS
    grads = aligned_zeros(STATE + 2, most, columns)
    upstream = np.pad(upstream, ((0, 0), (0, columns - width)))
    for trace in traces:
        _backward(transposed, trace, upstream, grads, totals)
        upstream = upstream[len(trace.graphs.features) :]
    return totals[:, [*range(width), columns], :width].swapaxes(0, 1).reshape(width + 1, -1)


@fast_kernel
def _backward(
    transposed: np.ndarray,
    trace: Trace,
    upstream: np.ndarray,
    grads: np.ndarray,
    totals: np.ndarray,
) -> None:
    rows, origins, counts = trace.sharing
    new, old = grads[STATE], grads[STATE + 1]
    _clear(new, counts[-1])
    for graph in range(rows.shape[1]):
        for row in rows[-1, graph]:
            for j in range(0, new.shape[1], VECTOR_SIZE):
                add(new, (row, j), load(upstream, (graph, j)))
    for level in range(len(counts) - 1, 0, -1):
        before, after = level_of(trace, level - 1), level_of(trace, level)
        made = origins[level, : counts[level]]
        for tensor in range(UPDATE):
            _clear(grads[tensor], counts[level - 1])
        _clear(old, counts[level - 1])
        _clear(grads[MESSAGE], counts[level])
        _gru_gradient(before, after, rows[level - 1], made, new, old, grads)
        tensors, inputs = range(UPDATE, MATRICES), after[MESSAGE, : counts[level]]
        _dense_gradient(transposed, tensors, inputs, grads[MESSAGE], grads, totals)
        _message_gradient(before, grads, trace.graphs, rows[level - 1], made, trace.moderate[level])
        tensors, inputs = range(UPDATE), before[STATE, : counts[level - 1]]
        _dense_gradient(transposed, tensors, inputs, old, grads, totals)
        new, old = old, new


@tight_kernel
def _clear(tensor: np.ndarray, rows: int) -> None:
    for j in range(0, tensor.shape[1], VECTOR_SIZE):
        for row in range(rows):
            store(tensor, (row, j), 0.0)


@tight_kernel
def _dense_gradient(
    transposed: np.ndarray,
    tensors: range,
    inputs: np.ndarray,
    of_inputs: np.ndarray,
    grads: np.ndarray,
    totals: np.ndarray,
) -> None:
    width, columns = transposed.shape[1:]
    for start in range(0, len(inputs), _BLOCK_ROWS):
        count, out = min(_BLOCK_ROWS, len(inputs) - start), of_inputs[start:]
        for tensor in tensors:
            block, total = grads[tensor, start:], totals[tensor]
            product(out, out, block, transposed[tensor], count, width)
            product(total, total, inputs[start:].T, block, width, count)
            for j in range(0, columns, VECTOR_SIZE):
                of_bias = filled(0.0)
                for row in range(count):
                    of_bias += load(block, (row, j))
                add(total, (columns, j), of_bias)


@tight_kernel
def _message_gradient(
    before: np.ndarray,
    grads: np.ndarray,
    graphs: Graphs,
    rows: np.ndarray,
    origins: np.ndarray,
    moderate: bool,
) -> None:
    _, first, senders = graphs
    for j in range(0, before.shape[2], VECTOR_SIZE):
        for row in range(len(origins)):
            graph, link = origins[row, 0], origins[row, 1]
            own, total = rows[graph, link], filled(0.0)
            grad = load(grads, (MESSAGE, row, j)) * SELU_SCALE
            for entry in range(np.uint64(first[link]), np.uint64(first[link + np.uint32(1)])):
                sender = rows[graph, np.uint64(senders[entry])]
                grown = _exp_of_pair(before, sender, own, j, moderate)
                of_pair = grad * if_less(grown, 1.0, grown * SELU_ALPHA, 1.0)
                add(grads, (SEND, sender, j), of_pair)
                total += of_pair
            add(grads, (RECEIVE, own, j), total)


@tight_kernel
def _gru_gradient(
    before: np.ndarray,
    after: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    new: np.ndarray,
    old: np.ndarray,
    grads: np.ndarray,
) -> None:
    for j in range(0, after.shape[2], VECTOR_SIZE):
        for row in range(len(origins)):
            own = rows[origins[row, 0], origins[row, 1]]
            grad, update = load(new, (row, j)), load(after, (UPDATE, row, j))
            add(old, (own, j), grad * update)
            grad, candidate = grad * (1.0 - update), load(after, (CANDIDATE, row, j))
            of_update = grad * update * (load(before, (STATE, own, j)) - candidate)
            store(grads, (UPDATE, row, j), of_update)
            add(grads, (OLD_UPDATE, own, j), of_update)
            grad, reset = grad * (1.0 - candidate * candidate), load(after, (RESET, row, j))
            store(grads, (CANDIDATE, row, j), grad)
            add(grads, (OLD_CANDIDATE, own, j), grad * reset)
            of_reset = grad * reset * (1.0 - reset) * load(before, (OLD_CANDIDATE, own, j))
            store(grads, (RESET, row, j), of_reset)
            add(grads, (OLD_RESET, own, j), of_reset)

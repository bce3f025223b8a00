"""The compiled message passing as one TensorFlow operation, with its gradient."""

import threading
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from enero.agents.enero.backward import gradient
from enero.agents.enero.forward import Tape, padded
from enero.agents.enero.graphs import FEATURE_COUNT, Graphs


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
                slopes = tf.numpy_function(self._backward, arguments, tf.float32)
                return tf.ensure_shape(slopes, weights.shape)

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

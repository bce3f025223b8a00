"""The graph network's layers in Keras. `search/inference.py` runs the same on exported weights."""

from collections.abc import Iterable

import keras
import tensorflow as tf


def dense(name: str, inputs: int, outputs: int, seed: int, gain: float = 1.0) -> keras.layers.Dense:
    layer = keras.layers.Dense(
        outputs, kernel_initializer=keras.initializers.Orthogonal(gain, seed), name=name
    )
    layer.build((None, inputs))
    return layer


def apply(layer: keras.layers.Dense, inputs: tf.Tensor) -> tf.Tensor:
    """One matrix product over [link, sample, feature], rather than one for each link."""
    outputs = layer(tf.reshape(inputs, [-1, inputs.shape[-1]]))
    return tf.reshape(outputs, [tf.shape(inputs)[0], tf.shape(inputs)[1], layer.units])


class Encoder(keras.layers.Layer):
    """Message passing: in each residual round, a link gets the states of its ends and the mean.

    A node's state is the mean of the links that leave it and the mean of those that enter it.
    States are [link, sample, width]: all samples share one topology, so a gather moves whole rows.
    """

    def __init__(self, features: int, width: int, rounds: int, seed: int) -> None:
        super().__init__()
        self.embed = dense("embed", features, width, seed, gain=2.0)
        self.rounds = [
            [
                dense(f"round{i}_{part}", inputs * width, width, seed + 4 * i + j + 1, gain=0.5)
                for j, (part, inputs) in enumerate(
                    (("own", 1), ("head", 2), ("tail", 2), ("all", 1))
                )
            ]
            for i in range(rounds)
        ]

    def states(self, features: tf.Tensor, tails: tf.Tensor, heads: tf.Tensor) -> tf.Tensor:
        nodes = tf.reduce_max(tf.maximum(tails, heads)) + 1
        degrees = [
            tf.maximum(tf.math.unsorted_segment_sum(tf.ones_like(ends, tf.float32), ends, nodes), 1)
            for ends in (tails, heads)
        ]
        state = tf.nn.relu(apply(self.embed, features))
        for own, at_head, at_tail, overall in self.rounds:
            means = [
                tf.math.unsorted_segment_sum(state, ends, nodes) / degree[:, None, None]
                for ends, degree in zip((tails, heads), degrees, strict=True)
            ]
            around = tf.concat(means, axis=-1)
            whole = apply(overall, tf.reduce_mean(state, axis=0, keepdims=True))
            ahead = tf.gather(apply(at_head, around) + whole, heads)
            behind = tf.gather(apply(at_tail, around), tails)
            state += tf.nn.relu(apply(own, state) + ahead + behind)
        return state

    @property
    def dense_layers(self) -> list[keras.layers.Dense]:
        return [self.embed, *(layer for layers in self.rounds for layer in layers)]


def weights_of(layers: Iterable[keras.layers.Dense], prefix: str = "") -> dict[str, keras.Variable]:
    return {
        f"{prefix}{layer.name}.{part}": getattr(layer, part)
        for layer in layers
        for part in ("kernel", "bias")
    }

"""The `mlp` agent's actor and critic, in Keras."""

from collections.abc import Sequence
from itertools import pairwise

import keras
import numpy as np
import tensorflow as tf

from enero.agents.networks import Network, Steps
from enero.agents.ppo import MASKED
from enero.agents.trunk import apply, dense, weights_of
from enero.episode.batch import Observation
from enero.episode.features import CANDIDATE_FEATURE_COUNT, candidate_features
from enero.network.paths import PathTable


class MlpNetwork(Network):
    signature = (tf.TensorSpec([None, None, CANDIDATE_FEATURE_COUNT], tf.float32),)

    def __init__(self, width: int, layers: int, seed: int) -> None:
        super().__init__()
        shapes = list(pairwise([CANDIDATE_FEATURE_COUNT, *[width] * layers, 1]))
        self.actor, self.critic = (
            [
                dense(f"{name}{i}", *shape, seed + offset + i, gain=1.0 if i < layers else 0.1)
                for i, shape in enumerate(shapes)
            ]
            for name, offset in (("actor", 0), ("critic", 1000))
        )

    def features(self, table: PathTable, seen: Observation) -> np.ndarray:
        return candidate_features(seen)

    def inputs(self, parts: Sequence[Steps]) -> tuple[np.ndarray]:
        (steps,) = parts
        return (steps.features,)

    def logits_and_values(self, inputs: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, tf.Tensor]:
        (features,) = inputs
        legal = features[:, :, 0]
        logits, values = (_run(layers, features) for layers in (self.actor, self.critic))
        mean_value = tf.reduce_sum(values * legal, axis=1) / tf.reduce_sum(legal, axis=1)
        return tf.where(legal > 0, logits, MASKED), mean_value

    def exported(self) -> dict[str, keras.Variable]:
        return weights_of([*self.actor, *self.critic])


def _run(layers: list[keras.layers.Dense], values: tf.Tensor) -> tf.Tensor:
    for layer in layers[:-1]:
        values = tf.tanh(apply(layer, values))
    return apply(layers[-1], values)[:, :, 0]

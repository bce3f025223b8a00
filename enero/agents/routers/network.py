"""A graph attention network that all routers share, and each router's own Q-network."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from enero.agents.networks import Network, Steps
from enero.agents.ppo import MASKED
from enero.agents.routers.policy import SLOPE, neighbours, wiring
from enero.agents.trunk import apply, dense, weights_of
from enero.episode.batch import Observation
from enero.episode.candidates import candidates
from enero.episode.features import FEATURE_COUNT, link_features
from enero.network.paths import PathTable

_EMBEDDING = 8


class RoutersNetwork(Network):
    signature = (
        tf.TensorSpec([None, None, FEATURE_COUNT], tf.float32),  # [sample, link, feature]
        tf.TensorSpec([None, None, None], tf.float32),  # shares: [sample, action, link]
        tf.TensorSpec([None, None], tf.bool),
        tf.TensorSpec([None, 2], tf.int64),  # the router that holds the demand, and its destination
    )

    def __init__(self, table: PathTable, width: int, rounds: int, seed: int) -> None:
        super().__init__()
        size, rng = len(table.first), np.random.default_rng(seed)
        self._far = np.where(neighbours(table), 0, MASKED).astype(np.float32)
        self.embed = dense("embed", FEATURE_COUNT, width, seed)
        self.messages, self.attentions = (
            [dense(f"{name}{i}", width, outputs, seed + offset + i, 0.5) for i in range(rounds)]
            for name, outputs, offset in (("message", width, 100), ("attention", 2, 200))
        )

        def for_each_router(*shape: int) -> np.ndarray:
            """All start alike, so that they ask the same of the shared network at first."""
            return np.tile(rng.normal(0, 0.5 / np.sqrt(shape[0]), shape), (size, 1, 1))

        starts = {
            "destinations": rng.normal(0, 0.1, (size, size, _EMBEDDING)),
            "path": for_each_router(width, width),
            "context": for_each_router(width + _EMBEDDING, width),
            "output": for_each_router(width, 2),  # a logit, and the direct path's value
            "wiring": wiring(table),
        }
        self.own = {
            name: keras.Variable(start, dtype="float32", trainable=name != "wiring", name=name)
            for name, start in starts.items()
        }

    def features(self, table: PathTable, seen: Observation) -> np.ndarray:
        return link_features(seen).swapaxes(0, 1)

    def inputs(self, parts: Sequence[Steps]) -> tuple[np.ndarray, ...]:
        ((table, features, pairs),) = parts
        options = candidates(table, pairs)
        shares = options.dense(len(table.capacities)).astype(np.float32)
        return features.astype(np.float32), shares, options.legal, pairs

    def logits_and_values(self, inputs: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, tf.Tensor]:
        features, shares, legal, pairs = inputs
        states = tf.nn.relu(apply(self.embed, features))
        for message, attention in zip(self.messages, self.attentions, strict=True):
            messages = apply(message, states)
            keys = apply(attention, messages)
            scores = tf.nn.leaky_relu(keys[:, :, :1] + keys[:, None, :, 1], SLOPE) + self._far
            states += tf.nn.relu(tf.nn.softmax(scores) @ messages)
        own = {name: tf.gather(weight, pairs[:, 0]) for name, weight in self.own.items()}
        destination = tf.gather(own["destinations"], pairs[:, 1], batch_dims=1)
        context = tf.concat([tf.reduce_mean(states, 1), destination], 1)
        hidden = shares @ states @ own["path"] + context[:, None] @ own["context"]
        outputs = tf.nn.relu(hidden) @ own["output"]
        return tf.where(legal, outputs[:, :, 0], MASKED), 0.1 * outputs[:, 0, 1]

    def exported(self) -> dict[str, keras.Variable]:
        return weights_of([self.embed, *self.messages, *self.attentions]) | dict(self.own)

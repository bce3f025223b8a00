"""The `price` agent's actor and critic, in Keras."""

import keras
import tensorflow as tf

from enero.agents.exported import LOG_PRICE_LIMIT
from enero.agents.ppo import MASKED
from enero.episode.features import FEATURE_COUNT
from enero.agents.trunk import Trunk, apply, dense, export_layers
from enero.formats.stored import Arrays

# Sizes are left open, so that one trace serves every topology.
INPUTS = (
    tf.TensorSpec([None, None, FEATURE_COUNT], tf.float32),  # [link, sample, feature]
    tf.TensorSpec([None], tf.int32),  # tails
    tf.TensorSpec([None], tf.int32),  # heads
    tf.TensorSpec([None], tf.int32),  # the four fields of `Candidates`
    tf.TensorSpec([None], tf.int32),
    tf.TensorSpec([None], tf.float32),
    tf.TensorSpec([None, None], tf.bool),
)


class PriceNetwork(keras.layers.Layer):
    def __init__(self, width: int, rounds: int, seed: int) -> None:
        super().__init__()
        self.trunk = Trunk(FEATURE_COUNT, width, rounds, seed)
        self.price = dense("price", width, 1, seed + 1000, gain=0.1)
        self.summary = dense("summary", 2 * width, width, seed + 1001)
        self.value = dense("value", width, 1, seed + 1002, gain=0.1)

    def logits_and_values(self, inputs: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, tf.Tensor]:
        features, tails, heads, actions, links, shares, legal = inputs
        states = self.trunk.states(features, tails, heads)
        log_prices = tf.clip_by_value(apply(self.price, states), -LOG_PRICE_LIMIT, LOG_PRICE_LIMIT)
        paid = shares * tf.gather(tf.reshape(tf.exp(log_prices), [-1]), links)
        costs = tf.math.unsorted_segment_sum(paid, actions, tf.size(legal))
        logits = tf.where(legal, -tf.reshape(costs, tf.shape(legal)), MASKED)
        # The MLU hangs on a few links, so the critic also pools by nearness to the busiest.
        nearness = features[:, :, 3:4] / tf.reduce_sum(features[:, :, 3:4], axis=0)
        pooled = tf.concat([tf.reduce_mean(states, 0), tf.reduce_sum(states * nearness, 0)], -1)
        return logits, self.value(tf.nn.relu(self.summary(pooled)))[:, 0]

    def actor_weights(self) -> Arrays:
        return export_layers([*self.trunk.dense_layers, self.price])

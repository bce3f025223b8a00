"""The picker in Keras: message passing prices the links, and a small network ranks the moves."""

import keras
import tensorflow as tf

from enero.agents.networks import Exportable
from enero.agents.picker.features import LINK_FEATURES, MOVE_FEATURES
from enero.agents.picker.policy import GREEDY_WEIGHT, PREFIX
from enero.agents.ppo import MASKED
from enero.agents.trunk import Trunk, apply, dense, weights_of

_PRICES = 4
INPUTS = (
    tf.TensorSpec([None, None, LINK_FEATURES]),  # [link, sample, feature]
    tf.TensorSpec([None, None, MOVE_FEATURES]),  # [sample, move, feature]
    tf.TensorSpec([None, None, None]),  # changes: [sample, move, link]
    tf.TensorSpec([None, None], tf.bool),  # which moves are real, not padding
    tf.TensorSpec([None], tf.int32),  # tails
    tf.TensorSpec([None], tf.int32),  # heads
)


class PickerNetwork(Exportable):
    def __init__(self, width: int, rounds: int, seed: int) -> None:
        super().__init__()
        self.trunk = Trunk(LINK_FEATURES, width, rounds, seed + 2000)
        self.prices = dense("prices", width, _PRICES, seed + 3000, gain=0.2)
        self.hidden = dense("hidden", MOVE_FEATURES + _PRICES, 2 * width, seed + 3001)
        self.score = dense("score", 2 * width, 1, seed + 3002, gain=0.01)

    def scores(self, inputs: tuple[tf.Tensor, ...]) -> tf.Tensor:
        links, moves, changes, real, tails, heads = inputs
        prices = apply(self.prices, self.trunk.states(links, tails, heads))
        paid = tf.matmul(changes, tf.transpose(prices, [1, 0, 2]))
        hidden = tf.nn.relu(apply(self.hidden, tf.concat([moves, paid], axis=-1)))
        scores = apply(self.score, hidden)[:, :, 0] + GREEDY_WEIGHT * moves[:, :, 0]
        return tf.where(real, scores, MASKED)

    def exported(self) -> dict[str, keras.Variable]:
        return weights_of([*self.trunk.dense_layers, self.prices, self.hidden, self.score], PREFIX)

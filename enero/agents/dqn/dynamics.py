"""A small model of what a primitive action leads to: the next state, in summary, and a reward."""

import keras
import numpy as np
import tensorflow as tf

from enero.agents.optimiser import Optimiser
from enero.agents.trunk import dense

_WIDTH, _RATE, _MINIBATCH = 32, 0.003, 64


class Dynamics:
    def __init__(self, size: int, primitives: int, seed: int) -> None:
        self._codes = np.eye(primitives, dtype=np.float32)
        hidden = dense("hidden", size + primitives, _WIDTH, seed + 4000)
        output = dense("output", _WIDTH, size + 1, seed + 4001, gain=0.1)
        self._network = keras.Sequential([hidden, keras.layers.ReLU(), output])
        self._network.build((None, size + primitives))
        self.optimiser = Optimiser(self._network, gradient_norm=1.0)
        signature = [tf.TensorSpec([None, size + primitives]), tf.TensorSpec([None, size + 1])]
        self._update = tf.function(self._step, input_signature=signature, autograph=False)
        self.refresh()

    def refresh(self) -> None:
        """Predicting takes many tiny calls, which NumPy makes far faster than Keras."""
        self._arrays = self._network.get_weights()

    def predict(self, summaries: np.ndarray, primitives: np.ndarray) -> np.ndarray:
        """Rows of the next summary, then the reward."""
        first, first_bias, second, second_bias = self._arrays
        hidden = np.maximum(np.hstack([summaries, self._codes[primitives]]) @ first + first_bias, 0)
        outcomes = hidden @ second + second_bias
        outcomes[:, :-1] += summaries
        return outcomes

    def fit(
        self,
        summaries: np.ndarray,
        primitives: np.ndarray,
        outcomes: np.ndarray,
        rng: np.random.Generator,
    ) -> float:
        """One pass. Returns the mean loss."""
        inputs = np.hstack([summaries, self._codes[primitives]], dtype=np.float32)
        changes = (outcomes - np.pad(summaries, ((0, 0), (0, 1)))).astype(np.float32)
        self.optimiser.set_learning_rate(_RATE)
        batches = np.array_split(rng.permutation(len(inputs)), -(-len(inputs) // _MINIBATCH))
        return float(np.mean([self._update(inputs[rows], changes[rows]) for rows in batches]))

    def _step(self, inputs: tf.Tensor, changes: tf.Tensor) -> tf.Tensor:
        loss = tf.reduce_mean(tf.square(self._network(inputs) - changes))
        self.optimiser.minimise(loss)
        return loss

"""Adam with a clipped gradient, and its state as arrays."""

import keras
import numpy as np
import tensorflow as tf

from enero.formats.stored import Arrays


class Optimiser:
    def __init__(self, network: keras.layers.Layer, gradient_norm: float) -> None:
        self._weights = network.trainable_variables
        self._adam = keras.optimizers.Adam(epsilon=1e-5, global_clipnorm=gradient_norm)
        self._adam.build(self._weights)

    def set_learning_rate(self, rate: float) -> None:
        self._adam.learning_rate = rate

    def minimise(self, loss: tf.Tensor) -> None:
        """Call it inside a `tf.function`."""
        gradients = tf.gradients(loss, [weight.value for weight in self._weights])
        self._adam.apply([tf.convert_to_tensor(gradient) for gradient in gradients], self._weights)

    def state(self, prefix: str) -> Arrays:
        """The network's weights, Adam's moments and its step count."""
        return {name: np.array(variable.numpy()) for name, variable in self._named(prefix).items()}

    def restore(self, prefix: str, state: Arrays) -> None:
        for name, variable in self._named(prefix).items():
            variable.assign(state[name])

    def _named(self, prefix: str) -> dict[str, keras.Variable]:
        variables = [*self._weights, *self._adam.variables]
        return {f"{prefix}{index}": variable for index, variable in enumerate(variables)}

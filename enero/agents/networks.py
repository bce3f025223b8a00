"""What PPO and Q-learning need from an agent's Keras network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from enero.episode.batch import Observation
from enero.formats.stored import Arrays
from enero.network.paths import PathTable


class Steps(NamedTuple):
    """Decisions on one topology."""

    table: PathTable
    features: np.ndarray  # [step, ...], from `Network.features`
    pairs: np.ndarray  # [step, 2]

    def at(self, rows: np.ndarray) -> "Steps":
        return Steps(self.table, self.features[rows], self.pairs[rows])


class Exportable(keras.layers.Layer, ABC):
    @abstractmethod
    def exported(self) -> dict[str, keras.Variable]:
        """The weights that a model file carries, by name."""

    def arrays(self) -> Arrays:
        return {name: np.array(weight.numpy()) for name, weight in self.exported().items()}

    def load(self, arrays: Arrays) -> None:
        """Weights that `arrays` lacks, such as a critic's, stay as they are."""
        for name, weight in self.exported().items():
            if name in arrays:
                weight.assign(arrays[name])


class Network(Exportable):
    # Sizes are left open, so that one trace serves every topology.
    signature: tuple[tf.TensorSpec, ...]

    @abstractmethod
    def features(self, table: PathTable, seen: Observation) -> np.ndarray:
        """All that is kept of each running episode's step, but for its demand."""

    @abstractmethod
    def inputs(self, parts: Sequence[Steps]) -> tuple[Any, ...]:
        """One batch. Only a network that mixes topologies is given more than one part."""

    @abstractmethod
    def logits_and_values(self, inputs: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, tf.Tensor]:
        """[step, action], with `ppo.MASKED` where it is masked; and [step]."""

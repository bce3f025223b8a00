"""Trains the picker to minimise its expected regret against the look-ahead."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from enero.agents.optimiser import Optimiser
from enero.agents.picker.lessons import Lesson, episode_lessons
from enero.agents.picker.network import INPUTS, PickerNetwork
from enero.agents.picker.policy import Picker
from enero.agents.protocol import Instances
from enero.agents.schedules import decayed
from enero.formats.stored import Arrays
from enero.network.paths import PathTable
from enero.settings import Settings

_METRICS = ("picker/regret", "picker/entropy")


class PickerLearner:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings.picker
        self.network = PickerNetwork(self.settings.width, self.settings.rounds, settings.train.seed)
        self.optimiser = Optimiser(self.network, settings.train.gradient_norm)
        signature = [INPUTS, tf.TensorSpec([None, None])]
        self.update = tf.function(self._update, input_signature=signature, autograph=False)

    def iterate(
        self, iteration: int, networks: Sequence[Instances], rng: np.random.Generator
    ) -> dict[str, float]:
        settings, picker = self.settings, self.export()
        rate = decayed(settings.learning_rate, settings.learning_rate_decay, iteration)
        self.optimiser.set_learning_rate(rate)
        batches = []
        for index in rng.permutation(len(networks))[: settings.topologies_per_iteration]:
            network, lessons = networks[index], []
            for matrix in np.resize(rng.permutation(len(network.volumes)), settings.episodes):
                volumes, bound = network.volumes[matrix], network.bounds[matrix]
                lessons += episode_lessons(picker, network.table, volumes, bound, rng)
            if lessons:
                batches.append(as_batch(network.table, lessons))
        order = [index for _ in range(settings.epochs) for index in rng.permutation(len(batches))]
        terms = [self.update(*batches[index]).numpy() for index in order]
        means = dict(zip(_METRICS, np.mean(terms, axis=0).tolist(), strict=True)) if terms else {}
        return means | {"picker/lessons": sum(len(regrets) for _, regrets in batches)}

    def _update(self, inputs: tuple[tf.Tensor, ...], regrets: tf.Tensor) -> tf.Tensor:
        log_probabilities = tf.nn.log_softmax(self.network.scores(inputs))
        probabilities = tf.exp(log_probabilities)
        regret = tf.reduce_mean(tf.reduce_sum(probabilities * regrets, axis=1))
        entropy = -tf.reduce_mean(tf.reduce_sum(probabilities * log_probabilities, axis=1))
        self.optimiser.minimise(regret - self.settings.entropy_weight * entropy)
        return tf.stack([regret, entropy])

    def state(self) -> Arrays:
        return self.optimiser.state("picker")

    def restore(self, state: Arrays) -> None:
        self.optimiser.restore("picker", state)

    def export(self) -> Picker:
        return Picker(self.network.arrays())


def as_batch(table: PathTable, lessons: list[Lesson]) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """The network's inputs, and the regrets."""
    links, *by_move, regrets = map(np.stack, zip(*lessons, strict=True))
    return (links.swapaxes(0, 1), *by_move, table.tails, table.heads), regrets

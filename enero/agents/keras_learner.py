"""What learners share that train one Keras network."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from enero.agents.networks import Network, Steps
from enero.agents.optimiser import Optimiser
from enero.agents.protocol import Instances, Learner, Policy
from enero.episode.batch import Observation
from enero.formats.stored import Arrays
from enero.network.paths import PathTable
from enero.settings import Settings

PER_STEP, ACTIONS = tf.TensorSpec([None], tf.float32), tf.TensorSpec([None], tf.int64)


class KerasLearner(Learner):
    policy_class: type[Policy]

    def __init__(
        self,
        settings: Settings,
        networks: Sequence[Instances],
        network: Network,
        gradient_norm: float,
    ) -> None:
        super().__init__(settings, networks)
        self.network, self.optimiser = network, Optimiser(network, gradient_norm)
        self.act = tf.function(
            network.logits_and_values, input_signature=[network.signature], autograph=False
        )

    def steps_of(self, table: PathTable, seen: Observation) -> Steps:
        return Steps(table, self.network.features(table, seen), seen.pairs)

    def judge(self, steps: Steps) -> tuple[np.ndarray, np.ndarray]:
        """Logits and values."""
        logits, values = self.act(self.network.inputs([steps]))
        return logits.numpy(), values.numpy()

    def state(self) -> Arrays:
        return self.optimiser.state(self.settings.agent.name)

    def restore(self, state: Arrays) -> None:
        self.optimiser.restore(self.settings.agent.name, state)

    def export(self) -> Policy:
        return self.policy_class(self.settings.agent.name, self.rules, self.network.arrays())

    def start_from(self, weights: Arrays) -> None:
        self.network.load(weights)

"""First-order meta-training (Reptile), in which a task is a round of Q-learning on one topology."""

from collections.abc import Sequence

import numpy as np

from enero.agents.base import Instances
from enero.agents.zoo.dqn.learner import PriceQLearner
from enero.settings import Settings


class MetaLearner(PriceQLearner):
    def __init__(self, settings: Settings, networks: Sequence[Instances]) -> None:
        super().__init__(settings, networks, settings.agent.adapt)

    def play(self, index: int, epsilon: float, rng: np.random.Generator) -> None:
        """Adapt to the topology, then keep a share of the change. With only one, keep it all."""
        before = self.network.arrays()
        super().play(index, epsilon, rng)
        if len(self.networks) > 1:
            step, after = self.settings.agent.adapt.meta_step, self.network.arrays()
            self.start_from(
                {name: old + step * (after[name] - old) for name, old in before.items()}
            )

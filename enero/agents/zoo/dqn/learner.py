"""Q-learning on the `price` encoder, with a replay for each topology."""

from collections.abc import Sequence
from functools import partial

import keras
import numpy as np

from enero.agents.algorithms.dqn import QLearner
from enero.agents.algorithms.layers import weights_of
from enero.agents.base import Instances
from enero.agents.episode.batch import Episodes, Observation
from enero.agents.zoo.dqn.macros import Macros
from enero.agents.zoo.price.learner import PriceNetwork
from enero.agents.zoo.price.policy import PricePolicy
from enero.settings import Settings
from enero.settings.agents import QSettings
from enero.support.stored import Arrays


class QNetwork(PriceNetwork):
    def exported(self) -> dict[str, keras.Variable]:
        """With the value's layers, so that learning can go on from a model file."""
        return super().exported() | weights_of([self.summary, self.value])


class PriceQLearner(QLearner):
    policy_class = PricePolicy

    def __init__(self, settings: Settings, networks: Sequence[Instances], own: QSettings) -> None:
        sizes = settings.agent.width, settings.agent.rounds, settings.train.seed
        super().__init__(settings, networks, partial(QNetwork, *sizes), own, len(networks))

    def store(self, index: int, rows: Arrays) -> None:
        self.replays[index].add(rows)

    def sample(self, index: int, rng: np.random.Generator) -> tuple[int, Arrays]:
        return index, self.replays[index].sample(self.settings.train.minibatch, rng)


class DqnLearner(PriceQLearner):
    def __init__(self, settings: Settings, networks: Sequence[Instances]) -> None:
        super().__init__(settings, networks, settings.agent.dqn)
        self.macros = Macros(settings) if settings.agent.dqn.macros else None

    def iterate(self, iteration: int, rng: np.random.Generator) -> dict[str, float]:
        return super().iterate(iteration, rng) | (self.macros.learn(rng) if self.macros else {})

    def sample(self, index: int, rng: np.random.Generator) -> tuple[int, Arrays]:
        """From any topology, not only the one in play."""
        sizes = np.array([len(replay) for replay in self.replays])
        return super().sample(int(rng.choice(len(sizes), p=sizes / sizes.sum())), rng)

    def take_step(
        self,
        episodes: Episodes,
        obs: Observation,
        q: np.ndarray,
        exploring: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        take_step = self.macros.take_step if self.macros else super().take_step
        return take_step(episodes, obs, q, exploring, rng)

    def state(self) -> Arrays:
        return super().state() | (self.macros.model.optimiser.state("macro") if self.macros else {})

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        if self.macros:
            self.macros.model.optimiser.restore("macro", state)
